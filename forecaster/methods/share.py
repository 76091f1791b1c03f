"""One side's share from a prior and a poll: the posterior, a claim's credibility, and how much the prior matters."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from forecaster.bayes.beta import Beta
from forecaster.bayes.normal import Normal, combine
from forecaster.methods.checks import require, require_share, require_within

Family = Literal["normal", "beta"]

CONFLICT = 2.58  # standard deviations; a prior and a poll that are both right lie this far apart once in a hundred
TAIL = 0.025  # of the central 95% interval
_LEAST_SD = 1e-6
_PRIOR_ONLY, _POLL_ONLY = 1e-6, 1e6  # scales that stand for 0 and infinity
_SCALES = 81
_HALVINGS = 60


class PollShare(NamedTuple):
    """A poll's share of its decided respondents."""

    share: float
    n: float

    @property
    def sd(self) -> float:
        return math.sqrt(self.share * (1 - self.share) / self.n)


class ScaledShare(NamedTuple):
    scale: float
    mean: float
    lo: float
    hi: float
    probability_above: float


@dataclass(frozen=True, slots=True)
class ShareEstimate:
    """Shares run from 0 to 1, and `lo` to `hi` is the central 95% interval."""

    family: Family
    mean: float
    sd: float
    lo: float
    hi: float
    above: float
    probability_above: float
    claim: float | None
    credible: bool | None  # the claim lies within the interval
    flips_at_scale: float | None  # of the prior's sd, at which `probability_above` crosses one half
    prior_mean: float
    prior_sd: float
    alpha: float | None  # this and beta describe the prior, in the beta family
    beta: float | None
    poll: PollShare
    conflict_sds: float  # how far apart the prior and the poll lie
    conflict: bool
    sensitivity: tuple[ScaledShare, ...]


def poll_share(share: float, n: float | None = None, sd: float | None = None, undecided: float = 0.0) -> PollShare:
    """Drops the `undecided` part of `n` respondents. An `sd` of the decided's share takes the place of `n`."""
    require_share("--poll", share, ends=True)
    require_share("--undecided", undecided, ends=True)
    require(undecided < 1 and share + undecided <= 1 + 1e-9, "--poll and --undecided add up to more than everyone.")
    decided = min(share / (1 - undecided), 1)
    require(n is None or 1 <= n <= 1e10, f"--n is {n or 0:g}, but a sample has from 1 to 10 billion people.")
    if sd is None:
        require(n, "Give the poll's sample size with --n, or its standard error with --poll-sd.")
        return PollShare(decided, (n or 0) * (1 - undecided))
    require_within("--poll-sd", sd, _LEAST_SD, 0.5)
    require(0 < decided < 1, "A poll share of 0 or 1 has no standard error; give --n in place of --poll-sd.")
    return PollShare(decided, decided * (1 - decided) / sd**2)


def estimate_share(
    prior: Normal, poll: PollShare, family: Family = "normal", above: float = 0.5, claim: float | None = None
) -> ShareEstimate:
    """Joins a prior's mean and sd with a poll, as two normals or as a Beta and a binomial."""
    require_share("--prior-mean", prior.mean)
    require_within("--prior-sd", prior.sd, _LEAST_SD, 1)
    require_share("--above", above)
    if claim is not None:
        require_share("--claim", claim, ends=True)
    require(family == "beta" or poll.sd, "A poll share of 0 or 1 has no normal error; use --family beta.")
    shape = Beta.matching(*prior) if family == "beta" else None
    widest = math.sqrt(prior.mean * (1 - prior.mean)) / prior.sd * (1 - 1e-9) if shape else _POLL_ONLY

    def scaled(scale: float) -> ScaledShare:
        belief = posterior(Normal(prior.mean, max(prior.sd * scale, _LEAST_SD)), poll, family)
        return ScaledShare(scale, belief.mean, belief.quantile(TAIL), belief.quantile(1 - TAIL), belief.above(above))

    flips_at = flipping_scale(lambda scale: scaled(scale).probability_above, _PRIOR_ONLY, widest)
    result, apart = scaled(1), abs(prior.mean - poll.share) / math.hypot(prior.sd, _error(poll))
    return ShareEstimate(
        family=family,
        mean=result.mean,
        sd=posterior(prior, poll, family).sd,
        lo=result.lo,
        hi=result.hi,
        above=above,
        probability_above=result.probability_above,
        claim=claim,
        credible=None if claim is None else result.lo <= claim <= result.hi,
        flips_at_scale=flips_at,
        prior_mean=prior.mean,
        prior_sd=prior.sd,
        alpha=shape.alpha if shape else None,
        beta=shape.beta if shape else None,
        poll=poll,
        conflict_sds=apart,
        conflict=apart > CONFLICT,
        sensitivity=tuple(map(scaled, np.linspace(0, min(max(4, 1.5 * (flips_at or 0)), widest), _SCALES).tolist())),
    )


def posterior(prior: Normal, poll: PollShare, family: Family) -> Normal | Beta:
    if family == "beta":
        return Beta.matching(*prior).after(poll.share * poll.n, poll.n)
    return combine(prior, Normal(poll.share, poll.sd))


def _error(poll: PollShare) -> float:
    """A unanimous poll is given the error of one with a single dissenter."""
    return poll.sd or 1 / poll.n


def flipping_scale(probability: Callable[[float], float], least: float, most: float) -> float | None:
    """The scale at which the probability crosses one half; None if it is on the same side at both ends."""
    side = probability(least) - 0.5
    if side * (probability(most) - 0.5) >= 0:
        return None
    for _ in range(_HALVINGS):
        middle = math.sqrt(least * most)
        least, most = (middle, most) if side * (probability(middle) - 0.5) > 0 else (least, middle)
    return most
