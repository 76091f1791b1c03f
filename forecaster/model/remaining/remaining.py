"""Votes remaining in every cell, with their uncertainty: from modes up to units and races, and back down."""

from dataclasses import dataclass

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.model.arrays.cell_index import CellIndex
from forecaster.model.arrays.reporting_units import BLANK
from forecaster.model.arrays.tally import BallotsLeft, OfficialEstimates, Progress, Tally
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design
from forecaster.model.remaining.growth import UNKNOWN, CountEvidence, Growth, VotesLeft, fading, progress_odds, weigh
from forecaster.model.remaining.modes import left_by_mode, progress_by_cell, progress_by_unit, shared_out, with_modes
from forecaster.model.remaining.turnout import NOTHING, PRECINCTS, fit_turnout, size_sources, unit_sizes

_LEAST_KEPT = 0.2  # of the units' votes remaining, however many votes are in no known unit
# Judgements, not fitted: such figures are round, and some ballots are rejected or skip the race.
_ERROR = 0.1  # of the figure as first said
_LEAST = 0.02  # of it, which is still awaited when the count has used it up
_ANYWHERE = 0.01  # of a unit's count: its claim on ballots that the model did not expect


@dataclass(frozen=True, slots=True, eq=False)
class Remaining:
    votes: Floats  # (cells,)
    variance: Floats  # (cells,)
    overdue: Floats  # (cells,): of those votes, the ones that no sign foretells, which mostly come after the night
    race_variance: Floats  # (races,)
    missing: Floats  # (races,): the mean square of a lot of mail for which all its units may be waiting
    unsized: Floats  # (races,): votes beyond the estimate, were a count that nothing measures a sliver of its race
    progress: Progress  # (units,): with what their modes add
    source: Ints  # (races,): of the units' sizes


def votes_remaining(design: Design, tally: Tally, constants: Constants) -> Remaining:
    """Weighs each unit's signs of progress against its likely size, and then squares the units with their race."""
    index, cell_progress, progress = design.index, tally.cell_progress, tally.unit_progress
    if index.any_modes:
        cell_progress, progress = progress_by_cell(design, tally), progress_by_unit(design, tally)
    counted, odds = index.cell_units.sum(tally.counted), progress_odds(design, tally, cell_progress, constants)
    source, figures = size_sources(design, progress, constants)
    sizes = unit_sizes(design, progress, source, figures, constants)
    faded = fading(progress, tally.time, tally.hours_counting[index.unit_race], constants)
    evidence = CountEvidence.of(counted, progress, odds[index.cell_units.starts], faded, constants, design.late_share)
    if index.any_modes:
        modes = left_by_mode(design, tally, cell_progress, odds, sizes, constants)
        evidence = with_modes(design, progress, evidence, modes)
    units = fit_turnout(sizes, evidence, constants)

    units = _with_shared_units(
        design, units, counted, (source == NOTHING)[index.unit_race] & progress.silent & ~design.split
    )
    due = _due(index, progress, counted, source, faded)
    remaining, variance = with_whole_race(design, tally, units.remaining * due, units.variance * due**2, constants)
    remaining, variance = as_officials_say(design, tally.officials, counted, remaining, variance)
    race_variance = summed_variance(index, variance)
    if index.any_modes:
        remaining, variance = shared_out(design, modes, remaining, variance)
    overdue = np.minimum((modes if index.any_modes else units).overdue, remaining)
    missing = np.minimum(summed_variance(index, units.missing), race_variance) * np.isnan(tally.officials.races.left)
    unsized = _unsized(design, tally, progress, source, constants)
    return Remaining(remaining, variance, overdue, race_variance, missing, unsized, progress, source)


def _unsized(design: Design, tally: Tally, progress: Progress, source: Ints, constants: Constants) -> Floats:
    """(races,): where nothing tells a race's size, its first votes may be half of a small one or a sliver."""
    index, officials = design.index, tally.officials
    is_told = index.unit_races.sum(~progress.silent | ~np.isnan(officials.units.left)) > 0
    is_unsized = index.may_grow | (~design.several & (source == NOTHING) & ~is_told)
    is_unsized &= tally.race_progress.silent & np.isnan(officials.races.left)
    usual = np.where(design.partisan, constants.unsized, constants.unsized_nonpartisan)
    return np.asarray(is_unsized * usual * np.exp(-np.fmax(tally.hours_with_votes, 0) / constants.unsized_hours))


def _with_shared_units(design: Design, units: VotesLeft, counted: Floats, is_blind: Bools) -> VotesLeft:
    """Takes a unit with no size and no sign of progress to be as far along as it is in its ballot's other races."""
    if not is_blind.any():
        return units
    told = ~is_blind & (counted > 0)
    theirs, left, sd = (
        np.bincount(design.shared_unit, each * told)[design.shared_unit]
        for each in (counted, units.remaining, np.sqrt(units.variance))
    )
    borrows, scale = is_blind & (theirs > 0) & (counted > 0), counted / np.maximum(theirs, 1)
    return units._replace(
        remaining=np.where(borrows, scale * left, units.remaining),
        variance=np.where(borrows, (scale * sd) ** 2, units.variance),
        overdue=units.overdue * ~borrows,
    )


