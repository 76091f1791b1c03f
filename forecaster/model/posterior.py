"""Joins each race's count with its prior. The priors' misses are partly the whole night's, so races teach each other.

count - prior = loadings · the night's swing + the prior's own error + the count's
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple, Self

import numpy as np

from forecaster.election.arrays import Bools, Floats
from forecaster.election.polls import Prior
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design
from forecaster.model.distributions import multinomial, scales_by_race
from forecaster.model.shares.shares import CountFit

_LONG_BALLOT = 10  # candidates, at which equal shares say next to nothing
_UNFORETOLD = 4  # times its prior share, beyond which a line's count owes nothing to that prior
_FREED = 10  # times that excess, as a standard deviation: so wide that the count alone decides


@dataclass(frozen=True, slots=True, eq=False)
class Priors:
    """Every race's Prior, padded to the longest ballot."""

    mean: Floats
    covariance: Floats
    swing: Floats
    from_past: Bools  # it rests on past results alone
    informed: Bools  # it rests on polls, past results or the user's word

    @classmethod
    def of(cls, priors: Sequence[Prior]) -> Self:
        width = max(len(prior.mean) for prior in priors)
        mean, swing = np.zeros((2, len(priors), width))
        covariance = np.zeros((len(priors), width, width))
        for at, prior in enumerate(priors):
            size = len(prior.mean)
            mean[at, :size], swing[at, :size], covariance[at, :size, :size] = prior.mean, prior.swing, prior.covariance
        from_past = ["baseline" in prior.sources and "polls" not in prior.sources for prior in priors]
        return cls(mean, covariance, swing, np.array(from_past), np.array([bool(prior.sources) for prior in priors]))

    def widened(self, scale: float) -> Self:
        return type(self)(self.mean, self.covariance * scale**2, self.swing * scale, self.from_past, self.informed)


@dataclass(frozen=True, eq=False)
class Posterior:
    """Final shares = mean + loadings · (the night's standard normals) + an error of the race's own."""

    mean: Floats  # (races, candidates)
    own: Floats  # (races, candidates, candidates)
    loadings: Floats  # (races, candidates, factors)
    gain: Floats  # (races, candidates, candidates): the count's weight, against the prior's

    @cached_property
    def covariance(self) -> Floats:
        return self.own + self.loadings @ self.loadings.transpose(0, 2, 1)


class _NightFactors(NamedTuple):
    """The factors' posterior."""

    mean: Floats
    covariance: Floats
    precision: Floats  # (races, candidates, candidates): of the two errors together; 0 before any votes
    pull: Floats  # (races, candidates): that precision times what the factors leave unexplained


def combine(design: Design, count: CountFit, priors: Priors, constants: Constants) -> Posterior:
    """The posterior of every race's final shares: a normal update of its prior by its count."""
    surprise, loading = count.mean - priors.mean, priors.swing[:, :, None]
    # A baseline says little of the places that it leaves out, or that are only part of its own.
    unseen = (constants.unlisted * design.uncovered**2) ** 2 + design.race_lean_sd**2
    stated = priors.covariance + (unseen * priors.from_past)[:, None, None] * multinomial(priors.mean)
    # Equal shares are a worse guess the longer the ballot is.
    pairs = (design.contends & ~design.is_pool).sum(axis=1).clip(2, _LONG_BALLOT) / 2
    prior = (
        stated * np.where(priors.informed, constants.prior_core, constants.prior_vague * pairs**2)[:, None, None] ** 2
    )
    unforetold = _unforetold(count, priors)

    # Priors that miss by more than they should are widened, tonight's as a whole and then each on its own.
    first = _night(design, count, surprise, loading, prior + unforetold + count.covariance)
    found = np.einsum("rk,rkl,rl->r", first.pull, prior, first.pull)
    due = np.einsum("rkl,rkl->r", first.precision, prior)
    scale = scales_by_race(found, due, design.independence * priors.informed, constants.prior_weight)
    prior = prior * np.where(priors.informed, np.maximum(scale, 1), 1)[:, None, None] + unforetold
    night = _night(design, count, surprise, loading, prior + count.covariance)

    # The normal update, with gain G = prior (prior + count)⁻¹.
    gain = prior @ night.precision
    mean = np.maximum(priors.mean + loading @ night.mean + (prior @ night.pull[:, :, None])[:, :, 0], 0)
    mean *= design.index.on_ballot
    mean /= mean.sum(axis=1, keepdims=True)
    # A prior's core sets its weight, but its tails still bring their error:  G count + (I - G) tails (I - G)ᵀ.
    tails = stated * (max(1 - constants.prior_core**2, 0) * priors.informed)[:, None, None]
    weight = np.eye(gain.shape[1]) - gain
    own = np.where(count.started[:, None, None], gain @ count.covariance + weight @ tails @ weight.mT, stated)
    own += (constants.recanvass * ~count.certified)[:, None, None] ** 2 * multinomial(mean)
    return Posterior(mean, own, weight @ loading @ np.linalg.cholesky(night.covariance), gain)


def _unforetold(count: CountFit, priors: Priors) -> Floats:
    """More variance for a line far above its prior, as a write-in campaign or the star of a long ballot is."""
    excess = np.maximum(count.mean - _UNFORETOLD * priors.mean, 0) * count.started[:, None]
    directions = _FREED * excess[:, :, None] * (np.eye(excess.shape[1]) - count.mean[:, None, :])
    return np.asarray(directions.mT @ directions)


def _night(design: Design, count: CountFit, surprise: Floats, loading: Floats, errors: Floats) -> _NightFactors:
    precision, factors = _inverse(design, errors) * count.started[:, None, None], loading.shape[2]
    weighted = (precision @ loading * design.independence[:, None, None]).reshape(-1, factors).T
    covariance = np.asarray(np.linalg.inv(np.eye(factors) + weighted @ loading.reshape(-1, factors)), float)
    mean = covariance @ (weighted @ surprise.ravel())
    return _NightFactors(mean, covariance, precision, (precision @ (surprise - loading @ mean)[:, :, None])[:, :, 0])


def _inverse(design: Design, errors: Floats) -> Floats:
    """Inverts each race's errors. Shares sum to one, so (1, 1, ...) is added, which changes no other direction."""
    inverse, by_ballot = np.zeros(errors.shape), design.index.by_ballot
    for size, races in by_ballot.items():
        own = (races if len(by_ballot) > 1 else slice(None), slice(size), slice(size))
        inverse[own] = np.linalg.inv(errors[own] + _null_space(size))
    return inverse


@cache
def _null_space(size: int) -> Floats:
    return 1 + 1e-12 * np.eye(size)
