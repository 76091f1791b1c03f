"""The advance figures that turnout is measured against, for units and for their modes."""

import numpy as np

from forecaster.model.constants import Constants
from forecaster.model.design.design import Design
from forecaster.model.remaining.turnout import BIASES, Sizes
from forecaster.screening.signs import Signs

_PROVISIONAL = 0.003  # of a unit's votes, where no baseline says
_OPENING_SLOPE = 0.3  # the spread of the weight that the feed's first guess gets beside a baseline
_GUESSED_LEVEL, _GUESSED_SPREAD = 0.1, 3  # for units with no baseline: their turnout's spread, and variance's multiple


def unit_sizes(design: Design, signs: Signs, constants: Constants) -> Sizes:
    """Measured against the baseline, else the feed's guess before the count, else a usual part of the electorate."""
    races, opens = design.layout.unit_races, signs.opening_expected > 0
    otherwise = np.where(opens, signs.opening_expected, constants.usual_turnout * design.layout.unit_electorate)
    votes = np.where(design.size > 0, design.size, otherwise)
    features = np.ones((len(votes), 2))
    features[:, 1] = np.log(np.where(opens, signs.opening_expected / votes, 1))

    slopes, biases = _slopes(design, constants), [constants.expected_bias, constants.precinct_bias]
    common = [
        slope * (kind not in ("party", "cross")) for slope, (kind, _) in zip(slopes, design.unit_features, strict=True)
    ]
    prior = np.square([[*biases, constants.turnout_race, _OPENING_SLOPE, *slopes]]).repeat(len(races), axis=0)
    shared = np.square([*biases, constants.turnout_night, _OPENING_SLOPE, *common])
    prior[:, BIASES] += constants.turnout_unknown**2 * (races.sum((design.size > 0) | opens) == 0)
    if len(races) == 1:
        prior, shared = prior + shared, 0 * shared
    spread = constants.turnout_unit**2 * np.where(design.guessed, _GUESSED_SPREAD, 1)
    features = np.concatenate([features, design.unit_table], axis=1)
    return Sizes(votes, spread, races, design.areas, features, prior, shared, design.independence)


def mode_sizes(design: Design, units: Sizes, constants: Constants) -> Sizes:
    """A row a cell, in the order of `design.by_mode`. Each mode's turnout has a regression of its own."""
    layout, pools, order = design.layout, design.mode_pools, design.by_mode
    unit, pool = layout.cell_unit[order], pools.of_row
    whole, baseline = units.votes[unit], layout.cell_baseline[order]
    usual = pools.sum(np.fmax(baseline, 0)) / np.maximum(pools.sum(np.fmax(whole, 0)), 1)
    provisional = design.is_mode("provisional")
    even = 1 / np.maximum(np.bincount(layout.cell_unit, ~layout.cell_unplaced & ~provisional), 1)[unit]
    part = np.where(usual[pool] > 0, usual[pool], np.where(provisional[order], _PROVISIONAL, even))
    votes = np.where(layout.cell_unplaced[order], np.nan, np.where(baseline > 0, baseline, part * whole))

    width = np.where(usual > 0, 1.0, constants.mode_unmeasured**2)
    prior = units.prior[layout.unit_race[unit[pools.starts]]]
    prior[:, BIASES] = constants.mode_mix**2
    prior[:, BIASES + 2 :] = width[:, None] * (constants.mode_slopes * np.array(_slopes(design, constants))) ** 2
    spread = constants.mode_cell**2 * width[pool]
    return Sizes(votes, spread, pools, [], units.features.take(unit, axis=0), prior, 0 * prior[0], 0 * width)


def _slopes(design: Design, constants: Constants) -> list[float]:
    special = {"party": constants.turnout_party, "guessed": _GUESSED_LEVEL, "turnout": constants.turnout_return}
    return [special.get(feature.kind, constants.turnout_slope) for feature in design.unit_features]
