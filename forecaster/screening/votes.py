"""The votes that stand in one section's cells."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecaster.election.arrays import Bools, Floats, row_sums
from forecaster.screening.cells import further
from forecaster.screening.layout import Layout
from forecaster.screening.ledger import Ledger
from forecaster.screening.shapes import odd_figures
from forecaster.screening.swaps import swapped_cells
from forecaster.screening.verdicts import Doubt, Fault


@dataclass(frozen=True, slots=True, eq=False)
class Votes:
    present: Floats  # (cells, candidates)
    counted: Floats  # (cells,)
    arrival: Floats  # (cells,): the race's counted votes when the cell's came in
    doubted: Bools  # (cells,): counted, but not to be learnt from
    odd: dict[int, Doubt]  # by row of the ledger: the doubts that only a look at the whole race raises

    @classmethod
    def of(cls, ledger: Ledger, layout: Layout) -> Self:
        cells, rows, race = ledger.cells, layout.cell_row, layout.cell_race
        columns, on_ballot = layout.columns.take(race, axis=0), layout.on_ballot.take(race, axis=0)
        used = layout.columns.max() + 1  # the ledger is as wide as the night's longest ballot
        own, below, less = cells.votes[rows, :used], cells.parts[rows, :used], cells.parts[layout.cell_less, :used]
        votes = (further(further(own, below), less) - less)[np.arange(len(rows))[:, None], columns] * (on_ballot * 1.0)
        counted = row_sums(votes)

        odd = _odd_cells(ledger, layout, votes, counted)
        flagged = [*odd, *(row for row, doubt in ledger.doubts.items() if doubt.fault.misleads or doubt.mixed)]
        doubted = np.isin(rows, flagged) if flagged else np.zeros(len(rows), bool)
        return cls(votes, counted, cells.arrival[rows], doubted, odd)

    def without_doubted(self) -> Self:
        kept = ~self.doubted
        return type(self)(self.present * kept[:, None], self.counted * kept, self.arrival, kept & False, {})


def _odd_cells(ledger: Ledger, layout: Layout, votes: Floats, counted: Floats) -> dict[int, Doubt]:
    cells, rows = ledger.cells, layout.cell_row
    odd = {
        row: Doubt(Fault.SWAP, cells.changed_at[row], before=tuple(cells.replaced[row].tolist()))
        for row in rows[swapped_cells(layout, votes, counted)].tolist()
    }
    for cell, (fault, place) in odd_figures(cells, layout, votes, counted).items():
        row, column = int(rows[cell]), int(layout.columns[layout.cell_race[cell], place])
        before = tuple(cells.replaced[row].tolist())
        odd.setdefault(row, Doubt(fault, cells.changed_at[row], before=before, columns=(column,)))
    for row in ledger.vouched_for() if odd else ():
        odd.pop(row, None)
    return odd
