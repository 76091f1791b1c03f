"""Numbers one feed's lines, each a race, unit, mode and candidate."""

from collections.abc import Collection

import numpy as np

from forecaster.election.arrays import Bools, Ints
from forecaster.election.report import Counts
from forecaster.store.counts import KEYS

Key = tuple[str, ...]  # in the order of KEYS

_CODE = np.dtype(">u4")  # big-endian, so that a feed's own order is nearly sorted
_PACKED = np.dtype((bytes, len(KEYS) * _CODE.itemsize))


class _Codes(dict[str, int]):
    def __missing__(self, text: str) -> int:
        self[text] = code = len(self)
        return code


class Numbering:
    """A line is kept as its texts' codes side by side: a sixth of a tuple's size, and searched a column at a time."""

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
        """By line."""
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
