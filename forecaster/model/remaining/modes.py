"""Votes remaining by mode: first each mode on its own, then squared with its unit. The mix is learnt tonight."""

from dataclasses import replace

import numpy as np

from forecaster.election.arrays import Bools, Floats
from forecaster.model.arrays.tally import Signs, Tally
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design
from forecaster.model.remaining.progress import CERTAIN, UNKNOWN, Evidence, Growth, Progress, fading
from forecaster.model.remaining.sizes import Sizes, mode_sizes
from forecaster.model.remaining.turnout import fit_turnout


def signs_by_cell(design: Design, tally: Tally) -> Signs:
    """Precincts count the votes cast on the day, so that mode takes its unit's where it has none."""
    cells, units = tally.cell_signs, tally.unit_signs[design.layout.cell_unit]
    takes = design.is_mode("election_day") & np.isnan(cells.precincts)
    return replace(
        cells,
        precincts=np.where(takes, units.precincts, cells.precincts),
        precincts_reporting=np.where(takes, units.precincts_reporting, cells.precincts_reporting),
    )


def signs_by_unit(design: Design, tally: Tally) -> Signs:
    """Where a unit has no row of its own, its modes' expected votes add up, and it is complete when they all are."""
    layout, cells, signs = design.layout, tally.cell_signs, tally.unit_signs
    placed = ~layout.cell_unplaced

    def summed(own: Floats, parts: Floats) -> Floats:
        return np.where(np.isnan(own), layout.cell_units.sum(np.where(placed, parts, 0)), own)

    return replace(
        signs,
        expected=summed(signs.expected, cells.expected),
        opening_expected=summed(signs.opening_expected, cells.opening_expected),
        precincts=np.fmax(signs.precincts, np.fmax.reduceat(cells.precincts, layout.cell_units.starts)),
        status=np.fmax(signs.status, design.split & (layout.cell_units.sum(placed & ~cells.complete) == 0)),
        changed_at=np.fmax(signs.changed_at, np.fmax.reduceat(cells.changed_at, layout.cell_units.starts)),
    )


def mode_progress(
    design: Design, tally: Tally, signs: Signs, odds: Floats, units: Sizes, constants: Constants
) -> Progress:
    """By cell, each mode on its own."""
    layout, order, back = design.layout, design.by_mode, design.from_modes
    faded = fading(signs, tally.time, tally.hours_counting[layout.cell_race], constants)
    counted = np.where(layout.cell_unplaced, 0, tally.counted)
    evidence = Evidence.of(counted[order], signs[order], odds[order], faded[order], constants)
    progress = Progress(
        *(each[back] for each in fit_turnout(mode_sizes(design, units, counted, constants), evidence, constants))
    )
    due = np.where(_may_stay_empty(design, signs, counted), _begun(design, counted) * faded / (1 + odds), 1)
    due *= ~(layout.cell_unplaced | signs.complete | ((signs.expected == 0) & (counted == 0)))
    return progress._replace(remaining=progress.remaining * due, variance=progress.variance * due**2)


def _may_stay_empty(design: Design, signs: Signs, counted: Floats) -> Bools:
    """Its unit has votes and awaits no precinct, and neither a baseline nor the feed expects any in this mode."""
    layout, units = design.layout, design.layout.cell_units
    all_in = (units.sum(signs.precincts_reporting < signs.precincts) == 0) & (units.sum(counted) > 0)
    has_precincts = layout.cell_races.sum(signs.precincts > 0) > 0
    is_expected = (layout.cell_baseline > 0) | (signs.expected > 0)
    return np.asarray(all_in[layout.cell_unit] & has_precincts[layout.cell_race] & (counted == 0) & ~is_expected)


def _begun(design: Design, counted: Floats) -> Floats:
    """The part of its mode's cells that have votes, as a county may put them all in one unit; 1 until any has."""
    pools = design.mode_pools
    begun = pools.sum(counted[design.by_mode] > 0)
    return np.asarray(np.where(begun > 0, begun / pools.lengths, 1)[pools.of_row][design.from_modes])


def with_modes(design: Design, signs: Signs, units: Evidence, modes: Progress) -> Evidence:
    """What its modes say is left serves as a unit's own sign of progress."""
    layout, split = design.layout, design.split & ~signs.complete
    left, counted = layout.cell_units.sum(modes.remaining), np.maximum(units.counted, 1)
    growth = np.log1p(left / counted)
    variance = np.where(units.counted > 0, layout.cell_units.sum(modes.variance) / (counted + left) ** 2, UNKNOWN)

    sign = Growth(
        np.where(split, growth, units.if_right.mean), np.where(split, variance + 1e-18, units.if_right.variance)
    )
    scale, log_odds = np.where(split, growth, units.scale), np.where(split, CERTAIN, units.log_odds)
    return replace(units, scale=scale, if_right=sign, log_odds=log_odds)


def shared_out(design: Design, modes: Progress, remaining: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """What a unit has left beyond its modes' own estimates goes to the modes that are least sure of themselves."""
    layout, unit = design.layout, design.layout.cell_unit
    doubt = modes.variance + 1e-6 * ~layout.cell_unplaced + 1e-12
    doubt /= layout.cell_units.sum(doubt)[unit]
    votes = np.maximum(modes.remaining + doubt * (remaining - layout.cell_units.sum(modes.remaining))[unit], 0)
    votes += 0.05 * modes.remaining + 1e-9 * doubt
    part = votes / layout.cell_units.sum(votes)[unit]
    return part * remaining[unit], np.maximum(part * variance[unit], modes.variance * (remaining[unit] > 0))
