"""The votes that stand in one section's cells, and those that stood before them."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints, row_sums
from forecaster.screening.cells import BLANK, SNAPSHOTS, Cells, further
from forecaster.screening.layout import Layout
from forecaster.screening.ledger import Ledger
from forecaster.screening.runs import Runs
from forecaster.screening.swaps import swapped_cells


class Series(NamedTuple):
    """A row a count: cell by cell, the present one and then the earlier ones, newest first."""

    cells: Runs
    votes: Floats  # (counts, candidates)
    counted: Floats
    precincts: Floats  # how many were reporting at each earlier count; NaN for the present ones


@dataclass(frozen=True, slots=True, eq=False)
class Votes:
    present: Floats  # (cells, candidates)
    counted: Floats  # (cells,)
    series: Series  # doubted cells have no earlier counts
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
        return cls(votes, counted, _series(cells, layout, votes, kept), cells.arrival[rows], doubted)

    def without_doubted(self) -> Self:
        kept, series = ~self.doubted, self.series
        in_series = kept[series.cells.of_row]
        series = series._replace(votes=series.votes * in_series[:, None], counted=series.counted * in_series)
        return type(self)(self.present * kept[:, None], self.counted * kept, series, self.arrival, kept & False)


def _series(cells: Cells, layout: Layout, present: Floats, kept: Ints) -> Series:
    """`kept` is how many of its snapshots each cell uses."""
    by_cell = Runs(np.arange(len(kept)).repeat(kept + 1))
    cell, race = by_cell.of_row, layout.cell_race[by_cell.of_row]
    # A present count reads the slot before its cell's first, and is then put right.
    slot = layout.cell_row[cell] * SNAPSHOTS + np.arange(len(cell)) - by_cell.starts[cell] - 1
    places = slot[:, None] * cells.snapshots.shape[2] + layout.columns.take(race, axis=0)
    votes = np.multiply(cells.snapshots.take(places), layout.on_ballot.take(race, axis=0), dtype=float)
    precincts = cells.snapshot_precincts.take(slot).astype(float)
    votes[by_cell.starts], precincts[by_cell.starts] = present, np.nan
    return Series(by_cell, votes, row_sums(votes), precincts)
