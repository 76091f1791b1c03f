"""The screened count at one moment: all that the model sees of the feeds."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from propcache import cached_property

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.decision import Decision
from forecaster.model.arrays.cell_index import Blocks, CellIndex
from forecaster.model.arrays.segments import Segments


@dataclass(frozen=True, slots=True, eq=False)
class Progress:
    """A feed's signs of how far the count of some cells, units or races has got. NaN where it says nothing."""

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
        """The same, as if those chosen had not begun to count."""
        begun = ("precincts_reporting", "precincts", "status", "changed_at")
        return replace(self, **{name: np.where(where, np.nan, getattr(self, name)) for name in begun})


@dataclass(frozen=True, slots=True, eq=False)
class CellVotes:
    present: Floats  # (cells, candidates)
    counted: Floats  # (cells,)
    arrival: Floats  # (cells,): the race's counted votes when the cell's came in
    doubted: Bools  # (cells,): counted, but not to be learnt from

    def without_doubted(self) -> Self:
        kept = ~self.doubted
        return type(self)(self.present * kept[:, None], self.counted * kept, self.arrival, kept & False)


class Series(NamedTuple):
    """One block's counts over time, a row a count: for each cell the present one, then earlier ones, newest first."""

    cells: Segments
    votes: Floats  # (counts, candidates)
    counted: Floats
    precincts: Floats  # how many were reporting at each earlier count; NaN for the present ones

    def without(self, cells: Bools) -> Self:
        kept = ~cells[self.cells.of_row]
        return self._replace(votes=self.votes * kept[:, None], counted=self.counted * kept)


class BallotsLeft(NamedTuple):
    """Officials' figures for units or races, in votes. NaN where there is none."""

    final: Floats  # counted and left together
    left: Floats  # as first said


@dataclass(frozen=True, slots=True, eq=False)
class OfficialEstimates:
    """The statements that the count has not overtaken."""

    units: BallotsLeft
    races: BallotsLeft
    status: Floats  # (races,): a place in STATUSES, or NaN
    is_open: Floats  # (races,): 1 where ballots are said to be left, whatever the feed says
    overtaken: list[Decision]


@dataclass(frozen=True, eq=False)
class Tally:
    """The count of every race at one moment."""

    blocks: Blocks
    votes: list[CellVotes]  # by block
    series: list[Series]  # by block; only a fit needs them
    time: float  # of the night's last new count, or of the last whole hour if that is later
    cell_progress: Progress
    unit_progress: Progress  # from all-modes rows
    race_progress: Progress  # from race-wide rows
    hours_counting: Floats  # (races,): since the polls closed, or else since the first votes
    hours_with_votes: Floats  # (races,): since the first votes; infinite where those were of an old count
    night_ends: Floats  # (races,): when election night does, and the canvass begins
    first_night: Floats  # (races,): the votes counted by then; NaN until a later count
    officials: OfficialEstimates

    @property
    def index(self) -> CellIndex:
        return self.blocks.night

    @cached_property
    def counted(self) -> Floats:
        """(cells,)"""
        return self.blocks.of_cells([votes.counted for votes in self.votes])

    @cached_property
    def doubted(self) -> Bools:
        """(cells,)"""
        return self.blocks.of_cells([votes.doubted for votes in self.votes])

    @cached_property
    def race_votes(self) -> Floats:
        """(races, candidates)"""
        pairs = zip(self.blocks.each, self.votes, strict=True)
        return self.blocks.of_races([block.cell_index.cell_races.sum(votes.present) for block, votes in pairs])

    def votes_of(self, race: int) -> Floats:
        """(its cells, its candidates)"""
        return self.blocks.of_one_race([votes.present for votes in self.votes], race)

    @cached_property
    def status(self) -> Ints:
        """(races,): the place in STATUSES that the feed has given the whole race, or else every part of it."""
        index = self.index
        status = np.fmax(self.cell_progress.status, self.unit_progress.status[index.cell_unit])
        status = np.where(index.cell_unplaced, np.inf, np.fmax(status, 0))
        status = np.minimum.reduceat(status, index.cell_races.starts)
        status = np.where(index.may_grow | (self.officials.is_open > 0), 0, status)
        return np.asarray(np.fmax(status, self.race_progress.status), np.int64)

    @property
    def precincts(self) -> Ints:
        """(races, 2): those reporting and all, as the feed gives them for the race or for most of its places."""
        index, levels = self.index, (self.cell_progress, self.unit_progress, self.race_progress)
        cells, units, races = (np.column_stack([own.precincts_reporting, own.precincts]) for own in levels)
        units = np.where(np.isnan(units[:, 1:]), np.fmax.reduceat(cells, index.cell_units.starts), units)
        is_given, race = np.isfinite(units[:, 1]), index.cell_race[index.cell_units.starts]
        told = np.bincount(race, index.cell_units.sum(self.counted) * is_given)
        of_units = Segments(race).sum(np.where(is_given[:, None], units, 0))
        of_units = of_units * (2 * told >= index.cell_races.sum(self.counted))[:, None]
        return np.where(np.isnan(races[:, 1:]), of_units, races).astype(np.int64)

    def without_doubted(self) -> Self:
        """The count with doubted cells taken as not yet reported."""
        return replace(
            self,
            votes=[votes.without_doubted() for votes in self.votes],
            series=[own.without(votes.doubted) for own, votes in zip(self.series, self.votes, strict=True)],
            cell_progress=self.cell_progress.unreported(self.doubted),
            unit_progress=self.unit_progress.unreported(self.index.cell_units.sum(self.doubted) > 0),
            race_progress=self.race_progress.unreported(self.index.cell_races.sum(self.doubted) > 0),
        )
