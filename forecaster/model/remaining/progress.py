"""How far a unit, or one of its modes, has got. The unknown is its growth,  g = log(final vote / counted votes).

Either the count's own signs are right (so many precincts are in, or it looks done), or the count is *open*, as when
mail is counted outside the precincts:

    right:  g = (1 - bias) × log(precincts / those reporting) + late votes
    open:   g = log(precincts / those reporting) + a large growth that fades with the hours

Its likely size then decides between the two.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, log_ndtr

from forecaster.election.arrays import Bools, Floats
from forecaster.model.arrays.tally import Signs
from forecaster.model.constants import Constants

UNKNOWN = 1e6  # the variance of no information
CERTAIN = 50  # log odds
_LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)
_LOG_MOST_VOTES = np.log(2e9)
_MOST_A_PRECINCT = 3000  # votes, on average


class Growth(NamedTuple):
    """A normal belief about g. With no votes yet, the count is taken as one."""

    mean: Floats
    variance: Floats

    def joined(self, other: "Growth") -> "Growth":
        """The posterior of two independent beliefs."""
        gain = self.variance / (self.variance + other.variance)
        return Growth(self.mean + gain * (other.mean - self.mean), gain * other.variance)


class Progress(NamedTuple):
    remaining: Floats
    variance: Floats
    right: Floats  # the chance that the count's own signs are right
    overdue: Floats  # of the votes remaining, those beyond what the signs and the expected vote foretell
    missing: Floats  # the mean square of the votes that its whole pool may be waiting for


@dataclass(frozen=True, slots=True, eq=False)
class Evidence:
    """What a count and its feed say of it, before it is compared with any other."""

    counted: Floats
    log_counted: Floats
    unfinished: Bools  # no status says that it is complete
    expected: Growth  # by the feed's expected vote
    guessed: Floats  # how much of the expected vote is a guess and not a count, 0 to 1
    scale: Floats  # log(precincts / those reporting); 0 where all are in, or none is known
    if_right: Growth  # before the precincts' bias
    if_open: Growth
    log_odds: Floats  # that the signs are right

    @classmethod
    def of(
        cls,
        counted: Floats,
        signs: Signs,
        odds: Floats,
        faded: Floats,
        constants: Constants,
        late_share: Floats | float = 0.0,
    ) -> Self:
        """`late_share` is the part of an earlier election's vote that came after all precincts were in, or NaN."""
        log_counted, unfinished = np.log(np.maximum(counted, 1)), ~signs.complete
        # A feed raises an expectation that the count has overtaken, so one that is reached says less than it seems to.
        shortfall = np.log(np.where(signs.expected > 0, signs.expected, np.nan)) - log_counted
        guessed = np.sqrt(np.fmax(4 * shortfall, 0).clip(max=1))
        noise = np.where(shortfall > 0, constants.expected_noise * guessed, constants.expected_reached - shortfall)
        expected_variance = np.fmin(constants.expected_floor**2 + noise**2 + 1 / np.fmax(signs.expected, 1), UNKNOWN)

        part_in = np.where(signs.precincts_reporting > 0, np.fmin(signs.precincts_reporting / signs.precincts, 1), 1)
        # Early votes reported against a handful of precincts would scale up beyond all reason.
        scale = np.fmin(-np.log(part_in), np.fmax(np.log(_MOST_A_PRECINCT * signs.precincts) - log_counted, 1))
        unseen = 1 - part_in
        uneven = unseen * (unseen + 1 / np.fmax(signs.precincts, 1)) / np.fmax(signs.precincts_reporting, 1)
        variance = (constants.precinct_noise * scale) ** 2 + constants.precinct_sizes**2 * uneven
        late = np.fmax(constants.late_votes, -np.log1p(-np.minimum(late_share, 0.9))) * faded
        return cls(
            counted,
            log_counted,
            unfinished,
            Growth(np.fmax(shortfall, 0), expected_variance),
            guessed,
            scale * unfinished,
            Growth((scale + late) * unfinished, (variance + late**2) * unfinished + 1e-18),
            Growth(scale + constants.open_growth * faded, (constants.open_spread * faded) ** 2 + variance + 1e-12),
            np.where(unfinished, np.log(odds), CERTAIN),
        )


def fading(signs: Signs, time: float, hours: Floats, constants: Constants) -> Floats:
    """1 as the polls close, falling as a count goes on, and twice as fast once its batches have died away."""
    idle = np.fmax(time - signs.changed_at, 0) / 3600
    return np.asarray(np.exp(-(np.nan_to_num(hours) + idle) / constants.open_hours))


def log_likelihood(miss: Floats, variance: Floats) -> Floats:
    """Of a Student t with four degrees of freedom, less a constant, so that one freak size settles nothing."""
    return np.asarray(-0.5 * np.log(variance) - 2.5 * np.log1p(miss**2 / (4 * variance)))


def weigh(evidence: Evidence, size: Growth, if_right: Growth) -> Progress:
    """The votes left under the mixture of the two cases, given a belief about the `size` that holds in both."""
    started, if_open = evidence.counted > 0, evidence.if_open
    # An open count that is far from its likely size may be anywhere on the way there.
    far = np.maximum(np.maximum(size.mean - if_open.mean, 0) ** 2 - size.variance, 0) * np.minimum(
        if_open.variance * 4, 1
    )
    cases = Growth(np.array([if_right.mean, if_open.mean]), np.array([if_right.variance, if_open.variance + far]))

    likelihood = log_likelihood(size.mean - cases.mean, cases.variance + size.variance)
    joined = cases.joined(size)
    sd = np.sqrt(joined.variance)
    z = np.maximum(joined.mean / sd, -30)
    positive = log_ndtr(z)
    cut = np.maximum(positive[1], -3) - np.log(expit(1.7 * cases.mean[1] / np.sqrt(cases.variance[1])))
    # Bayes' rule, allowing for the open case's being cut at zero.
    right = expit(evidence.log_odds + likelihood[0] - likelihood[1] - cut) * started

    # The moments of a normal cut at zero. A count that has not begun has only its size to go by.
    hazard = np.exp(-0.5 * z**2 - _LOG_ROOT_TWO_PI - positive)
    growth, variance = sd * (z + hazard), joined.variance * np.maximum(1 - hazard * (z + hazard), 0)
    growth[1], variance[1] = np.where(started, growth[1], size.mean), np.where(started, variance[1], size.variance)
    final = np.exp(np.minimum(evidence.log_counted + growth, _LOG_MOST_VOTES))
    left, variance = final - evidence.counted, final**2 * np.minimum(variance, 1)
    # The estimate leans to the likelier case, as a median does, and the variance is about that estimate.
    lean = right**2 / (right**2 + (1 - right) ** 2)
    remaining = np.maximum(lean * left[0] + (1 - lean) * left[1], 0)
    squares = variance + (left - remaining) ** 2
    overdue = np.maximum(remaining - left[0], 0) * started * (evidence.expected.variance >= UNKNOWN)
    return Progress(remaining, right * squares[0] + (1 - right) * squares[1], right, overdue, 0 * overdue)
