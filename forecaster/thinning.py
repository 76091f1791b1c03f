"""Fewer points for a long line, with its shape kept."""

import numpy as np

from forecaster.election.arrays import Floats, Ints


def telling_rows(points: Floats, most: int) -> Ints:
    """The ends, and the two points around each of some even distances along the line, so that jumps and peaks survive.

    `points` has a row a point, and a column for each of its coordinates.
    """
    travelled = np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
    after = np.searchsorted(travelled, np.linspace(0, travelled[-1], most // 2))
    return np.unique(np.concatenate([after, np.maximum(after - 1, 0), [len(points) - 1]]))
