"""Squares the units' votes remaining with what only their whole race shows."""

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.model.arrays.layout import Layout
from forecaster.model.arrays.places import BLANK
from forecaster.model.arrays.tally import Tally
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design
from forecaster.model.remaining.progress import UNKNOWN, Evidence, Growth, fading, weigh

_LEAST_KEPT = 0.2  # of the units' votes remaining, however many votes are in no known unit


def with_whole_race(
    design: Design, tally: Tally, remaining: Floats, variance: Floats, constants: Constants
) -> tuple[Floats, Floats]:
    """By unit. Where a race may have more units than are listed, the one with no id stands for them."""
    layout, races, signs = design.layout, design.layout.unit_races, tally.race_signs
    if not design.several.any():
        return remaining * ~signs.complete, variance * ~signs.complete
    counted = layout.cell_units.sum(tally.counted)
    total, left = races.sum(counted), races.sum(remaining)
    # Votes in no unit were cast in the known ones; those in an unknown unit, in ones that the feed does not list.
    unknown, unlisted = races.sum(counted * layout.unit_unforetold), races.sum(remaining * (layout.unit_row == BLANK))
    elsewhere = np.maximum(np.minimum(unknown, unlisted), races.sum(counted * layout.unit_unplaced))
    target = np.maximum(left - elsewhere, _LEAST_KEPT * left)

    # The race is weighed as one count, with its units' sum for a size.
    is_weighed = design.several & (~signs.silent | layout.may_grow) & ((total > 0) | (signs.expected > 0))
    if is_weighed.any():
        odds = np.where(signs.precincts_reporting > 0, constants.precinct_odds, constants.total_odds)
        whole = Evidence.of(total, signs, odds, fading(signs, tally.time, tally.hours_counting, constants), constants)
        final = np.maximum(total + target, 1)
        doubt = np.where(layout.may_grow, UNKNOWN, summed_variance(layout, variance) / final**2 + 1e-12)
        size = Growth(np.log(final) - whole.log_counted, doubt).joined(whole.expected)
        by_race = np.maximum(weigh(whole, size, whole.if_right).remaining, target * layout.may_grow * signs.silent)
        target = np.where(is_weighed, by_race, target)
    target *= ~signs.complete

    basis = remaining + 1e-9 * counted
    basis += layout.unit_unplaced * (layout.may_grow * np.maximum(target - left, 0))[races.of_row]
    scale = (target / np.maximum(races.sum(basis), 1e-12))[races.of_row]
    extra = np.maximum(basis * scale - remaining, 0)
    return basis * scale, variance * np.minimum(scale, 1) ** 2 + (constants.size_unknown * extra) ** 2


def summed_variance(layout: Layout, variance: Floats) -> Floats:
    """(races,): a race's units are of one kind of count, so their errors add up."""
    return np.asarray(layout.unit_races.sum(np.sqrt(variance)) ** 2)
