"""Corrects the units' votes remaining by what only their whole race shows."""

import numpy as np
from scipy.special import expit

from forecaster.election.arrays import Bools, Floats
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design
from forecaster.model.remaining.blind import GUESSED, blind_part
from forecaster.model.remaining.progress import Evidence, Progress
from forecaster.screening.cells import BLANK
from forecaster.screening.signs import Signs
from forecaster.screening.tally import Tally

TOGETHER = 0.3  # the correlation between a race's cells of errors in votes remaining


def with_empty_buckets(
    design: Design, signs: Signs, counted: Floats, unsized: Bools, hours: Floats, units: Progress, constants: Constants
) -> Progress:
    """A unit such as ABSENTEE holds a whole county's votes of one kind, so until it reports it is no usual precinct."""
    races, bucket = design.layout.unit_races, design.layout.unit_bucket
    waiting = bucket & unsized & (counted == 0) & ~(signs.expected >= 0) & ~signs.complete
    if not waiting.any():
        return units
    in_places = races.sum((counted + units.remaining) * ~bucket)
    each = in_places * constants.lot_part / (1 - constants.lot_part) / np.maximum(races.sum(bucket), 1)
    votes = np.where(waiting, each[races.of_row] / (1 + hours / constants.blind_hours), units.remaining)
    return Progress(votes, np.where(waiting, GUESSED * votes**2, units.variance), units.told)


def with_shortfall(design: Design, signs: Signs, counted: Floats, units: Progress, constants: Constants) -> Progress:
    """Units that all fall short of the feed's expected vote may show its bias, or may all be waiting for their mail."""
    races, final = design.layout.unit_races, (counted + units.remaining) * (counted > 0)
    short = np.fmax(signs.expected - final, 0) * (counted > 0) * ~signs.complete
    surprise = np.log1p(races.sum(short) / np.maximum(races.sum(final), 1)) / constants.shortfall_spread
    waiting = (expit(np.log(constants.waiting_odds) + surprise**2 / 2) * design.several)[races.of_row]
    return Progress(units.remaining + waiting * short, units.variance + waiting * (1 - waiting) * short**2, units.told)


def within_races(
    design: Design,
    tally: Tally,
    counted: Floats,
    units: Progress,
    unsized: Bools,
    unmeasured: Bools,
    constants: Constants,
) -> tuple[Floats, Floats]:
    """Squares the units with what is known of the whole race."""
    layout, races, signs = design.layout, design.layout.unit_races, tally.race_signs
    total, left = races.sum(counted), races.sum(units.remaining)
    # Votes in no unit were cast in the known ones; those in an unknown unit, in ones that the feed does not list.
    renamed = np.minimum(
        races.sum(counted * unsized), races.sum(units.remaining * (layout.unit_row == BLANK) * ~unsized)
    )
    loose = np.maximum(renamed, races.sum(counted * layout.unit_unplaced))
    target = np.maximum(left - loose, 0.2 * left)
    if (unmeasured := unmeasured & design.several).any():
        # Where units have no sizes, or may not all be listed yet, only race-wide precincts can say what is left.
        whole = Evidence.of(total, signs, tally.time, tally.hours_counting, constants)
        part = blind_part(tally.hours_counting, constants) * layout.may_grow
        target = np.maximum(target, total * part / (1 - part))
        by_precincts = np.maximum(
            total * np.expm1(whole.scale + whole.late), left * layout.may_grow * (whole.scale > 0)
        )
        target = np.where(unmeasured & (signs.precincts_reporting > 0), by_precincts, target)

    spread = TOGETHER * races.sum(np.sqrt(units.variance)) ** 2 + layout.may_grow * target**2
    said = np.where(design.several & (signs.expected > total), signs.expected - total, np.nan)
    gain = spread / (spread + (2 * constants.expected_noise * said) ** 2 + 1)
    target = (target + np.where(said > 0, gain * (said - target), 0)) * ~signs.complete

    basis = units.remaining + 1e-9 * counted
    basis += layout.unit_unplaced * (layout.may_grow * np.maximum(target - left, 0))[races.of_row]
    scale = (target / np.maximum(races.sum(basis), 1e-12))[races.of_row]
    extra = np.maximum(basis * scale - units.remaining, 0)
    return basis * scale, units.variance * np.minimum(scale, 1) ** 2 + GUESSED * extra**2
