"""What a cell's run of counts says of its final shares, and of the shift between counted and uncounted votes.

Running totals are not independent. Each earlier count is predicted from the next one, and only its surprise is new.
"""

from dataclasses import dataclass

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.model.design.design import Design
from forecaster.model.shares.stages import SHIFTS, Stages

_ROUNDING = 0.001  # small corrections and rounded shares move running totals by about this


@dataclass(frozen=True, slots=True, eq=False)
class Trends:
    """Each cell's counts boiled down to one observation of its final shares, and the rest as evidence of the shift."""

    shares: Floats  # (cells, candidates)
    bias: Floats  # (cells, SHIFTS): how the common shift enters `shares`
    noise: Floats  # (cells,): the variance of `shares`
    from_shift: Floats  # (cells,): the part of that which is not sampling
    evidence: Floats  # (races, SHIFTS + candidates, SHIFTS + candidates): the cross-product of what is left


def read_trends(design: Design, counts: Stages, shift: Floats) -> Trends:
    """`shift` is the variance of a cell's own shift, by race."""
    cells, rows, own_shift = counts.cells, counts.rows, shift[counts.races.of_row]
    variance = own_shift * counts.shifting + counts.sampling
    covariance, follows = np.zeros((2, len(variance)))
    covariance[1:] = (own_shift[1:] * counts.with_later + counts.sampling[:-1]) * counts.is_earlier[1:]
    follows[1:] = covariance[1:] / variance[:-1]
    root = 1 / np.sqrt(np.maximum(variance - follows * covariance, 0) + _ROUNDING**2 * counts.is_earlier)

    # Each row is scaled to unit variance, and `loading` is how the cell's final shares enter it.
    surprise, loading = rows * root[:, None], (1 - follows) * root
    surprise[1:] -= rows[:-1] * (follows * root)[1:, None]
    noise = 1 / cells.sum(loading**2)
    pull = cells.sum(np.multiply(surprise, loading[:, None], order="C"))
    summary = pull * noise[:, None]
    evidence = counts.races.cross(surprise, surprise) - design.layout.cell_races.cross(summary, pull)
    from_shift = 1 - counts.sampling[cells.starts] / variance[cells.starts]
    return Trends(counts.shares + summary[:, SHIFTS:], summary[:, :SHIFTS], noise, from_shift, evidence)
