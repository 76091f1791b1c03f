"""Votes remaining in every cell, with their uncertainty: from modes up to units and races, and back down."""

from dataclasses import dataclass

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.model.arrays.layout import Layout
from forecaster.model.arrays.tally import Signs, Tally
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design
from forecaster.model.remaining.count_kind import signs_odds
from forecaster.model.remaining.modes import mode_progress, shared_out, signs_by_cell, signs_by_unit, with_modes
from forecaster.model.remaining.officials import as_officials_say
from forecaster.model.remaining.progress import Evidence, Progress, fading
from forecaster.model.remaining.sizes import NOTHING, PRECINCTS, size_sources, unit_sizes
from forecaster.model.remaining.turnout import fit_turnout
from forecaster.model.remaining.whole_race import summed_variance, with_whole_race


@dataclass(frozen=True, slots=True, eq=False)
class Remaining:
    votes: Floats  # (cells,)
    variance: Floats  # (cells,)
    overdue: Floats  # (cells,): of those votes, the ones that no sign foretells, which mostly come after the night
    race_variance: Floats  # (races,)
    missing: Floats  # (races,): the mean square of a lot of mail for which all its units may be waiting
    signs: Signs  # (units,): with what their modes add
    source: Ints  # (races,): of the units' sizes


def votes_remaining(design: Design, tally: Tally, constants: Constants) -> Remaining:
    layout, cell_signs, signs = design.layout, tally.cell_signs, tally.unit_signs
    if layout.any_modes:
        cell_signs, signs = signs_by_cell(design, tally), signs_by_unit(design, tally)
    counted, odds = layout.cell_units.sum(tally.counted), signs_odds(design, tally, cell_signs, constants)
    source, figures = size_sources(design, signs, constants)
    sizes = unit_sizes(design, signs, source, figures, constants)
    faded = fading(signs, tally.time, tally.hours_counting[layout.unit_race], constants)
    evidence = Evidence.of(counted, signs, odds[layout.cell_units.starts], faded, constants, design.late_share)
    if layout.any_modes:
        modes = mode_progress(design, tally, cell_signs, odds, sizes, constants)
        evidence = with_modes(design, signs, evidence, modes)
    units = fit_turnout(sizes, evidence, constants)

    units = _with_twins(design, units, counted, (source == NOTHING)[layout.unit_race] & signs.silent & ~design.split)
    due = _due(layout, signs, counted, source, faded)
    remaining, variance = with_whole_race(design, tally, units.remaining * due, units.variance * due**2, constants)
    remaining, variance = as_officials_say(design, tally.stated, counted, remaining, variance)
    race_variance = summed_variance(layout, variance)
    if layout.any_modes:
        remaining, variance = shared_out(design, modes, remaining, variance)
    overdue = np.minimum((modes if layout.any_modes else units).overdue, remaining)
    missing = np.minimum(summed_variance(layout, units.missing), race_variance) * np.isnan(tally.stated.races.left)
    return Remaining(remaining, variance, overdue, race_variance, missing, signs, source)


def _with_twins(design: Design, units: Progress, counted: Floats, is_blind: Bools) -> Progress:
    """A place with no size and no sign of progress is as far along as it is in the other races on its ballot."""
    if not is_blind.any():
        return units
    told = ~is_blind & (counted > 0)
    theirs, left, sd = (
        np.bincount(design.twin, each * told)[design.twin]
        for each in (counted, units.remaining, np.sqrt(units.variance))
    )
    borrows, scale = is_blind & (theirs > 0) & (counted > 0), counted / np.maximum(theirs, 1)
    return units._replace(
        remaining=np.where(borrows, scale * left, units.remaining),
        variance=np.where(borrows, (scale * sd) ** 2, units.variance),
        overdue=units.overdue * ~borrows,
    )


def _due(layout: Layout, signs: Signs, counted: Floats, source: Ints, faded: Floats) -> Floats:
    """(units,): the chance that each has votes to give. An empty one that nothing vouches for may have no voters."""
    races, race = layout.unit_races, layout.unit_race
    may_be_void = (counted == 0) & (source[race] >= PRECINCTS) & ~(signs.expected > 0)
    may_be_void &= ~(signs.precincts_reporting < signs.precincts)
    is_void = ((counted == 0) & signs.complete) | (may_be_void & (signs.precincts > 0) & ~layout.unit_bucket)
    has_size = (races.sum(counted) > 0) | (source < NOTHING) | (races.sum(signs.expected > 0) > 0)
    return np.asarray(np.where(may_be_void, faded, 1) * ~is_void * ~layout.unit_unplaced * has_size[race])
