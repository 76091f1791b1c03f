"""A race's totals each time that they changed, thinned so that a long night takes no more room than a short one."""

from bisect import bisect_right

import numpy as np

from forecaster.election.arrays import Floats, Ints
from forecaster.election.detail import CountPath
from forecaster.thinning import telling_rows

MOST_TOTALS = 400
_NEVER_THINNED = 50  # the newest
_AFTER_THINNING = 280  # of the others, at most
_LAST_STRETCH = 0.01  # of the count: the chart of the lead closes in on the end, down to about this much


class Totals:
    """The first and the newest are always kept."""

    def __init__(self) -> None:
        self.times: list[float] = []  # seconds since 1970, oldest first
        self._votes = np.zeros((MOST_TOTALS, 0), np.int64)

    def add(self, time: float, votes: Ints) -> None:
        if len(self.times) == MOST_TOTALS:
            self._thin()
        self._widen(len(votes))
        self._votes[len(self.times), : len(votes)] = votes
        self.times.append(time)

    def frozen(self, width: int) -> CountPath:
        """The totals so far, in the ledger's columns. Later ones leave it as it is, as rows are only added."""
        self._widen(width)
        return CountPath(np.array(self.times), self._votes[: len(self.times)])

    def counted_at(self, time: float) -> int:
        newest = bisect_right(self.times, time) - 1
        return int(self._votes[newest].sum()) if newest >= 0 else 0

    def _widen(self, width: int) -> None:
        if (more := width - self._votes.shape[1]) > 0:
            self._votes = np.pad(self._votes, ((0, 0), (0, more)))

    def _thin(self) -> None:
        older = telling_rows(_as_charted(self._votes)[:-_NEVER_THINNED], _AFTER_THINNING)
        kept = [*older.tolist(), *range(MOST_TOTALS - _NEVER_THINNED, MOST_TOTALS)]
        self.times = [self.times[row] for row in kept]
        self._votes = np.pad(self._votes[kept], ((0, MOST_TOTALS - len(kept)), (0, 0)))


def _as_charted(votes: Ints) -> Floats:
    """Each total's place along the count, where the last stretch is drawn out, and its shares."""
    counted = votes.sum(axis=1)
    part = counted / max(counted.max(), 1)
    shares = votes / counted.clip(min=1)[:, None]
    # The wild shares of the first few votes run off the chart.
    return np.column_stack([part, np.log(1 + _LAST_STRETCH - part), 3 * shares * np.sqrt(part)[:, None]])
