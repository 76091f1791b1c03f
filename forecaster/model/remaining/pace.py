"""What a count's history says of its precinct numbers: do votes a precinct rise or fall as it goes on?"""

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.model.constants import Constants
from forecaster.screening.series import Series
from forecaster.screening.signs import Signs
from forecaster.screening.tally import Tally


def pace_by_cell(tally: Tally, constants: Constants) -> Floats:
    """(cells, 2): the precision of what each cell says of the precincts' bias, and that times what it says.

    Scaled up by its precincts, a count gives  log final + bias × log(precincts / reporting).  The final drops out
    between the cell's earliest count and its present one.
    """
    pairs = zip(tally.sections.each, tally.series, strict=True)
    return tally.sections.of_cells([_pace(series, tally.cell_signs[own.cells], constants) for own, series in pairs])


def _pace(series: Series, signs: Signs, constants: Constants) -> Floats:
    under_way = np.where(signs.precincts_reporting < signs.precincts, signs.precincts_reporting, 0)
    usable = np.flatnonzero((series.precincts > 0) & (series.precincts < under_way[series.cells.of_row]))
    pace = np.zeros((len(under_way), 2))
    if len(usable):
        owner = series.cells.of_row[usable]
        earliest = usable[np.append(owner[1:] != owner[:-1], True)]
        cells, then = series.cells.of_row[earliest], series.precincts[earliest]
        scale = np.log(under_way[cells] / then)
        # A lot of mail can dwarf any number of precincts, and says no more than that they mislead.
        change = np.maximum(
            scale - np.log(series.counted[series.cells.starts[cells]] / series.counted[earliest]), -scale
        )
        variance = (constants.precinct_noise * scale) ** 2 + constants.precinct_sizes**2 * (
            1 / then - 1 / under_way[cells]
        )
        pace[cells] = (constants.pace_weight * scale / variance * [scale, change]).T
    return pace
