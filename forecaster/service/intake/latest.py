"""One feed's latest stored word on each of its lines, to tell what a reply changes."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.report import Counts
from forecaster.service.intake.numbering import Key, Numbering
from forecaster.store.counts import VALUES, Change

_NEVER_STORED = -1  # votes


class LatestCounts:
    """Its counts follow from the stored changes alone, so they are the same after a restart."""

    def __init__(self) -> None:
        self._numbering = Numbering()
        self._values = _blank_values(0)
        self._newest_stamp: Floats = np.empty(0)
        self._listing: Ints = np.empty(0, np.int64)  # by line, its row in the last reply that lacked none
        self._behind: Bools = np.empty(0, bool)  # the stored row came with no newer stamp, as an old copy does

    def lines(self, counts: Counts) -> Ints:
        lines = self._numbering.lines(counts)
        self._make_room()
        return lines

    def is_new(self, lines: Ints) -> Bools:
        return np.asarray(self._values["votes"][lines] == _NEVER_STORED)

    def votes(self, lines: Ints) -> Ints:
        """Negative where none are stored."""
        return np.asarray(self._values["votes"][lines])

    def keep_order(self, lines: Ints) -> None:
        self._listing = np.full(len(self._behind), -1)
        self._listing[lines] = np.arange(len(lines))

    def positions(self, lines: Ints) -> Ints:
        """Their order in the file, within a race. After a restart, that in which they first came stands in for it."""
        known = lines < len(self._listing)
        rows = np.full(len(lines), -1)
        rows[known] = self._listing[lines[known]]
        return np.where(rows < 0, len(self._listing) + lines, rows)

    def newest_stamp(self, lines: list[int]) -> float:
        return float(np.fmax.reduce(self._newest_stamp[lines], initial=np.nan))

    def not_among(self, lines: Ints) -> Ints:
        """The other stored lines."""
        stored = self._values["votes"] != _NEVER_STORED
        stored[lines] = False
        return np.flatnonzero(stored)

    def keys_not_among(self, lines: Ints) -> dict[int, Key]:
        return self._numbering.keys_of(self.not_among(lines))

    def votes_in(self, races: Collection[str], lines: Ints, votes: Ints) -> tuple[dict[Key, int], dict[Key, int]]:
        """These races' votes as stored, and as a reply gives them on its lines."""
        keys = self._numbering.keys_in(races)
        stored, is_given = self._values["votes"][list(keys)].tolist(), np.isin(lines, list(keys))
        before = {key: count for key, count in zip(keys.values(), stored, strict=True) if count != _NEVER_STORED}
        return before, dict(zip(map(keys.__getitem__, lines[is_given].tolist()), votes[is_given].tolist(), strict=True))

    def keys_in(self, races: Collection[str]) -> dict[int, Key]:
        return self._numbering.keys_in(races)

    def forget(self, lines: list[int]) -> None:
        self._values["votes"][lines], self._newest_stamp[lines] = _NEVER_STORED, np.nan

    def is_changed(self, lines: Ints, counts: Counts) -> Bools:
        """A new stamp alone is no change, unless it vouches for a count that looked like an old copy."""
        changed: Bools = self._behind[lines] & (counts.stamp > self._newest_stamp[lines])
        for name, column in self._values.items():
            before, after = column[lines], getattr(counts, name)
            differs = before != after
            changed |= differs & ~(np.isnan(before) & np.isnan(after)) if column.dtype.kind == "f" else differs
        return changed

    def remember(self, change: Change) -> None:
        lines, counts = change.lines, change.counts
        self._numbering.add(counts, lines)
        self._make_room()
        for name, column in self._values.items():
            column[lines] = getattr(counts, name)
        newest = self._newest_stamp[lines]
        self._behind[lines] = ~np.isnan(newest) & ~(counts.stamp > newest)
        self._newest_stamp[lines] = np.fmax(newest, counts.stamp)

    def _make_room(self) -> None:
        if len(self._numbering) <= len(self._behind):
            return
        more = len(self._numbering) * 5 // 4 - len(self._behind)
        self._values = {name: np.append(self._values[name], blank) for name, blank in _blank_values(more).items()}
        self._newest_stamp = np.append(self._newest_stamp, np.full(more, np.nan))
        self._behind = np.append(self._behind, np.zeros(more, bool))


def _blank_values(size: int) -> dict[str, NDArray[Any]]:
    blank = Counts.of(votes=np.full(size, _NEVER_STORED))
    return {name: getattr(blank, name).copy() for name in VALUES if name != "stamp"}
