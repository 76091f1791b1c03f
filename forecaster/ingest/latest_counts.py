"""One feed's latest stored figures on each of its numbered lines, to tell what a reply changes."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.report import Counts
from forecaster.store.counts import KEYS, VALUES, Change

Key = tuple[str, ...]  # in the order of KEYS

_CODE = np.dtype(">u4")  # big-endian, so that a feed's own order is nearly sorted
_PACKED = np.dtype((bytes, len(KEYS) * _CODE.itemsize))
_NEVER_STORED = -1  # votes


class _Codes(dict[str, int]):
    def __missing__(self, text: str) -> int:
        self[text] = code = len(self)
        return code


class Numbering:
    """Numbers a feed's lines. Each is kept as its texts' codes side by side, a sixth of a tuple's size."""

    def __init__(self) -> None:
        self._codes = _Codes()
        self._sorted = np.array([b"\xff" * _PACKED.itemsize], _PACKED)  # so that every search lands on an entry
        self._line_at: Ints = np.array([-1])
        self._last: tuple[int, Ints] | None = None  # the hash of the last reply's keys, and its lines

    def __len__(self) -> int:
        return len(self._sorted) - 1

    def lines(self, counts: Counts) -> Ints:
        """Each row's number. Rows not seen before get the next ones, race by race, which is how they are stored."""
        # A whole file nearly always lists the same rows in the same order as the last.
        listing = hash(tuple(hash(tuple(getattr(counts, name).tolist())) for name in KEYS))
        if self._last is None or self._last[0] != listing:
            self._last = listing, self._look_up(counts)
        return self._last[1]

    def _look_up(self, counts: Counts) -> Ints:
        packed = self._packed(counts)
        at = self._sorted.searchsorted(packed)
        lines, new = self._line_at[at], (self._sorted[at] != packed).nonzero()[0]
        new = new[counts.race[new].argsort(kind="stable")]
        lines[new] = len(self) + np.arange(len(new))
        self._insert(packed[new], lines[new])
        return lines

    def add(self, counts: Counts, lines: Ints) -> None:
        """Takes up the numbers that rows were stored under."""
        if (is_new := lines >= len(self)).any():
            self._insert(self._packed(counts[is_new]), lines[is_new])

    def keys_in(self, races: Collection[str]) -> dict[int, Key]:
        """The keys of these races' lines, by line."""
        codes = self._sorted.view(_CODE).reshape(-1, len(KEYS))
        own = np.isin(codes[:, KEYS.index("race")], [self._codes[race] for race in races])
        return self._keys(own)

    def keys_of(self, lines: Ints) -> dict[int, Key]:
        return self._keys(np.isin(self._line_at, lines)) if len(lines) else {}

    def _keys(self, own: Bools) -> dict[int, Key]:
        keys = np.array(list(self._codes), object)[self._sorted.view(_CODE).reshape(-1, len(KEYS))[own]]
        return dict(zip(self._line_at[own].tolist(), map(tuple, keys.tolist()), strict=True))

    def _packed(self, counts: Counts) -> np.ndarray:
        codes = np.empty((len(counts), len(KEYS)), _CODE)
        for column, name in enumerate(KEYS):
            codes[:, column] = np.fromiter(map(self._codes.__getitem__, getattr(counts, name).tolist()), np.int64)
        return codes.view(_PACKED)[:, 0]

    def _insert(self, packed: np.ndarray, lines: Ints) -> None:
        if len(order := packed.argsort()):
            at = self._sorted.searchsorted(packed[order])
            self._sorted = np.insert(self._sorted, at, packed[order])
            self._line_at = np.insert(self._line_at, at, lines[order])


class LatestCounts:
    """One feed's latest figures. They follow from the stored changes alone, so a restart finds the same."""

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
        """The stored votes of these lines; negative where there are none."""
        return np.asarray(self._values["votes"][lines])

    def keep_order(self, lines: Ints) -> None:
        self._listing = np.full(len(self._behind), -1)
        self._listing[lines] = np.arange(len(lines))

    def positions(self, lines: Ints) -> Ints:
        """The lines' order in the file, within a race. After a restart, the order of their first coming stands in."""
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
        """Which rows have changed. A new stamp alone is no change, unless it vouches for a seeming old copy."""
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
