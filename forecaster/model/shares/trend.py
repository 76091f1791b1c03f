"""What a cell's run of counts says of its final shares θ. With a part φ counted, its running shares are

    y(φ) = θ + the race's drift(φ) + the unevenness of its own batches

The drift is a steady trend through election night, a lean for each stretch of the night, and a lean for the canvass
that follows. No lean says anything of the next. The unevenness is a Brownian motion in (1 - φ) / φ, so the present
count is the cell's one observation of θ, and the steps between counts are independent evidence of the drift.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecaster.election.arrays import Floats, Ints
from forecaster.model.arrays.cell_index import CellIndex
from forecaster.model.arrays.segments import Segments
from forecaster.model.arrays.tally import Progress, Series
from forecaster.model.constants import Constants

_EDGES = np.array([0, 0.2, 0.55, 0.85, 1])  # of the stretches, as parts of the night's count
_WIDTHS = np.diff(_EDGES)[:, None]
STEADY, CANVASS, STRETCHES = 0, 1, slice(2, len(_EDGES) + 1)  # the drift's columns
DRIFTS = STRETCHES.stop
_FULLEST = 0.9995
_ROUNDING = 0.001  # small corrections and rounded shares move running totals by about this


@dataclass(frozen=True, slots=True, eq=False)
class Trends:
    """What cells' counts say of their final shares. A variance is two columns: a multiple of batches', and sampling."""

    earlier: Ints  # (races,): how many earlier counts each has
    shares: Floats  # (cells, candidates): as they stand
    drift: Floats  # (cells, DRIFTS): how the race's drift enters them
    variance: Floats  # (cells, 2): theirs, about θ and the drift
    races: Segments
    steps: Floats  # (counts, DRIFTS + candidates): both less the next count's; zero for a present count
    step_variance: Floats  # (counts, 2)

    @classmethod
    def of(
        cls,
        index: CellIndex,
        series: Series,
        progress: Progress,
        final: Floats,
        doubt: Floats,
        on_night: Floats,
        constants: Constants,
    ) -> Self:
        """Each cell has `final` votes, give or take a variance of `doubt`, of which `on_night` precede the canvass."""
        cell, present = series.cells.of_row, series.cells.starts
        final = np.maximum(np.maximum(final, series.counted[present] / _FULLEST), 1)
        done = np.maximum(series.counted, 0.5) / final[cell]
        shares = series.votes / np.maximum(series.counted, 1)[:, None]
        table = np.concatenate([_drift_columns(done, (on_night / final).clip(0.01, 1)[cell]).T, shares], axis=1)

        per_odds = np.column_stack([unevenness(progress.precincts, final, constants), 1 / final])
        variance = per_odds[cell] * (1 / done - 1)[:, None]
        steps, step_variance = np.zeros(table.shape), np.zeros(variance.shape)
        steps[1:], step_variance[1:] = table[1:] - table[:-1], variance[1:] - variance[:-1]
        steps[present] = 0
        step_variance = np.maximum(step_variance, 0) + np.array([0, _ROUNDING**2])
        # Doubt about what is left makes a count less final than its best estimate.
        now = variance[present]
        now[:, 0] += doubt * (done[present] / final) ** 2
        races = Segments(index.cell_race[cell])
        return cls(
            races.lengths - index.cell_races.lengths,
            shares[present],
            table[present, :DRIFTS],
            now,
            races,
            steps,
            step_variance,
        )

    def noise(self, batches: Floats) -> Floats:
        """(cells,): the variance of `shares`, given that of batches for each cell."""
        return np.asarray(batches * self.variance[:, 0] + self.variance[:, 1])

    def evidence(self, batches: Floats) -> Floats:
        """(races, columns, columns): the weighted cross-product of the steps, given each race's variance of batches."""
        precision = 1 / (batches[self.races.of_row] * self.step_variance[:, 0] + self.step_variance[:, 1])
        return self.races.cross(self.steps * precision[:, None], self.steps)


def unevenness(precincts: Floats | float, final: Floats, constants: Constants) -> Floats:
    """A factor on the variance of batches, which is greater where they come from few precincts."""
    return 1 + constants.few_precincts / np.where(precincts > 0, precincts, 1 + final / constants.usual_precinct)


def _drift_columns(done: Floats, night: Floats) -> Floats:
    """(DRIFTS, counts): for each lean, its part of the votes counted less its part of them all."""
    through = np.minimum(done / night, 1)
    stretches = (through - _EDGES[:-1, None]).clip(0, _WIDTHS) / through - _WIDTHS
    return np.concatenate([[1 - through, night - np.minimum(night / done, 1)], stretches])
