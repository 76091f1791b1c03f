"""The columns of the regression of shares, and what is believed of their coefficients before the count.

The coefficients are those of the shift, the race's level, the order of reporting, the design's features and the modes.
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design
from forecaster.model.shares.stages import AHEAD, KNOTS, LATE, SHIFTS, STEADY
from forecaster.screening.votes import Votes

LEVEL, ORDER = SHIFTS, SHIFTS + 1
PATH = slice(LATE + 1, SHIFTS)
_FLAT = 10.0  # the spread of a race's level: polls and past results join later
_RACES_OWN = ("party", "mode party", "cross")  # kinds of feature that mean something else in each race


@dataclass(frozen=True, slots=True, eq=False)
class SlopePriors:
    variance: Floats  # (races, coefficients); the path's is per unit of the shift's spread, the order's of the units'
    shared: Floats  # (coefficients,): the variance of what races share, against their own
    with_size: Floats  # (coefficients,): the mean, per unit of the gap between large places and small


_KEPT: WeakKeyDictionary[Design, tuple[Constants, SlopePriors]] = WeakKeyDictionary()


def slope_priors(design: Design, constants: Constants) -> SlopePriors:
    if design not in _KEPT or _KEPT[design][0] is not constants:
        _KEPT[design] = constants, _slope_priors(design, constants)
    return _KEPT[design][1]


def _slope_priors(design: Design, constants: Constants) -> SlopePriors:
    in_modes = constants.shift_with_modes**design.has_modes
    spreads: list[Floats | float] = [
        in_modes * spread for spread in (constants.shift_steady, constants.shift_ahead, constants.shift_late)
    ]
    spreads += [*[constants.shift_path] * len(KNOTS), _FLAT, constants.order_slope]
    shared = [*[constants.night_shift] * SHIFTS, 0, constants.night_slope]

    unexplained = design.unexplained(constants)
    party = np.hypot(constants.party_slope, constants.unmatched_slope * unexplained)
    wider = 1 + constants.unmatched_covariate * unexplained
    by_kind = {"curve": constants.bend_slope, "cross": constants.bend_slope, "guessed": constants.guessed_slope}
    for kind, _ in design.unit_features + design.mode_features:
        spreads.append(party if "party" in kind else wider * by_kind.get(kind, constants.covariate_slope))
        shared.append(constants.night_slope * (kind not in _RACES_OWN))

    layout = design.layout
    measured = layout.cell_races.sum((layout.cell_baseline > 0) & (layout.cell_mode > 0)) > 0
    mode = np.where(measured, constants.mode_known, constants.mode_unknown)
    modes = len(layout.modes) - 1
    spreads += [mode] * modes + [constants.mode_by_size * mode] * modes
    shared += [constants.night_slope] * 2 * modes

    # What is counted late is more like the large places, within a unit as across them.
    with_size = np.zeros(len(spreads))
    with_size[[STEADY, AHEAD, LATE]] = -constants.size_steady, constants.size_ahead, -constants.size_late
    with_size[ORDER] = constants.size_order
    table = np.empty((len(mode), len(spreads)))
    for column, spread in enumerate(spreads):
        table[:, column] = spread
    return SlopePriors(table**2, np.square(shared), with_size)


def slope_columns(design: Design, votes: Votes, final: Floats, mix: Floats) -> Floats:
    """Those after the shift's. `final` is each cell's likely final vote, and `mix` its part of its unit's."""
    layout, unit = design.layout, design.layout.cell_unit
    columns = [np.ones((len(final), 1)), _order(design, votes, final, mix)[:, None], design.cell_table]
    if layout.any_modes:
        is_mode = layout.cell_mode[:, None] == np.arange(1, len(layout.modes))
        contrast = is_mode - layout.cell_units.sum(is_mode * mix[:, None]).take(unit, axis=0)
        columns += [contrast * design.room[unit][:, None], contrast * design.bulk[unit][:, None]]
    return np.concatenate(columns, axis=1)


def size_weights(design: Design, final: Floats) -> Floats:
    """(cells,): summed with shares over a race, these give the change for one standard deviation of log size."""
    weight = np.sqrt(final)
    races, bulk = design.layout.cell_races, design.bulk[design.layout.cell_unit]
    weight /= np.maximum(races.sum(weight), 1e-9)[races.of_row]
    bulk = bulk - races.sum(weight * bulk)[races.of_row]
    return np.asarray(weight * bulk / np.sqrt(races.sum(weight * bulk**2) + 1e-6)[races.of_row])


def _order(design: Design, votes: Votes, final: Floats, mix: Floats) -> Floats:
    """How far into its race's count a unit's votes come, centred on the race."""
    races, race = design.layout.cell_races, design.layout.cell_race
    race_final = np.maximum(races.sum(final), 1e-9)
    still_to_come = (1 + races.sum(votes.counted) / race_final)[race] / 2
    done = votes.counted / np.maximum(final, 1e-9)
    order = done * np.minimum(votes.arrival / race_final[race], 1) + (1 - done) * still_to_come
    order = design.layout.cell_units.sum(order * mix)[design.layout.cell_unit]
    return np.asarray(order - (races.sum(order * final) / race_final)[race])