def _due(index: CellIndex, progress: Progress, counted: Floats, source: Ints, faded: Floats) -> Floats:
    """(units,): the chance that each has votes to give. An empty one that nothing vouches for may have no voters."""
    races, race = index.unit_races, index.unit_race
    may_be_void = (counted == 0) & (source[race] >= PRECINCTS) & ~(progress.expected > 0)
    may_be_void &= ~(progress.precincts_reporting < progress.precincts)
    is_void = ((counted == 0) & progress.complete) | (may_be_void & (progress.precincts > 0) & ~index.unit_bucket)
    has_size = (races.sum(counted) > 0) | (source < NOTHING) | (races.sum(progress.expected > 0) > 0)
    return np.asarray(np.where(may_be_void, faded, 1) * ~is_void * ~index.unit_unplaced * has_size[race])


def with_whole_race(
    design: Design, tally: Tally, remaining: Floats, variance: Floats, constants: Constants
) -> tuple[Floats, Floats]:
    """Scales the units' votes left to what the race's own row says. The unit with no id stands for unlisted ones."""
    index, races, progress = design.index, design.index.unit_races, tally.race_progress
    if not design.several.any():
        return remaining * ~progress.complete, variance * ~progress.complete
    counted = index.cell_units.sum(tally.counted)
    total, left = races.sum(counted), races.sum(remaining)
    # Votes in no unit were cast in the known ones; those in an unknown unit, in ones that the feed does not list.
    unknown, unlisted = races.sum(counted * index.unit_unforetold), races.sum(remaining * (index.unit_row == BLANK))
    elsewhere = np.maximum(np.minimum(unknown, unlisted), races.sum(counted * index.unit_unplaced))
    target = np.maximum(left - elsewhere, _LEAST_KEPT * left)

    # The race is weighed as one count, with its units' sum for a size.
    is_weighed = design.several & (~progress.silent | index.may_grow) & ((total > 0) | (progress.expected > 0))
    if is_weighed.any():
        has_signs = (progress.precincts_reporting > 0) & ~design.partial_precincts
        odds = np.where(has_signs, constants.precinct_odds, constants.total_odds)
        whole = CountEvidence.of(
            total, progress, odds, fading(progress, tally.time, tally.hours_counting, constants), constants
        )
        final = np.maximum(total + target, 1)
        doubt = np.where(index.may_grow, UNKNOWN, summed_variance(index, variance) / final**2 + 1e-12)
        size = Growth(np.log(final) - whole.log_counted, doubt).joined(whole.expected)
        by_race = np.maximum(weigh(whole, size, whole.if_right).remaining, target * index.may_grow * progress.silent)
        target = np.where(is_weighed, by_race, target)
    target *= ~progress.complete

    basis = remaining + 1e-9 * counted
    basis += index.unit_unplaced * (index.may_grow * np.maximum(target - left, 0))[races.of_row]
    scale = (target / np.maximum(races.sum(basis), 1e-12))[races.of_row]
    extra = np.maximum(basis * scale - remaining, 0)
    return basis * scale, variance * np.minimum(scale, 1) ** 2 + (constants.size_unknown * extra) ** 2


def summed_variance(index: CellIndex, variance: Floats) -> Floats:
    """(races,): a race's units are of one kind of count, so their errors add up."""
    return np.asarray(index.unit_races.sum(np.sqrt(variance)) ** 2)


def as_officials_say(
    design: Design, officials: OfficialEstimates, counted: Floats, remaining: Floats, variance: Floats
) -> tuple[Floats, Floats]:
    """Puts officials' figures in place of the estimate. A race's is shared among the units that have none."""
    races = design.index.unit_races
    own = ~np.isnan(officials.units.left)
    if not own.any() and np.isnan(officials.races.left).all():
        return remaining, variance
    remaining = np.where(own, _left(officials.units, counted), remaining)
    variance = np.where(own, (_ERROR * officials.units.left) ** 2, variance)
    rest = np.maximum(_left(officials.races, races.sum(counted)) - races.sum(remaining * own), 0)
    claim = (remaining + _ANYWHERE * counted + 1e-9) * ~own
    part = claim / np.maximum(races.sum(claim), 1e-12)[races.of_row]
    shared = ~np.isnan(rest)[races.of_row] & ~own
    portion = rest[races.of_row] * part
    # The total is known far better than where its ballots are.
    doubt = (_ERROR * officials.races.left[races.of_row] * part) ** 2 + portion**2 * (1 - part) / 2
    return np.where(shared, portion, remaining), np.where(shared, doubt, variance)


def _left(said: BallotsLeft, counted: Floats) -> Floats:
    return np.asarray(np.maximum(said.final - counted, _LEAST * said.left))
