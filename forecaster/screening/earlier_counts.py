"""The earlier counts that are kept, of a race and of each cell: so few that a refit costs the same all night."""

from bisect import bisect_right
from typing import NamedTuple, Self

import numpy as np

from forecaster.election.arrays import Floats, Ints, telling_rows
from forecaster.election.forecast import CountPath
from forecaster.screening.cells import REPORTING, Cells
from forecaster.screening.limits import ROUNDING

MOST_TOTALS = 400
_NEVER_THINNED = 50  # the newest
_AFTER_THINNING = 280  # of the others, at most
_LAST_STRETCH = 0.01  # of the count: the chart of the lead closes in on the end, down to about this much
_SMALLEST_BATCH = 0.005  # of the cell's votes
_LARGEST = np.iinfo(np.int32).max  # votes that a snapshot can hold


class TotalsOverTime:
    """A race's totals each time that they changed, thinned as they grow. The first and the newest are kept."""

    def __init__(self) -> None:
        self.times: list[float] = []  # seconds since 1970, oldest first
        self._votes = np.zeros((0, 0), np.int64)
        self._frozen: CountPath | None = None

    def add(self, time: float, votes: Ints) -> None:
        if len(self.times) == MOST_TOTALS:
            self._thin()
        rows = len(self._votes)
        self._make_room(rows if len(self.times) < rows else min(4 * rows + 4, MOST_TOTALS), len(votes))
        self._votes[len(self.times), : len(votes)] = votes
        self.times.append(time)
        self._frozen = None

    def frozen(self, width: int) -> CountPath:
        """The totals so far, in the ledger's columns. Later ones leave it as it is, as rows are only added."""
        self._make_room(len(self._votes), width)
        if self._frozen is None:
            self._frozen = CountPath(np.array(self.times), self._votes[: len(self.times)])
        return self._frozen

    def counted_at(self, time: float) -> int:
        newest = bisect_right(self.times, time) - 1
        return int(self._votes[newest].sum()) if newest >= 0 else 0

    def _make_room(self, rows: int, width: int) -> None:
        old = self._votes
        if rows > len(old) or width > old.shape[1]:
            self._votes, self._frozen = np.zeros((rows, max(width, old.shape[1])), np.int64), None
            self._votes[: len(old), : old.shape[1]] = old

    def _thin(self) -> None:
        older = telling_rows(_as_charted(self._votes)[:-_NEVER_THINNED], _AFTER_THINNING)
        kept = [*older.tolist(), *range(MOST_TOTALS - _NEVER_THINNED, MOST_TOTALS)]
        self.times = [self.times[row] for row in kept]
        self._votes = np.pad(self._votes[kept], ((0, MOST_TOTALS - len(kept)), (0, 0)))


def _as_charted(votes: Ints) -> Floats:
    """Each total's position along the count, where the last stretch is drawn out, and its shares."""
    counted = votes.sum(axis=1)
    part = counted / max(counted.max(), 1)
    shares = votes / counted.clip(min=1)[:, None]
    # The wild shares of the first few votes run off the chart.
    return np.column_stack([part, np.log(1 + _LAST_STRETCH - part), 3 * shares * np.sqrt(part)[:, None]])


class CellBeforeCorrection(NamedTuple):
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
