"""Each cell's present and earlier counts, placed by how far its count had got.

With a part φ counted, a cell's running shares are  final + (1 - φ) × shift(φ).  The shift is a part common to the race
plus the cell's own, which fades along the log-odds of φ, plus the lumpiness of batches.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from forecaster.election.arrays import Floats, Ints
from forecaster.model.constants import Constants
from forecaster.screening.layout import Layout
from forecaster.screening.runs import Runs
from forecaster.screening.signs import Signs
from forecaster.screening.votes import Votes

KNOTS = np.array([-3.0, -1.0, 0.5, 2.0, 3.5])  # log-odds of φ between which the common shift's path is straight
STEADY, AHEAD, LATE = range(3)  # the common shift's other columns, before those of the path
SHIFTS = 3 + len(KNOTS)
_USUAL_PRECINCT = 500  # votes
_FULLEST = 0.9995


@dataclass(frozen=True, slots=True, eq=False)
class Stages:
    """A row a count: every cell's present one, then all the earlier ones, each cell's newest first."""

    cell: Ints
    later: Ints  # (earlier counts,): the row of the same cell's next count
    earlier_cells: Runs  # of the earlier counts
    earlier_races: Runs
    owner_races: Runs  # of the cells that have any
    shares: Floats  # (cells, candidates): as they stand
    rows: Floats  # (counts, SHIFTS + candidates): the common shift's columns, then the shares less the present ones
    shifting: Floats  # (counts,): the variance about the final shares, per unit of the cell's own shift
    sampling: Floats  # (counts,): more variance, from the number of votes alone
    with_later: Floats  # (earlier counts,): the covariance with the next count, per unit of the cell's own shift
    earlier_by_race: Ints
    orderly: Floats  # (races,): near 1 where votes have kept step with precincts all along, so come in no large lots

    @classmethod
    def of(
        cls, layout: Layout, votes: Votes, signs: Signs, remaining: Floats, doubt: Floats, constants: Constants
    ) -> Self:
        """`doubt` is the variance of the votes remaining."""
        earlier, owner, cells = votes.earlier, votes.earlier.cell, len(votes.counted)
        cell = np.concatenate([np.arange(cells), owner])
        later = np.where(earlier.is_newest, owner, np.arange(cells - 1, len(cell) - 1))
        size = np.concatenate([votes.counted, earlier.counted])
        shares = np.concatenate([votes.present, earlier.votes]) / np.maximum(size, 1)[:, None]
        reporting = np.concatenate([signs.precincts_reporting, earlier.precincts])
        precincts_in = reporting / signs.precincts[cell]

        final = np.maximum(np.maximum(votes.counted + remaining, votes.counted / _FULLEST), 1)[cell]
        done = np.maximum(size, 0.5) / final
        left = 1 - done
        odds = left / done
        log_odds = -np.log(odds)
        # Doubt about what is left makes a count less final than its best estimate.
        unsure = (doubt * (done[:cells] / final[:cells]) ** 2)[cell]
        precincts = np.where(signs.precincts > 0, signs.precincts, 1 + final[:cells] / _USUAL_PRECINCT)
        lumps = constants.shift_lumps + constants.shift_precincts / precincts
        unfading = unsure + lumps[cell] * odds
        fade = np.exp((log_odds[cells:] - log_odds[later]) / constants.shift_memory)

        out_of_step = np.zeros(cells)
        np.maximum.at(out_of_step, cell, np.fmin(abs(np.log((done + 0.01) / (precincts_in + 0.01))), 9))
        weight = votes.counted * left[:cells]
        orderly = layout.cell_races.sum(weight * np.exp(-((out_of_step / constants.orderly_width) ** 2)))
        columns = left[:, None] * _shift_columns(done, log_odds, precincts_in, constants.shift_memory)
        return cls(
            cell=cell,
            later=later,
            earlier_cells=Runs(owner),
            earlier_races=Runs(layout.cell_race[owner]),
            owner_races=Runs(layout.cell_race[owner[earlier.is_newest]]),
            shares=shares[:cells],
            rows=np.concatenate([columns, shares - shares.take(cell, axis=0)], axis=1),
            shifting=left**2 + unfading,
            sampling=odds / final,
            with_later=left[cells:] * left[later] * fade + unfading[later],
            earlier_by_race=np.bincount(layout.cell_race[owner], minlength=len(layout.places)),
            orderly=orderly / np.maximum(layout.cell_races.sum(weight), 1e-9),
        )


def _shift_columns(done: Floats, log_odds: Floats, precincts_in: Floats, memory: float) -> Floats:
    """A steady shift, one that follows votes running ahead of precincts, one for the last votes, and a free path.

    Votes run ahead of precincts where mail or large precincts are counted first, and behind where they come last.
    """
    lead = np.where(np.isnan(precincts_in), 0, done - precincts_in)
    ahead = (lead / np.fmax(done, precincts_in) * (1 - np.maximum(lead, 0)) / (1 - done)).clip(-1, 1)
    path = (np.interp(log_odds, KNOTS, column) for column in _path(memory).T)
    return np.array([np.ones(len(done)), ahead, (done * done) ** 2, *path]).T


@cache
def _path(memory: float) -> Floats:
    return np.linalg.cholesky(np.exp(-abs(KNOTS[:, None] - KNOTS) / memory))
