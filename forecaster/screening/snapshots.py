"""Keeps a few well-spaced earlier counts a cell, so that a refit costs the same all night."""

from typing import NamedTuple, Self

import numpy as np

from forecaster.election.arrays import Floats, Ints
from forecaster.screening.cells import REPORTING, Cells
from forecaster.screening.limits import ROUNDING

_SMALLEST_BATCH = 0.005  # of the cell's votes
_LARGEST = np.iinfo(np.int32).max  # votes that a snapshot can hold


class Past(NamedTuple):
    """A cell before a correction, so that one which is taken back exactly leaves no mark on the forecast."""

    votes: Ints
    snapshots: Ints
    kept: int
    precincts: Floats
    arrival: float
    changed_at: float

    @classmethod
    def of(cls, cells: Cells, row: int) -> Self:
        snapshots = (
            cells.snapshots[row].astype(np.int64),
            cells.snapshots_kept[row],
            cells.snapshot_precincts[row].copy(),
        )
        return cls(cells.votes[row].copy(), *snapshots, cells.arrival[row], cells.changed_at[row])

    def restore_if_back(self, cells: Cells, row: int) -> None:
        joined = (0, cells.votes.shape[1] - len(self.votes))  # a longer ballot in any race widens every row
        if (cells.votes[row] == np.pad(self.votes, joined)).all():
            cells.snapshots[row] = np.pad(self.snapshots, ((0, 0), joined))
            cells.snapshots_kept[row], cells.snapshot_precincts[row] = self.kept, self.precincts
            cells.arrival[row], cells.changed_at[row] = self.arrival, self.changed_at


def keep_snapshots(cells: Cells, rows: Ints, after: Ints) -> None:
    """Adds the standing count of these rows to their snapshots, before `after` replaces it.

    A snapshot that a correction has undercut is dropped, so a correction is never read as a batch.
    """
    chain = np.concatenate([cells.votes[rows, None], cells.snapshots[rows]], axis=1)
    precincts = np.concatenate([cells.progress[rows, REPORTING, None], cells.snapshot_precincts[rows]], axis=1)
    size = chain.sum(axis=2)
    total = after.sum(axis=1, keepdims=True)
    excess = (chain - after[:, None]).max(axis=2)
    keep = (size > 0) & (size < np.minimum(total * (1 - _SMALLEST_BATCH), _LARGEST)) & (excess <= ROUNDING * total)

    # With no slot free, drop the snapshot that splits the shortest stretch; recent stretches count for more.
    edges = np.concatenate([total, size, -size[:, -1:]], axis=1)
    worth = (edges[:, :-2] - edges[:, 2:]) / np.maximum(1.4 * total - size + 1, 1)
    full = keep.all(axis=1).nonzero()[0]
    keep[full, worth[full].argmin(axis=1)] = False

    kept = np.arange(len(rows))[:, None], np.argsort(~keep, axis=1, kind="stable")[:, :-1]
    cells.snapshots[rows] = (chain * keep[:, :, None])[kept]
    cells.snapshots_kept[rows] = keep.sum(axis=1)
    cells.snapshot_precincts[rows] = precincts[kept]
