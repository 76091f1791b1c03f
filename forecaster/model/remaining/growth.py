"""How far a unit, or one of its modes, has got. The unknown is its growth,  g = log(final vote / counted votes).

Either the count's own signs are right (so many precincts are in, or it looks done), or the count is *open*, as when
mail is counted outside the precincts:

    right:  g = (1 - bias) × log(precincts / those reporting) + late votes
    open:   g = log(precincts / those reporting) + a large growth that fades with the hours

Its likely size then decides between the two.

A cell looks done when all its precincts are in, or when its feed gives no sign of progress. One that has grown since is
a witness against such signs, and one that has stood still is, in time, a witness for them:

    odds = (weight × prior chance + witnesses for) / (weight × (1 - prior chance) + witnesses against)
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, log_ndtr

from forecaster.election.arrays import Bools, Floats
from forecaster.model.arrays.tally import Progress, Series, Tally
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design

UNKNOWN = 1e6  # the variance of no information
CERTAIN = 50  # log odds
_LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)
_LOG_MOST_VOTES = np.log(2e9)
_MOST_A_PRECINCT = 3000  # votes, on average
_MUCH_GROWTH = 0.05  # of a cell's votes: less than this makes only part of a witness


class Growth(NamedTuple):
    """A normal belief about g. With no votes yet, the count is taken as one."""

    mean: Floats
    variance: Floats

    def joined(self, other: "Growth") -> "Growth":
        """The posterior of two independent beliefs."""
        gain = self.variance / (self.variance + other.variance)
        return Growth(self.mean + gain * (other.mean - self.mean), gain * other.variance)


class VotesLeft(NamedTuple):
    remaining: Floats
    variance: Floats
    right: Floats  # the chance that the count's own signs are right
    overdue: Floats  # of the votes remaining, those beyond what the signs and the expected vote foretell
    missing: Floats  # the mean square of the votes that its whole pool may be waiting for


@dataclass(frozen=True, slots=True, eq=False)
class CountEvidence:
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
        progress: Progress,
        odds: Floats,
        faded: Floats,
        constants: Constants,
        late_share: Floats | float = 0.0,
    ) -> Self:
        """Reads the signs. `late_share` is the part of an earlier vote that came after all precincts were in."""
        log_counted, unfinished = np.log(np.maximum(counted, 1)), ~progress.complete
        # A feed raises an expectation that the count has overtaken, so one that is reached says less than it seems to.
        shortfall = np.log(np.where(progress.expected > 0, progress.expected, np.nan)) - log_counted
        guessed = np.sqrt(np.fmax(4 * shortfall, 0).clip(max=1))
        noise = np.where(shortfall > 0, constants.expected_noise * guessed, constants.expected_reached - shortfall)
        expected_variance = np.fmin(constants.expected_floor**2 + noise**2 + 1 / np.fmax(progress.expected, 1), UNKNOWN)

        part_in = np.where(
            progress.precincts_reporting > 0, np.fmin(progress.precincts_reporting / progress.precincts, 1), 1
        )
        # Early votes reported against a handful of precincts would scale up beyond all reason.
        scale = np.fmin(-np.log(part_in), np.fmax(np.log(_MOST_A_PRECINCT * progress.precincts) - log_counted, 1))
        unseen = 1 - part_in
        uneven = unseen * (unseen + 1 / np.fmax(progress.precincts, 1)) / np.fmax(progress.precincts_reporting, 1)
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


def fading(progress: Progress, time: float, hours: Floats, constants: Constants) -> Floats:
    """How much of the unseen vote may still come: 1 at the close, then falling, twice as fast while nothing changes."""
    idle = np.fmax(time - progress.changed_at, 0) / 3600
    return np.asarray(np.exp(-(np.fmax(hours, 0) + idle) / constants.open_hours))


def log_likelihood(miss: Floats, variance: Floats) -> Floats:
    """The log density of a Student t with four degrees of freedom, less a constant: one freak size settles nothing."""
    return np.asarray(-0.5 * np.log(variance) - 2.5 * np.log1p(miss**2 / (4 * variance)))


def weigh(evidence: CountEvidence, size: Growth, if_right: Growth) -> VotesLeft:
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
    return VotesLeft(remaining, right * squares[0] + (1 - right) * squares[1], right, overdue, 0 * overdue)


def progress_odds(design: Design, tally: Tally, progress: Progress, constants: Constants) -> Floats:
    """(cells,): the odds that each one's signs are right, learnt apart for each mode, with precincts and without."""
    index, silent = design.index, np.isnan(progress.precincts)
    odds = np.where(silent, constants.silent_odds, constants.precinct_odds)

    pairs = zip(tally.blocks.each, tally.series, strict=True)
    grown = tally.blocks.of_cells([_grown(series, progress.precincts[own.cells]) for own, series in pairs])
    looks_done = (tally.counted > 0) & ~(progress.precincts_reporting < progress.precincts) & ~index.cell_unplaced
    idle = np.fmax(tally.time - progress.changed_at, 0) / 3600
    against = np.minimum(grown / _MUCH_GROWTH, 1)
    in_favour = (1 - against) * np.where(progress.complete, 1, idle / (idle + constants.still_hours))
    kind, independence = 2 * index.cell_mode + silent, looks_done * design.independence[index.cell_race]
    witnesses = [np.bincount(kind, independence * each)[kind] for each in (in_favour, against)]
    odds = (constants.odds_weight * odds / (1 + odds) + witnesses[0]) / (
        constants.odds_weight / (1 + odds) + witnesses[1]
    )

    alone = silent & (index.cell_races.lengths == 1)[index.cell_race]
    says_little = alone | (progress.precincts_reporting == 0) & ~silent | design.partial_precincts[index.cell_race]
    return np.asarray(np.where(says_little, np.minimum(odds, constants.total_odds), odds))


def _grown(series: Series, precincts: Floats) -> Floats:
    """(cells,): the part of each one's votes that came after it first looked done."""
    cells = series.cells
    looked_done = ~(np.fmax(series.precincts, 0) < precincts[cells.of_row])
    looked_done[cells.starts] = True
    least = np.minimum.reduceat(np.where(looked_done, series.counted, np.inf), cells.starts)
    return np.asarray(1 - least / np.maximum(series.counted[cells.starts], 1))
