"""The votes that stand in one section's cells."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecaster.election.arrays import Bools, Floats, row_sums
from forecaster.screening.cells import further
from forecaster.screening.layout import Layout
from forecaster.screening.ledger import Ledger
from forecaster.screening.swaps import swapped_cells


@dataclass(frozen=True, slots=True, eq=False)
class Votes:
    present: Floats  # (cells, candidates)
    counted: Floats  # (cells,)
    arrival: Floats  # (cells,): the race's counted votes when the cell's came in
    doubted: Bools  # (cells,): counted, but not to be learnt from

    @classmethod
    def of(cls, ledger: Ledger, layout: Layout) -> Self:
        cells, rows, race = ledger.cells, layout.cell_row, layout.cell_race
        columns, on_ballot = layout.columns.take(race, axis=0), layout.on_ballot.take(race, axis=0)
        used = layout.columns.max() + 1  # the ledger is as wide as the night's longest ballot
        own, below, less = cells.votes[rows, :used], cells.parts[rows, :used], cells.parts[layout.cell_less, :used]
        votes = (further(further(own, below), less) - less)[np.arange(len(rows))[:, None], columns] * (on_ballot * 1.0)
        counted = row_sums(votes)

        doubted = swapped_cells(layout, votes, counted)
        if doubted.any():
            doubted &= ~np.isin(rows, ledger.vouched_for())
        if flagged := [row for row, doubt in ledger.doubts.items() if not doubt.fault.held]:
            doubted |= np.isin(rows, flagged)

        return cls(votes, counted, cells.arrival[rows], doubted)

    def without_doubted(self) -> Self:
        kept = ~self.doubted
        return type(self)(self.present * kept[:, None], self.counted * kept, self.arrival, kept & False)
