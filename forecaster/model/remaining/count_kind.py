"""What kind of count tonight's is: when a place looks done, is it? All races teach this together.

A cell looks done when all its precincts are in, or when its feed gives no sign of progress. One that has grown since is
a witness against such signs, and one that has stood still is, in time, a witness for them:

    odds = (weight × prior chance + witnesses for) / (weight × (1 - prior chance) + witnesses against)
"""

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.model.arrays.tally import Series, Signs, Tally
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design

_MUCH_GROWTH = 0.05  # of a cell's votes: less than this makes only part of a witness


def signs_odds(design: Design, tally: Tally, signs: Signs, constants: Constants) -> Floats:
    """(cells,): the odds that each one's signs are right, learnt apart for each mode, with precincts and without."""
    layout, silent = design.layout, np.isnan(signs.precincts)
    odds = np.where(silent, constants.silent_odds, constants.precinct_odds)

    pairs = zip(tally.sections.each, tally.series, strict=True)
    grown = tally.sections.of_cells([_grown(series, signs.precincts[own.cells]) for own, series in pairs])
    looks_done = (tally.counted > 0) & ~(signs.precincts_reporting < signs.precincts) & ~layout.cell_unplaced
    idle = np.fmax(tally.time - signs.changed_at, 0) / 3600
    against = np.minimum(grown / _MUCH_GROWTH, 1)
    in_favour = (1 - against) * np.where(signs.complete, 1, idle / (idle + constants.still_hours))
    kind, voice = 2 * layout.cell_mode + silent, looks_done * design.independence[layout.cell_race]
    witnesses = [np.bincount(kind, voice * each)[kind] for each in (in_favour, against)]
    odds = (constants.odds_weight * odds / (1 + odds) + witnesses[0]) / (
        constants.odds_weight / (1 + odds) + witnesses[1]
    )

    alone = silent & (layout.cell_races.lengths == 1)[layout.cell_race]
    return np.asarray(
        np.where(alone | (signs.precincts_reporting == 0) & ~silent, np.minimum(odds, constants.total_odds), odds)
    )


def _grown(series: Series, precincts: Floats) -> Floats:
    """(cells,): the part of each one's votes that came after it first looked done."""
    cells = series.cells
    looked_done = ~(np.nan_to_num(series.precincts) < precincts[cells.of_row])
    looked_done[cells.starts] = True
    least = np.minimum.reduceat(np.where(looked_done, series.counted, np.inf), cells.starts)
    return np.asarray(1 - least / np.maximum(series.counted[cells.starts], 1))
