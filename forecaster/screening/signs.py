"""What a feed says of how far a count has got."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.screening.cells import Cells


@dataclass(frozen=True, slots=True, eq=False)
class Signs:
    """Of cells, units or races. NaN where the feed says nothing."""

    expected: Floats
    opening_expected: Floats  # before any votes
    precincts_reporting: Floats
    precincts: Floats
    status: Floats  # its place in STATUSES
    changed_at: Floats

    @classmethod
    def of(cls, cells: Cells, rows: Ints) -> Self:
        expected, reporting, precincts, status = cells.progress.take(rows, axis=0).T.copy()
        precincts = np.where((precincts > 0) & (reporting >= 0), precincts, np.nan)
        return cls(expected, cells.opening_expected[rows], reporting, precincts, status, cells.changed_at[rows])

    @property
    def complete(self) -> Bools:
        return self.status > 0

    @property
    def silent(self) -> Bools:
        return ~((self.expected > 0) | (self.precincts_reporting > 0) | self.complete)

    def __getitem__(self, rows: Ints | slice) -> Self:
        return type(self)(*[getattr(self, name)[rows] for name in self.__match_args__])

    def unreported(self, where: Bools) -> Self:
        """As if those had not begun to count."""
        begun = ("precincts_reporting", "precincts", "status", "changed_at")
        return replace(self, **{name: np.where(where, np.nan, getattr(self, name)) for name in begun})
