"""Names for the array types, and two helpers that several layers use on them."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Texts: TypeAlias = NDArray[np.object_]  # of str


def row_sums(table: Floats) -> Floats:
    """The sum of each row. Over a few columns this is four times as fast as `sum`."""
    return np.asarray(np.einsum("rc->r", table))


def telling_rows(points: Floats, most: int) -> Ints:
    """The rows to keep of a long line: its ends, and the pair around each of some even distances, so peaks survive.

    `points` has a row a point, and a column for each of its coordinates.
    """
    travelled = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    after = np.searchsorted(travelled, np.linspace(0, travelled[-1], most // 2))
    return np.unique(np.concatenate([after, np.maximum(after - 1, 0), [len(points) - 1]]))
