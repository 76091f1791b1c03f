"""The screened count at one moment: all that the model sees of the feeds."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.screening.cells import BLANK, SNAPSHOTS, Cells, further
from forecaster.screening.layout import Layout
from forecaster.screening.ledger import Ledger
from forecaster.screening.statements import Stated, Statement
from forecaster.screening.swaps import swapped_cells


@dataclass(frozen=True, slots=True, eq=False)
class Signs:
    """What the feed says of how far cells, units or races have got. NaN where it says nothing."""

    expected: Floats
    opening_expected: Floats  # before any votes
    precincts_reporting: Floats
    precincts: Floats
    status: Floats  # its place in STATUSES
    changed_at: Floats

    @classmethod
    def of(cls, cells: Cells, rows: Ints) -> Self:
        expected, reporting, precincts, status = cells.progress[rows].T
        precincts = np.where((precincts > 0) & (reporting >= 0), precincts, np.nan)
        opening = cells.opening_expected[rows]
        return cls(expected, opening, reporting, precincts, status, cells.changed_at[rows])

    @property
    def complete(self) -> Bools:
        return self.status > 0

    def __getitem__(self, rows: Ints) -> Self:
        return type(self)(*(getattr(self, sign.name)[rows] for sign in fields(self)))

    def blanked(self, where: Bools) -> Self:
        return type(self)(*(np.where(where, np.nan, getattr(self, sign.name)) for sign in fields(self)))


class Earlier(NamedTuple):
    """Counts that stood before the present ones, a row each: by cell, and newest first. Doubted cells have none."""

    cell: Ints
    is_newest: Bools
    votes: Floats  # (counts, candidates)
    counted: Floats
    precincts: Floats  # how many were reporting


@dataclass(frozen=True, eq=False)
class Tally:
    layout: Layout
    time: float  # of the night's last new count
    votes: Floats  # (cells, candidates)
    earlier: Earlier
    arrival: Floats  # (cells,): the race's counted votes when the cell's came in
    doubted: Bools  # (cells,): counted, but not to be learnt from
    cell_signs: Signs
    unit_signs: Signs  # from all-modes rows
    race_signs: Signs  # from race-wide rows
    hours_counting: Floats  # (races,): since the polls closed, or else since the first votes
    stated: Stated

    @classmethod
    def of(cls, ledger: Ledger, layout: Layout, started: Floats, statements: list[Statement]) -> Self:
        cells, rows = ledger.cells, layout.cell_row
        own_rows = np.where(layout.cell_unplaced, BLANK, rows)

        def in_ballot_order(votes: NDArray[np.integer], race: Ints) -> Floats:
            return (votes[np.arange(len(race))[:, None], layout.columns[race]] * layout.on_ballot[race]).astype(float)

        parts = cells.parts[layout.cell_less]
        votes = in_ballot_order(further(cells.totals(rows), parts) - parts, layout.cell_race)
        doubted = swapped_cells(layout, votes) & ~np.isin(rows, ledger.vouched_for())
        if flagged := [row for row, doubt in ledger.doubts.items() if not doubt.fault.held]:
            doubted |= np.isin(rows, flagged)
        cell, slot = np.nonzero(np.arange(SNAPSHOTS) < (cells.snapshots_kept[own_rows] * ~doubted)[:, None])
        before = in_ballot_order(cells.snapshots[own_rows[cell], slot], layout.cell_race[cell])
        precincts = cells.snapshot_precincts[own_rows[cell], slot]
        race_rows = np.array([cells.row_of.get((race.race, "", ""), BLANK) for race in layout.places])
        race_signs, stated = Signs.of(cells, race_rows), Stated.of(statements, layout, votes.sum(axis=1))
        return cls(
            layout=layout,
            time=ledger.last_change,
            votes=votes,
            earlier=Earlier(cell, slot == 0, before, np.einsum("ck->c", before), precincts),
            arrival=cells.arrival[rows],
            doubted=doubted,
            cell_signs=Signs.of(cells, own_rows),
            unit_signs=Signs.of(cells, np.where(layout.unit_unplaced, BLANK, layout.unit_row)),
            race_signs=replace(race_signs, status=np.fmax(race_signs.status, stated.status) * (stated.is_open == 0)),
            stated=stated,
            hours_counting=np.fmax(ledger.last_change - started, 0) / 3600,
        )

    @cached_property
    def counted(self) -> Floats:
        return np.asarray(np.einsum("ck->c", self.votes))

    @cached_property
    def status(self) -> Ints:
        """(races,): the place in STATUSES that the feed has given the whole race, or else every part of it."""
        layout = self.layout
        status = np.fmax(self.cell_signs.status, self.unit_signs.status[layout.cell_unit])
        status = np.minimum.reduceat(np.where(layout.cell_unplaced, np.inf, np.fmax(status, 0)), layout.first_cell[:-1])
        status = np.where(layout.may_grow | (self.stated.is_open > 0), 0, status)
        return np.asarray(np.fmax(status, self.race_signs.status), np.int64)

    def without_doubted(self) -> Self:
        """The count with doubted cells taken as not yet reported."""
        doubted, kept = self.doubted, ~self.doubted

        def unreported(signs: Signs, where: Bools) -> Signs:
            return replace(signs.blanked(where), expected=signs.expected, opening_expected=signs.opening_expected)

        return replace(
            self,
            votes=self.votes * kept[:, None],
            doubted=np.zeros_like(doubted),
            cell_signs=unreported(self.cell_signs, doubted),
            unit_signs=unreported(self.unit_signs, self.layout.by_unit(doubted) > 0),
            race_signs=unreported(self.race_signs, self.layout.by_race(doubted) > 0),
        )
