"""The screened count at one moment: all that the model sees of the feeds."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.decision import Decision
from forecaster.model.arrays.layout import Layout
from forecaster.model.arrays.runs import Runs
from forecaster.model.arrays.sections import Sections


@dataclass(frozen=True, slots=True, eq=False)
class Signs:
    """Of cells, units or races. NaN where the feed says nothing."""

    expected: Floats
    opening_expected: Floats  # before any votes
    precincts_reporting: Floats
    precincts: Floats
    status: Floats  # its place in STATUSES
    changed_at: Floats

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


@dataclass(frozen=True, slots=True, eq=False)
class Votes:
    present: Floats  # (cells, candidates)
    counted: Floats  # (cells,)
    arrival: Floats  # (cells,): the race's counted votes when the cell's came in
    doubted: Bools  # (cells,): counted, but not to be learnt from

    def without_doubted(self) -> Self:
        kept = ~self.doubted
        return type(self)(self.present * kept[:, None], self.counted * kept, self.arrival, kept & False)


class Series(NamedTuple):
    """Of one section. A row a count: cell by cell, the present one and then the earlier ones, newest first."""

    cells: Runs
    votes: Floats  # (counts, candidates)
    counted: Floats
    precincts: Floats  # how many were reporting at each earlier count; NaN for the present ones

    def without(self, cells: Bools) -> Self:
        kept = ~cells[self.cells.of_row]
        return self._replace(votes=self.votes * kept[:, None], counted=self.counted * kept)


class Said(NamedTuple):
    """Officials' figures for units or races, in votes. NaN where there is none."""

    final: Floats  # counted and left together
    left: Floats  # as first said


@dataclass(frozen=True, slots=True, eq=False)
class Stated:
    """The statements that the count has not overtaken."""

    units: Said
    races: Said
    status: Floats  # (races,): a place in STATUSES, or NaN
    is_open: Floats  # (races,): 1 where ballots are said to be left, whatever the feed says
    overtaken: list[Decision]


@dataclass(frozen=True, eq=False)
class Tally:
    sections: Sections
    votes: list[Votes]  # by section
    series: list[Series]  # by section; only a fit needs them
    time: float  # of the night's last new count, or of the last whole hour if that is later
    cell_signs: Signs
    unit_signs: Signs  # from all-modes rows
    race_signs: Signs  # from race-wide rows
    hours_counting: Floats  # (races,): since the polls closed, or else since the first votes
    hours_with_votes: Floats  # (races,): since the first votes; infinite where those were of an old count
    night_ends: Floats  # (races,): when election night does, and the canvass begins
    first_night: Floats  # (races,): the votes counted by then; NaN until a later count
    stated: Stated

    @property
    def layout(self) -> Layout:
        return self.sections.night

    @cached_property
    def counted(self) -> Floats:
        """(cells,)"""
        return self.sections.of_cells([votes.counted for votes in self.votes])

    @cached_property
    def doubted(self) -> Bools:
        """(cells,)"""
        return self.sections.of_cells([votes.doubted for votes in self.votes])

    @cached_property
    def race_votes(self) -> Floats:
        """(races, candidates)"""
        pairs = zip(self.sections.each, self.votes, strict=True)
        return self.sections.of_races([section.layout.cell_races.sum(votes.present) for section, votes in pairs])

    def votes_of(self, race: int) -> Floats:
        """(its cells, its candidates)"""
        return self.sections.of_one_race([votes.present for votes in self.votes], race)

    @cached_property
    def status(self) -> Ints:
        """(races,): the place in STATUSES that the feed has given the whole race, or else every part of it."""
        layout = self.layout
        status = np.fmax(self.cell_signs.status, self.unit_signs.status[layout.cell_unit])
        status = np.where(layout.cell_unplaced, np.inf, np.fmax(status, 0))
        status = np.minimum.reduceat(status, layout.cell_races.starts)
        status = np.where(layout.may_grow | (self.stated.is_open > 0), 0, status)
        return np.asarray(np.fmax(status, self.race_signs.status), np.int64)

    def without_doubted(self) -> Self:
        """The count with doubted cells taken as not yet reported."""
        return replace(
            self,
            votes=[votes.without_doubted() for votes in self.votes],
            series=[own.without(votes.doubted) for own, votes in zip(self.series, self.votes, strict=True)],
            cell_signs=self.cell_signs.unreported(self.doubted),
            unit_signs=self.unit_signs.unreported(self.layout.cell_units.sum(self.doubted) > 0),
            race_signs=self.race_signs.unreported(self.layout.cell_races.sum(self.doubted) > 0),
        )
