"""Votes remaining by mode: first each mode on its own, then squared with its unit. The mix is learnt tonight."""

from dataclasses import replace

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design
from forecaster.model.remaining.progress import NOTHING, Evidence, Guess, Progress
from forecaster.model.remaining.sizes import mode_sizes
from forecaster.model.remaining.turnout import Sizes, fit_turnout
from forecaster.screening.signs import Signs
from forecaster.screening.tally import Tally


def unit_signs(design: Design, tally: Tally) -> Signs:
    """Where a unit has no row of its own, its modes' expected votes add up, and it is complete when they all are."""
    layout, cells, signs = design.layout, tally.cell_signs, tally.unit_signs
    placed = ~layout.cell_unplaced

    def summed(own: Floats, parts: Floats) -> Floats:
        return np.where(np.isnan(own), layout.cell_units.sum(np.where(placed, parts, 0)), own)

    return replace(
        signs,
        expected=summed(signs.expected, cells.expected),
        opening_expected=summed(signs.opening_expected, cells.opening_expected),
        status=np.fmax(signs.status, design.split & (layout.cell_units.sum(placed & ~cells.complete) == 0)),
    )


def mode_progress(design: Design, tally: Tally, units: Sizes, pace: Floats, constants: Constants) -> Progress:
    layout, order, cells = design.layout, design.by_mode, tally.cell_signs
    hours = tally.hours_counting[layout.cell_race[order]]
    evidence = Evidence.of(tally.counted[order], cells[order], tally.time, hours, constants)
    # Votes cast in person come in a few large lots; mail keeps arriving.
    mail = design.is_mode("mail")[order]
    evidence = replace(
        evidence,
        log_odds=evidence.log_odds + np.log(np.where(mail, constants.mail_odds, constants.in_person_odds)),
        late=evidence.late * np.where(mail, constants.mail_late, constants.in_person_late),
    )
    progress = fit_turnout(
        mode_sizes(design, units, constants), evidence, design.mode_pools.sum(pace.take(order, axis=0)), constants
    )
    due = ~(layout.cell_unplaced | cells.complete | ((cells.expected == 0) & (tally.counted == 0)))
    back = design.from_modes
    return Progress(progress.remaining[back] * due, progress.variance[back] * due, progress.told[back])


def with_modes(design: Design, signs: Signs, units: Evidence, modes: Progress, constants: Constants) -> Evidence:
    """What its modes say is left serves as a unit's own sign of progress, in place of its precincts."""
    layout, told = design.layout, design.split & ~signs.complete
    left, counted = layout.cell_units.sum(modes.remaining), np.maximum(units.counted, 1)
    scale = np.log1p(left / counted)
    variance = constants.mode_sum_doubt**2 * layout.cell_units.sum(modes.variance) / (counted + left) ** 2
    return replace(
        units,
        scale=np.where(told, scale, units.scale),
        scale_variance=np.where(told, np.where(units.counted > 0, variance, NOTHING), units.scale_variance),
        late=units.late * ~told,
        log_odds=np.where(told, np.log(constants.mode_sum_odds * units.waning**2), units.log_odds),
        otherwise=Guess(np.where(told, scale, units.otherwise.mean), units.otherwise.variance),
    )


def shared_out(design: Design, modes: Progress, remaining: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """What a unit has left beyond its modes' own estimates goes to the modes that are least sure of themselves."""
    layout, unit = design.layout, design.layout.cell_unit
    doubt = modes.variance + 1e-6 * ~layout.cell_unplaced + 1e-12
    doubt /= layout.cell_units.sum(doubt)[unit]
    votes = np.maximum(modes.remaining + doubt * (remaining - layout.cell_units.sum(modes.remaining))[unit], 0)
    votes += 0.05 * modes.remaining + 1e-9 * doubt
    part = votes / layout.cell_units.sum(votes)[unit]
    return part * remaining[unit], np.maximum(part * variance[unit], modes.variance * (remaining[unit] > 0))
