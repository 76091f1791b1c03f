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
    cells, later, by_cell = len(counts.shares), counts.later, counts.earlier_cells
    race = design.layout.cell_race[counts.cell]
    variance = shift[race] * counts.shifting + counts.sampling
    summary, noise = counts.rows[:cells].copy(), variance[:cells].copy()
    from_shift = 1 - counts.sampling[:cells] / noise
    evidence = np.zeros((len(shift), summary.shape[1], summary.shape[1]))
    if len(later):
        covariance = shift[race[cells:]] * counts.with_later + counts.sampling[later]
        follows = covariance / variance[later]
        variance_left = np.maximum(variance[cells:] - follows * covariance, 0) + _ROUNDING**2
        root = variance_left**-0.5
        # Each row is scaled to unit variance, and `loading` is how the cell's final shares enter it.
        surprise = (counts.rows[cells:] - follows[:, None] * counts.rows.take(later, axis=0)) * root[:, None]
        loading = (1 - follows) * root
        owners = later[by_cell.starts]
        present, present_precision = summary.take(owners, axis=0), 1 / noise[owners]
        joined = 1 / (present_precision + by_cell.sum(loading**2))
        pull = by_cell.sum(loading[:, None] * surprise) + present_precision[:, None] * present
        summary[owners] = final = pull * joined[:, None]
        noise[owners] = joined

        surprise -= loading[:, None] * final.take(by_cell.of_row, axis=0)
        present = (present - final) * np.sqrt(present_precision)[:, None]
        rest = counts.earlier_races.cross(surprise, surprise) + counts.owner_races.cross(present, present)
        evidence[race[owners[counts.owner_races.starts]]] = rest
    return Trends(counts.shares + summary[:, SHIFTS:], summary[:, :SHIFTS], noise, from_shift, evidence)
