"""How far a unit, or one of its modes, has got.

Either the count's own signs tell the story (so many precincts are in, or it looks done), or they mislead, as when mail
is counted outside the precincts. Its likely size decides between the two.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, log_ndtr

from forecaster.election.arrays import Floats
from forecaster.model.constants import Constants
from forecaster.screening.signs import Signs

NOTHING = 1e6  # the variance of no information
_LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)
_USUAL_VOTES = 10_000  # the count at which the constants give the odds and the late votes
_LOG_MOST_VOTES = np.log(2e9)
_MOST_A_PRECINCT = 3000  # votes, on average
_BULKIEST = 2.5  # log of that multiple, beyond which size no longer tells
_REACHED = 0.065  # a count from 98.5% to 111.5% of its expected vote has reached it


class Guess(NamedTuple):
    """A normal belief about log(final vote / counted votes). With no votes yet, the count is taken as one."""

    mean: Floats
    variance: Floats

    def joined(self, other: "Guess") -> "Guess":
        gain = self.variance / (self.variance + other.variance)
        return Guess(self.mean + gain * (other.mean - self.mean), gain * other.variance)


@dataclass(frozen=True, slots=True, eq=False)
class Progress:
    remaining: Floats
    variance: Floats
    told: Floats  # the chance that the count's own signs are right


@dataclass(frozen=True, slots=True, eq=False)
class Evidence:
    """What a count and its feed say of it, before it is compared with any other."""

    counted: Floats
    log_counted: Floats
    expected: Guess
    guessed: Floats  # how much of the expected vote is a guess and not a count, 0 to 1
    scale: Floats  # log(precincts / those reporting); 0 where all are in, or none is known
    scale_variance: Floats
    late: Floats  # the part still to come after that
    log_odds: Floats  # that the last three are right
    waning: Floats  # 1 as the polls close, rising as less and less can be left
    otherwise: Guess  # if they are not

    @classmethod
    def of(cls, counted: Floats, signs: Signs, time: float, hours: Floats, constants: Constants) -> Self:
        log_counted = np.log(np.maximum(counted, 1))
        # A feed raises an expectation that the count has overtaken, which says nothing of what is left.
        expects = signs.expected > counted
        expected = np.fmax(signs.expected, np.maximum(counted, 1))
        shortfall = np.log(expected) - log_counted
        guessed = np.sqrt(np.minimum(4 * shortfall, 1))
        expected_variance = constants.expected_floor**2 + (constants.expected_noise * guessed) ** 2 + 1 / expected

        part_in = np.where(signs.precincts_reporting > 0, np.fmin(signs.precincts_reporting / signs.precincts, 1), 1)
        # Early votes reported against a handful of precincts would scale up beyond all reason.
        scale = np.fmin(-np.log(part_in), np.fmax(np.log(_MOST_A_PRECINCT * signs.precincts) - log_counted, 1))
        scale_variance = constants.precinct_noise**2 * scale * (scale + constants.precinct_floor)
        scale_variance += (constants.precinct_sizes * (1 - part_in)) ** 2 / np.fmax(signs.precincts_reporting, 1)

        # Large places take longest, and have the most stragglers.
        bulk = (log_counted - np.log(_USUAL_VOTES)).clip(-_BULKIEST, _BULKIEST)
        whole, waning = signs.precincts == 1, 1 + hours / constants.blind_hours
        odds = np.where(signs.precincts_reporting > 0, constants.precinct_odds, constants.none_in_odds)
        odds = (
            np.where(
                np.isnan(signs.precincts), np.where(expects, constants.expecting_odds, constants.silent_odds), odds
            )
            * constants.whole_odds**whole
        )
        odds *= constants.reached_odds ** (abs(counted / np.maximum(signs.expected, 1) - 1.05) <= _REACHED)
        odds *= waning**2 + np.fmax(time - signs.changed_at, 0) / (3600 * constants.idle_hours)
        log_odds = (
            np.log(odds)
            - constants.bulk_odds * bulk * part_in**4
            - constants.shortfall_odds * (shortfall * (scale == 0)) ** 2
        )
        late = constants.late_votes * constants.whole_late**whole * np.exp(constants.bulk_late * bulk) / waning
        open_ = ~signs.complete
        return cls(
            counted,
            log_counted,
            Guess(shortfall, np.where(expects, expected_variance, NOTHING)),
            guessed,
            scale * open_,
            scale_variance * open_,
            late * open_,
            np.where(open_, log_odds, 50),
            waning,
            Guess(scale, (constants.open_spread / waning) ** 2),
        )


def weigh(evidence: Evidence, size: Guess, signs: Guess, constants: Constants) -> Progress:
    """`size` holds either way; `signs` is what is left if the count's own signs are right."""
    started, otherwise = evidence.counted > 0, evidence.otherwise
    # A count far from its likely size may be anywhere on the way there.
    far = (size.mean - otherwise.mean) ** 2 * (size.variance < NOTHING / 10) / evidence.waning
    guess = Guess(np.array([signs.mean, otherwise.mean]), np.array([signs.variance, otherwise.variance + far]))
    miss, spread = size.mean - guess.mean, guess.variance + size.variance
    joined = guess.joined(size)

    # Both are cut at zero, and judged by a Student t: one freak size must not settle the matter.
    sd = np.sqrt(joined.variance)
    z = np.maximum(joined.mean / sd, -30)
    inside = log_ndtr(z)
    fit = -0.5 * np.log(spread) - 2.5 * np.log1p(miss**2 / (4 * spread))
    cut = np.maximum(inside[1], -3) - np.log(expit(1.7 * guess.mean[1] / np.sqrt(guess.variance[1])))
    told = expit(evidence.log_odds + fit[0] - fit[1] - cut) * started
    hazard = np.exp(-0.5 * z**2 - _LOG_ROOT_TWO_PI - inside)
    growth, growth_variance = sd * (z + hazard), joined.variance * np.maximum(1 - hazard * (z + hazard), 0)

    # A count past its size may still have a good part to come.
    growth[1] = np.where(started, np.maximum(growth[1], constants.open_least), size.mean)
    growth_variance[1] = np.where(started, np.maximum(growth_variance[1], constants.open_least**2), size.variance)
    final = np.exp(np.minimum(evidence.log_counted + growth, _LOG_MOST_VOTES))
    left, left_variance = final - evidence.counted, final**2 * np.minimum(growth_variance, 1)
    variance = told * left_variance[0] + (1 - told) * (left_variance[1] + told * (left[1] - left[0]) ** 2)
    return Progress(np.maximum(told * left[0] + (1 - told) * left[1], 0), variance, told)
