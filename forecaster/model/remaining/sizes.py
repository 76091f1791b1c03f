"""The advance figures that turnout is measured against, for units and for their modes."""

from dataclasses import dataclass

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.election import NO_SIZE
from forecaster.model.arrays.segments import Segments
from forecaster.model.arrays.tally import Progress
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design

BIASES = 2  # the first coefficients: of expected votes and of precinct counts
BASELINE, ELECTORATE, PRECINCTS, NOTHING = range(4)  # what a race's advance figures come from
_ENOUGH = 0.3  # of a race's units
_FLAT = 30.0  # the sd of a level of which nothing is known
_PROVISIONAL = 0.003  # of a unit's votes, where no baseline says


@dataclass(frozen=True, slots=True, eq=False)
class Sizes:
    """What is known in advance of how large each count will be. A pool is a race, or one mode of a race."""

    votes: Floats
    variance: Floats  # of log turnout about the regression, until the night says otherwise
    is_guess: Bools
    pools: Segments
    features: Floats  # (counts, features)
    own: Floats  # (pools, biases + features): the prior variances of each pool's coefficients
    shared: Floats  # (biases + features,): those of the part that all pools share
    independence: Floats  # (pools,): each one's weight in that
    of_modes: bool = False  # whose mix can move far, so that a mode which is short everywhere is no sign of anything


def size_sources(design: Design, progress: Progress, constants: Constants) -> tuple[Ints, Floats]:
    """Each race's best kind of advance figure that enough of its units have, and each unit's figure of that kind."""
    index, races = design.index, design.index.unit_races
    baseline = np.where(design.size_sd < NO_SIZE, design.size, np.nan)
    per_precinct = np.where(index.unit_bucket, np.nan, constants.usual_precinct)
    by_baseline = np.where(baseline > 0, baseline, progress.opening_expected)
    by_electorate = constants.usual_turnout * index.unit_electorate
    figures = np.column_stack([by_baseline, by_electorate, per_precinct * progress.precincts, per_precinct])
    is_place = ~index.unit_unplaced & ~index.unit_bucket
    covered = races.sum((figures > 0) * 1.0 * is_place[:, None]) > _ENOUGH * races.sum(is_place)[:, None]
    covered[:, NOTHING] = True
    source = covered.argmax(axis=1)
    return source, np.where(index.unit_unplaced, np.nan, figures[np.arange(len(figures)), source[races.of_row]])


def unit_sizes(design: Design, progress: Progress, source: Ints, figures: Floats, constants: Constants) -> Sizes:
    """Each unit's advance figure. One with none is like the others, but ABSENTEE and the like share an open count."""
    index, races, race = design.index, design.index.unit_races, design.index.unit_race
    known, by_baseline = figures > 0, source[race] == BASELINE
    total = np.maximum(races.sum(np.where(known, figures, 0)), constants.usual_precinct)
    usual = total / np.maximum(races.sum(known), 1)
    bucket = total * constants.open_spread / np.maximum(races.sum(index.unit_bucket), 1)
    votes = np.where(known, figures, np.where(index.unit_bucket, bucket[race], usual[race]))
    is_measured, scaled = known & (source[race] < PRECINCTS), (design.size_sd * by_baseline).clip(max=1)
    sd = np.where(is_measured, constants.turnout_unit * (1 + design.guessed), constants.size_unknown)

    opening = np.log(np.where(by_baseline & (progress.opening_expected > 0), progress.opening_expected / votes, 1))
    features = np.column_stack([np.eye(NOTHING + 1)[source[race]], opening, design.party_leans])
    own, shared = np.square([  # for each coefficient, a race's own sd and the night's
        (constants.expected_bias, constants.expected_bias),
        (constants.precinct_bias, constants.precinct_bias),
        (constants.turnout_race, constants.turnout_night),
        (constants.turnout_race, constants.turnout_unknown),
        (constants.turnout_unknown, constants.turnout_unknown),
        (_FLAT, 0),
        (constants.opening_slope, constants.opening_slope),
        *[(constants.turnout_party, 0)] * design.party_leans.shape[1],
    ]).T  # fmt: skip
    own, is_guess = np.tile(own, (len(races), 1)), ~is_measured | (scaled > 0)
    return Sizes(votes, sd**2 + scaled**2, is_guess, races, features, own, shared, design.independence)


def mode_sizes(design: Design, units: Sizes, counted: Floats, constants: Constants) -> Sizes:
    """Each cell's advance figure, in the order of `design.by_mode`. Each mode's turnout has its own regression."""
    index, pools, order = design.index, design.mode_pools, design.by_mode
    unit, pool, race = index.cell_unit[order], pools.of_row, index.cell_race[order[pools.starts]]
    whole, baseline = units.votes[unit], index.cell_baseline[order]
    usual = pools.sum(np.fmax(baseline, 0)) / pools.sum(whole)
    provisional = design.is_mode("provisional")
    even = 1 / np.maximum(np.bincount(index.cell_unit, ~index.cell_unplaced & ~provisional), 1)[unit]
    part = np.where(usual[pool] > 0, usual[pool], np.where(provisional[order], _PROVISIONAL, even))
    votes, modes = np.where(baseline > 0, baseline, part * whole), len(index.modes)
    # Where nothing tells a unit's size, a mode that has begun nowhere is on the scale of those that have.
    so_far = (index.cell_units.sum(counted) / np.maximum(index.cell_units.sum(counted > 0), 1))[unit]
    is_unsized = (units.features[unit, NOTHING] > 0) & (pools.sum(counted[order]) == 0)[pool] & ~provisional[order]
    votes = np.where(is_unsized & ~(baseline > 0), np.maximum(votes, so_far), votes)

    wider = np.where(usual > 0, 1, constants.mode_unmeasured**2)
    variance = units.variance[unit] + constants.mode_cell**2 * wider[pool]
    features = np.column_stack([units.features.take(unit, axis=0), np.eye(modes)[index.cell_mode[order]]])
    own = np.column_stack([units.own[race], np.full((len(race), modes), constants.mode_cell**2)])
    shared = np.append(units.shared, np.full(modes, constants.mode_mix**2 * wider.min()))
    return Sizes(
        votes, variance, units.is_guess[unit], pools, features, own, shared, units.independence[race], of_modes=True
    )
