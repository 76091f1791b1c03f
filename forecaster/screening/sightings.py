"""Remembers the counts that have stood lately, to know an old copy when it comes back."""

from collections import defaultdict

import numpy as np

from forecaster.election.arrays import Ints
from forecaster.screening import limits
from forecaster.screening.cells import Cells, grouped

_MIXER = np.uint64(0x9E3779B97F4A7C15)  # any odd number with no pattern in its bits
_BYTES = 8  # in a fingerprint


class Sightings:
    """Each race keeps its latest fingerprints, in proportion to its cells, so memory is flat through the night."""

    def __init__(self) -> None:
        self._prints: defaultdict[int, bytearray] = defaultdict(bytearray)  # by the race's root

    def add(self, cells: Cells, rows: Ints) -> None:
        """The counts that now stand in these rows."""
        prints = _fingerprints(cells.tag[rows], cells.votes[rows])
        by_print = prints.argsort()  # so that the order of the rows cannot decide which are dropped first
        order, starts, roots = grouped(cells.root[rows[by_print]])
        packed, edges = prints[by_print[order]].tobytes(), [*(starts * _BYTES).tolist(), None]
        room = _BYTES * (limits.COUNTS_RECALLED + limits.COUNTS_RECALLED_A_CELL * cells.tag[roots])
        for root, start, end, most in zip(roots.tolist(), edges, edges[1:], room.tolist(), strict=False):
            kept = self._prints[root]
            kept += packed[start:end]
            del kept[:-most]

    def has_stood(self, cells: Cells, row: int) -> bool:
        """Whether the feed's latest count in this row did."""
        return _fingerprints(cells.tag[[row]], cells.reported[[row]]).tobytes() in self._prints[cells.root[row]]

    def forget(self, root: int) -> None:
        self._prints.pop(root, None)


def _fingerprints(tags: Ints, votes: Ints) -> Ints:
    """A polynomial that wraps at 64 bits. Zeros add nothing, so a candidate who joins later changes no print."""
    powers = np.full(votes.shape[1] + 1, _MIXER).cumprod().view(np.int64)
    return np.asarray(tags * powers[0] + votes @ powers[1:])
