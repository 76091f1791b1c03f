"""Rows that are sorted into segments, such as a race's cells, and the sums and products within each."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from propcache import cached_property
from scipy.sparse import csr_array

from forecaster.election.arrays import Floats, Ints

_FEW_FIGURES, _FEW_COLUMNS = 4000, 4  # past both, a sparse product sums several times faster than `reduceat`
_SHORT, _SEVERAL = 16, 4  # so many segments of so few rows are quicker multiplied as one stack


class Segments:
    def __init__(self, keys: Ints) -> None:
        """Neighbouring rows with the same key are one segment."""
        opens = np.ones(len(keys) + 1, bool)
        opens[1:-1] = keys[1:] != keys[:-1]
        self.edges = opens.nonzero()[0]
        self.starts = self.edges[:-1]

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def of_row(self) -> Ints:
        return np.arange(len(self)).repeat(self.lengths)

    @cached_property
    def lengths(self) -> Ints:
        return self.edges[1:] - self.starts

    def rows_of(self, segment: int) -> slice:
        return slice(self.edges[segment], self.edges[segment + 1])

    def sum(self, values: NDArray[Any]) -> NDArray[Any]:
        """The sum of each segment's rows. Where every segment is one row, this is `values` itself."""
        if len(values) == len(self.starts) and values.dtype != bool:
            return values
        if values.size > _FEW_FIGURES and values.ndim == 2 and values.shape[1] > _FEW_COLUMNS:
            return np.asarray(self._members @ values)
        return np.add.reduceat(values, self.starts)

    def cross(self, left: Floats, right: Floats) -> Floats:
        """leftᵀ right over each segment's rows."""
        if len(self.starts) == 1:
            return np.asarray(left.T @ right)[None]
        out = np.empty((len(self), left.shape[1], right.shape[1]))
        for segments, rows in self._alike:
            out[segments] = left[rows].mT @ right[rows]
        return out

    def times(self, values: Floats, matrices: Floats) -> Floats:
        """Each row times its segment's matrix."""
        if len(self.starts) == 1:
            return np.asarray(values @ matrices[0])
        out = np.empty((len(values), matrices.shape[2]))
        for segments, rows in self._alike:
            if isinstance(rows, slice):
                np.matmul(values[rows], matrices[segments], out=out[rows])
            else:
                out[rows] = values[rows] @ matrices[segments]
        return out

    @cached_property
    def _members(self) -> csr_array:
        rows = self.edges[-1]
        return csr_array((np.ones(rows), np.arange(rows), self.edges), shape=(len(self), rows))

    @cached_property
    def _alike(self) -> list[tuple[int | Ints, slice | Ints]]:
        """Each segment with its rows. Short segments of one length, often hundreds, come as one stack."""
        edges, by_length = self.edges.tolist(), dict[int, list[int]]()
        for segment, length in enumerate(self.lengths.tolist()):
            by_length.setdefault(length, []).append(segment)
        alike: list[tuple[int | Ints, slice | Ints]] = []
        for length, segments in by_length.items():
            if length <= _SHORT and len(segments) >= _SEVERAL:
                alike.append((stack := np.array(segments), self.starts[stack, None] + np.arange(length)))
            else:
                alike += [(segment, slice(edges[segment], edges[segment + 1])) for segment in segments]
        return alike
