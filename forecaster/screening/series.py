"""Each cell's present count with the few earlier ones that the ledger keeps."""

from typing import NamedTuple, Self

import numpy as np

from forecaster.election.arrays import Bools, Floats, row_sums
from forecaster.screening.cells import BLANK, SNAPSHOTS, Cells
from forecaster.screening.layout import Layout
from forecaster.screening.runs import Runs
from forecaster.screening.votes import Votes


class Series(NamedTuple):
    """Of one section. A row a count: cell by cell, the present one and then the earlier ones, newest first."""

    cells: Runs
    votes: Floats  # (counts, candidates)
    counted: Floats
    precincts: Floats  # how many were reporting at each earlier count; NaN for the present ones

    @classmethod
    def of(cls, cells: Cells, layout: Layout, present: Votes) -> Self:
        """Doubted cells have no earlier counts."""
        kept = cells.snapshots_kept[np.where(layout.cell_unplaced | present.doubted, BLANK, layout.cell_row)]
        by_cell = Runs(np.arange(len(kept)).repeat(kept + 1))
        cell, race = by_cell.of_row, layout.cell_race[by_cell.of_row]
        # A present count reads the slot before its cell's first, and is then put right.
        slot = layout.cell_row[cell] * SNAPSHOTS + np.arange(len(cell)) - by_cell.starts[cell] - 1
        places = slot[:, None] * cells.snapshots.shape[2] + layout.columns.take(race, axis=0)
        votes = np.multiply(cells.snapshots.take(places), layout.on_ballot.take(race, axis=0), dtype=float)
        precincts = cells.snapshot_precincts.take(slot).astype(float)
        votes[by_cell.starts], precincts[by_cell.starts] = present.present, np.nan
        return cls(by_cell, votes, row_sums(votes), precincts)

    def without(self, cells: Bools) -> Self:
        kept = ~cells[self.cells.of_row]
        return self._replace(votes=self.votes * kept[:, None], counted=self.counted * kept)
