"""The votes that stand in one section's cells, and those that stood before them."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints, row_sums
from forecaster.screening.cells import BLANK, SNAPSHOTS, further
from forecaster.screening.layout import Layout
from forecaster.screening.ledger import Ledger
from forecaster.screening.swaps import swapped_cells


class Earlier(NamedTuple):
    """A row a count: by cell, and newest first. Doubted cells have none."""

    cell: Ints
    is_newest: Bools
    votes: Floats  # (counts, candidates)
    counted: Floats
    precincts: Floats  # how many were reporting


@dataclass(frozen=True, slots=True, eq=False)
class Votes:
    present: Floats  # (cells, candidates)
    counted: Floats  # (cells,)
    earlier: Earlier
    arrival: Floats  # (cells,): the race's counted votes when the cell's came in
    doubted: Bools  # (cells,): counted, but not to be learnt from

    @classmethod
    def of(cls, ledger: Ledger, layout: Layout) -> Self:
        cells, rows, race = ledger.cells, layout.cell_row, layout.cell_race
        columns, on_ballot = layout.columns.take(race, axis=0), layout.on_ballot.take(race, axis=0)
        used = layout.columns.max() + 1  # the ledger is as wide as the night's longest ballot
        own, below, less = cells.votes[rows, :used], cells.parts[rows, :used], cells.parts[layout.cell_less, :used]
        votes = np.take_along_axis(further(further(own, below), less) - less, columns, axis=1) * (on_ballot * 1.0)
        counted = row_sums(votes)

        doubted = swapped_cells(layout, votes, counted)
        if doubted.any():
            doubted &= ~np.isin(rows, ledger.vouched_for())
        if flagged := [row for row, doubt in ledger.doubts.items() if not doubt.fault.held]:
            doubted |= np.isin(rows, flagged)

        kept = cells.snapshots_kept[np.where(layout.cell_unplaced | doubted, BLANK, rows)]
        cell, slot = np.nonzero(np.arange(SNAPSHOTS) < kept[:, None])
        row = rows[cell]
        before = cells.snapshots[row[:, None], slot[:, None], columns.take(cell, axis=0)].astype(float)
        before *= on_ballot.take(cell, axis=0)
        earlier = Earlier(cell, slot == 0, before, row_sums(before), cells.snapshot_precincts[row, slot])
        return cls(votes, counted, earlier, cells.arrival[rows], doubted)

    def without_doubted(self) -> Self:
        kept = ~self.doubted
        return replace(self, present=self.present * kept[:, None], counted=self.counted * kept, doubted=kept & False)
