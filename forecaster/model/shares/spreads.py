"""The variances of the regression of shares, per unit of p (1 - p)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design


@dataclass(frozen=True, slots=True, eq=False)
class Spreads:
    shift: Floats  # (races,): of a cell's own shift between counted and uncounted votes
    unit: Floats  # (races,)
    mode: Floats  # (races,): of a mode within its unit
    areas: Sequence[Floats]  # (races,) a level
    slopes: Floats | float = 1.0  # (races, features): multiples of the coefficients' prior variances
    stray: Floats | float = 0.0  # (cells,): added for a freak count

    @classmethod
    def default(cls, design: Design, orderly: Floats, constants: Constants) -> Self:
        shift = constants.shift * constants.shift_with_modes**design.has_modes * constants.orderly_shift**orderly
        unit = constants.unit**2 + (constants.unit_unmatched * design.unexplained(constants)) ** 2
        mode = np.full(len(unit), constants.mode_cell_share**2)
        return cls(shift**2, unit, mode, [constants.area**2 * unit] * len(design.areas))
