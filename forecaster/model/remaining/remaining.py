"""Votes remaining in every cell, with their uncertainty: from modes up to units and races, and back down."""

from dataclasses import dataclass, replace

import numpy as np

from forecaster.election.arrays import Bools, Floats
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design
from forecaster.model.remaining.blind import blind_part, without_signs
from forecaster.model.remaining.modes import mode_progress, shared_out, unit_signs, with_modes
from forecaster.model.remaining.officials import as_officials_say
from forecaster.model.remaining.pace import pace_by_cell
from forecaster.model.remaining.progress import NOTHING, Evidence, Guess
from forecaster.model.remaining.sizes import unit_sizes
from forecaster.model.remaining.turnout import fit_turnout
from forecaster.model.remaining.unseen import Unseen, unseen_lots
from forecaster.model.remaining.whole_race import TOGETHER, with_empty_buckets, with_shortfall, within_races
from forecaster.screening.tally import Tally

_FIRST_HOURS = 5


@dataclass(frozen=True, slots=True, eq=False)
class Remaining:
    votes: Floats  # (cells,)
    variance: Floats  # (cells,)
    race_variance: Floats  # (races,)
    unseen: Unseen
    may_be_a_sliver: Bools  # (races,): it is early, and nothing tells how much of the vote the count is


def votes_remaining(design: Design, tally: Tally, constants: Constants) -> Remaining:
    layout, races = design.layout, design.layout.unit_races
    counted, hours = layout.cell_units.sum(tally.counted), tally.hours_counting[layout.unit_race]
    signs = unit_signs(design, tally) if layout.any_modes else tally.unit_signs
    sizes = unit_sizes(design, signs, constants)
    evidence = Evidence.of(counted, signs, tally.time, hours, constants)
    # An expected vote that is already the unit's size is no second opinion.
    again = np.where(signs.expected == sizes.votes, NOTHING, evidence.expected.variance)
    evidence = replace(evidence, expected=Guess(evidence.expected.mean, again))
    pace = pace_by_cell(tally, constants)
    if layout.any_modes:
        modes = mode_progress(design, tally, sizes, pace, constants)
        evidence = with_modes(design, signs, evidence, modes, constants)
    progress = fit_turnout(sizes, evidence, layout.cell_races.sum(pace * (layout.cell_mode == 0)[:, None]), constants)

    unsized = np.isnan(sizes.votes)
    blind = unsized & signs.silent
    if layout.any_modes:
        blind &= layout.cell_units.sum(tally.cell_signs.silent & ~layout.cell_unplaced) > 0
    if blind.any():
        progress = without_signs(design, progress, counted, blind, blind_part(hours, constants))
    if design.several.any():
        progress = with_empty_buckets(design, signs, counted, unsized, hours, progress, constants)
        progress = with_shortfall(design, signs, counted, progress, constants)
    unmeasured = layout.may_grow | (races.sum(counted * blind) > races.sum(counted) / 2)
    remaining, variance = within_races(design, tally, counted, progress, unsized, unmeasured, constants)
    remaining, variance = as_officials_say(design, tally.stated, counted, remaining, variance)
    race_variance = TOGETHER * races.sum(np.sqrt(variance)) ** 2 + (1 - TOGETHER) * races.sum(variance)
    unseen = unseen_lots(design, tally, signs, sizes, counted, counted + remaining, constants)
    if layout.any_modes:
        remaining, variance = shared_out(design, modes, remaining, variance)
    unmeasured &= tally.race_signs.silent & np.isnan(tally.stated.races.left)
    return Remaining(remaining, variance, race_variance, unseen, unmeasured & (tally.hours_counting < _FIRST_HOURS))
