"""Votes remaining by mode: first each mode on its own, then squared with its unit. The mix is learnt tonight."""

from dataclasses import replace

import numpy as np

from forecaster.election.arrays import Bools, Floats
from forecaster.model.arrays.tally import Progress, Tally
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design
from forecaster.model.remaining.growth import CERTAIN, UNKNOWN, CountEvidence, Growth, VotesLeft, fading
from forecaster.model.remaining.turnout import Sizes, fit_turnout, mode_sizes


def progress_by_cell(design: Design, tally: Tally) -> Progress:
    """Each cell's progress. Precincts count votes cast on the day, so that mode takes its unit's if it has none."""
    cells, units = tally.cell_progress, tally.unit_progress[design.index.cell_unit]
    takes = design.is_mode("election_day") & np.isnan(cells.precincts)
    return replace(
        cells,
        precincts=np.where(takes, units.precincts, cells.precincts),
        precincts_reporting=np.where(takes, units.precincts_reporting, cells.precincts_reporting),
    )


def progress_by_unit(design: Design, tally: Tally) -> Progress:
    """Each unit's progress. With no row of its own, its modes' expected votes add up, and all must be complete."""
    index, cells, progress = design.index, tally.cell_progress, tally.unit_progress
    placed = ~index.cell_unplaced

    def summed(own: Floats, parts: Floats) -> Floats:
        return np.where(np.isnan(own), index.cell_units.sum(np.where(placed, parts, 0)), own)

    return replace(
        progress,
        expected=summed(progress.expected, cells.expected),
        opening_expected=summed(progress.opening_expected, cells.opening_expected),
        precincts=np.fmax(progress.precincts, np.fmax.reduceat(cells.precincts, index.cell_units.starts)),
        status=np.fmax(progress.status, design.split & (index.cell_units.sum(placed & ~cells.complete) == 0)),
        changed_at=np.fmax(progress.changed_at, np.fmax.reduceat(cells.changed_at, index.cell_units.starts)),
    )


def left_by_mode(
    design: Design, tally: Tally, progress: Progress, odds: Floats, units: Sizes, constants: Constants
) -> VotesLeft:
    """The votes left in each cell, with each mode fitted on its own."""
    index, order, back = design.index, design.by_mode, design.from_modes
    faded = fading(progress, tally.time, tally.hours_counting[index.cell_race], constants)
    counted = np.where(index.cell_unplaced, 0, tally.counted)
    evidence = CountEvidence.of(counted[order], progress[order], odds[order], faded[order], constants)
    estimate = VotesLeft(
        *(each[back] for each in fit_turnout(mode_sizes(design, units, counted, constants), evidence, constants))
    )
    due = np.where(_may_stay_empty(design, progress, counted), _begun(design, counted) * faded / (1 + odds), 1)
    due *= ~(index.cell_unplaced | progress.complete | ((progress.expected == 0) & (counted == 0)))
    return estimate._replace(remaining=estimate.remaining * due, variance=estimate.variance * due**2)


def _may_stay_empty(design: Design, progress: Progress, counted: Floats) -> Bools:
    """Whether a mode may get no votes: its unit has some and awaits no precinct, and nothing expects any in it."""
    index, units = design.index, design.index.cell_units
    all_in = (units.sum(progress.precincts_reporting < progress.precincts) == 0) & (units.sum(counted) > 0)
    has_precincts = index.cell_races.sum(progress.precincts > 0) > 0
    is_expected = (index.cell_baseline > 0) | (progress.expected > 0)
    return np.asarray(all_in[index.cell_unit] & has_precincts[index.cell_race] & (counted == 0) & ~is_expected)


def _begun(design: Design, counted: Floats) -> Floats:
    """The part of its mode's cells that have votes, as a county may put them all in one unit; 1 until any has."""
    pools = design.mode_pools
    begun = pools.sum(counted[design.by_mode] > 0)
    return np.asarray(np.where(begun > 0, begun / pools.lengths, 1)[pools.of_row][design.from_modes])


def with_modes(design: Design, progress: Progress, units: CountEvidence, modes: VotesLeft) -> CountEvidence:
    """The units' evidence, with what its modes say is left serving as each one's own sign of progress."""
    index, split = design.index, design.split & ~progress.complete
    left, counted = index.cell_units.sum(modes.remaining), np.maximum(units.counted, 1)
    growth = np.log1p(left / counted)
    variance = np.where(units.counted > 0, index.cell_units.sum(modes.variance) / (counted + left) ** 2, UNKNOWN)

    sign = Growth(
        np.where(split, growth, units.if_right.mean), np.where(split, variance + 1e-18, units.if_right.variance)
    )
    scale, log_odds = np.where(split, growth, units.scale), np.where(split, CERTAIN, units.log_odds)
    return replace(units, scale=scale, if_right=sign, log_odds=log_odds)


def shared_out(design: Design, modes: VotesLeft, remaining: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """Shares each unit's votes left among its modes. Any excess goes to the modes that are least sure."""
    index, unit = design.index, design.index.cell_unit
    doubt = modes.variance + 1e-6 * ~index.cell_unplaced + 1e-12
    doubt /= index.cell_units.sum(doubt)[unit]
    votes = np.maximum(modes.remaining + doubt * (remaining - index.cell_units.sum(modes.remaining))[unit], 0)
    votes += 0.05 * modes.remaining + 1e-9 * doubt
    part = votes / index.cell_units.sum(votes)[unit]
    return part * remaining[unit], np.maximum(part * variance[unit], modes.variance * (remaining[unit] > 0))
