"""Each cell's present and earlier counts, placed by how far its count had got.

With a part φ counted, a cell's running shares are  final + (1 - φ) × shift(φ).  The shift is a part common to the race
plus the cell's own, which fades along the log-odds of φ, plus the lumpiness of batches.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from forecaster.election.arrays import Bools, Floats
from forecaster.model.constants import Constants
from forecaster.screening.layout import Layout
from forecaster.screening.runs import Runs
from forecaster.screening.series import Series
from forecaster.screening.signs import Signs

KNOTS = np.array([-3.0, -1.0, 0.5, 2.0, 3.5])  # log-odds of φ between which the common shift's path is straight
STEADY, AHEAD, LATE = range(3)  # the common shift's other columns, before those of the path
SHIFTS = 3 + len(KNOTS)
_STRETCHES = np.diff(KNOTS)[:, None]
_USUAL_PRECINCT = 500  # votes
_FULLEST = 0.9995


@dataclass(frozen=True, slots=True, eq=False)
class Stages:
    """A row a count: cell by cell, the present one and then the earlier ones, newest first."""

    cells: Runs
    races: Runs
    shares: Floats  # (cells, candidates): as they stand
    # (counts, SHIFTS + candidates): the common shift's columns, then the shares less the present ones.
    rows: NDArray[np.float32]  # a fit's largest table, so it is kept in single precision
    shifting: Floats  # (counts,): the variance about the final shares, per unit of the cell's own shift
    sampling: Floats  # (counts,): more variance, from the number of votes alone
    with_later: Floats  # (counts - 1,): the covariance with the row before, per unit of the cell's own shift
    is_earlier: Bools  # (counts,)
    orderly: Floats  # (races,): near 1 where votes have kept step with precincts all along, so come in no large lots

    @classmethod
    def of(
        cls, layout: Layout, series: Series, signs: Signs, remaining: Floats, doubt: Floats, constants: Constants
    ) -> Self:
        """`doubt` is the variance of the votes remaining."""
        cells, size = series.cells, series.counted
        cell, present = cells.of_row, cells.starts
        counted = size[present]
        final = np.maximum(np.maximum(counted + remaining, counted / _FULLEST), 1)
        done = np.maximum(size, 0.5) / final[cell]
        left = 1 - done
        odds = left / done
        log_odds = -np.log(odds)
        # Doubt about what is left makes a count less final than its best estimate.
        unsure = doubt * (done[present] / final) ** 2
        precincts = np.where(signs.precincts > 0, signs.precincts, 1 + final / _USUAL_PRECINCT)
        lumps = constants.shift_lumps + constants.shift_precincts / precincts
        unfading = unsure[cell] + lumps[cell] * odds
        fade = np.exp(np.minimum(log_odds[1:] - log_odds[:-1], 0) / constants.shift_memory)

        reporting = series.precincts.copy()
        reporting[present] = signs.precincts_reporting
        precincts_in = reporting / signs.precincts[cell]
        out_of_step = np.maximum.reduceat(np.fmin(abs(np.log((done + 0.01) / (precincts_in + 0.01))), 9), present)
        weight = counted * left[present]
        orderly = layout.cell_races.sum(weight * np.exp(-((out_of_step / constants.orderly_width) ** 2)))

        rows = np.empty((len(cell), SHIFTS + series.votes.shape[1]), np.float32, order="F")
        rows[:, :SHIFTS] = (left * _shift_columns(done, log_odds, precincts_in, constants.shift_memory)).T
        shares = series.votes.take(present, axis=0) / np.maximum(counted, 1)[:, None]
        rows[:, SHIFTS:] = series.votes / np.maximum(size, 1)[:, None] - shares.take(cell, axis=0)
        is_earlier = np.ones(len(cell), bool)
        is_earlier[present] = False
        return cls(
            cells=cells,
            races=Runs(layout.cell_race[cell]),
            shares=shares,
            rows=rows,
            shifting=left**2 + unfading,
            sampling=odds / final[cell],
            with_later=left[1:] * left[:-1] * fade + unfading[:-1],
            is_earlier=is_earlier,
            orderly=orderly / np.maximum(layout.cell_races.sum(weight), 1e-9),
        )


def _shift_columns(done: Floats, log_odds: Floats, precincts_in: Floats, memory: float) -> Floats:
    """A steady shift, one that follows votes running ahead of precincts, one for the last votes, and a free path.

    Votes run ahead of precincts where mail or large precincts are counted first, and behind where they come last.
    """
    lead = np.where(np.isnan(precincts_in), 0, done - precincts_in)
    ahead = (lead / np.fmax(done, precincts_in) * (1 - np.maximum(lead, 0)) / (1 - done)).clip(-1, 1)
    first, steps = _path(memory)
    path = first + steps @ ((log_odds - KNOTS[:-1, None]) / _STRETCHES).clip(0, 1)
    return np.concatenate([[np.ones(len(done)), ahead, (done * done) ** 2], path])


@cache
def _path(memory: float) -> tuple[Floats, Floats]:
    """Each of its columns at the first knot, and their changes from knot to knot."""
    at_knots = np.linalg.cholesky(np.exp(-abs(KNOTS[:, None] - KNOTS) / memory)).T
    return at_knots[:, :1], np.diff(at_knots)
