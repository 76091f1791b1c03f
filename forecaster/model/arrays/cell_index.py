"""Races' cells side by side, so that the model takes many races in one pass, and the blocks that they are cut into.

Arrays with a column a candidate are made a block at a time. So one long ballot does not widen every other race's
cells, and a large night's tables still fit the processor's cache. The cut changes no forecast.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from propcache import cached_property

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.model.arrays.reporting_units import ReportingUnits
from forecaster.model.arrays.segments import Segments

_Element = TypeVar("_Element", bound=np.generic)
USUAL_CELLS = 8000  # in a block, unless one race has more
MOST_PADDING = 6000  # blank figures; these cost as much as one more block


def joined(name: str, _: type[_Element]) -> "cached_property[NDArray[_Element]]":
    """A property that joins the array or the number of this name from each of its owner's `races`."""
    return cached_property(lambda owner: np.concatenate(list(map(attrgetter(name), owner.races)), axis=None))


@dataclass(frozen=True, eq=False)
class CellIndex:
    """The arrays of `ReportingUnits`, joined. Candidates are padded to the longest ballot."""

    races: Sequence[ReportingUnits]
    modes: list[str]  # all of the night's, the empty one first

    may_grow = joined("may_grow", np.bool_)
    unit_row = joined("unit_row", np.int64)
    unit_electorate = joined("unit_electorate", np.float64)
    unit_unplaced = joined("unit_unplaced", np.bool_)
    unit_bucket = joined("unit_bucket", np.bool_)
    unit_unforetold = joined("unit_unforetold", np.bool_)
    cell_row = joined("cell_row", np.int64)
    cell_less = joined("cell_less", np.int64)
    cell_unplaced = joined("cell_unplaced", np.bool_)
    cell_baseline = joined("cell_size", np.float64)  # its votes in the baseline, NaN where it has none

    @property
    def any_modes(self) -> bool:
        """Whether some unit tonight is split by vote mode. Otherwise cells and units are the same rows."""
        return len(self.modes) > 1

    @cached_property
    def on_ballot(self) -> Bools:
        """(races, candidates)"""
        candidates = np.array([len(race.ballot) for race in self.races])
        return np.asarray(np.arange(candidates.max()) < candidates[:, None])

    @cached_property
    def by_ballot(self) -> dict[int, Ints]:
        """The races with each number of candidates, longest ballots first."""
        sizes = self.on_ballot.sum(axis=1)
        return {size: np.flatnonzero(sizes == size) for size in sorted(set(sizes.tolist()), reverse=True)}

    @cached_property
    def columns(self) -> Ints:
        """(races, candidates)"""
        columns = np.zeros(self.on_ballot.shape, dtype=np.int64)
        columns[self.on_ballot] = np.concatenate([race.columns for race in self.races])
        return columns

    @cached_property
    def unit_races(self) -> Segments:
        return Segments(np.arange(len(self.races)).repeat([len(race.unit_id) for race in self.races]))

    @cached_property
    def cell_races(self) -> Segments:
        return Segments(np.arange(len(self.races)).repeat([len(race.cell_unit) for race in self.races]))

    @cached_property
    def cell_units(self) -> Segments:
        return Segments(
            np.concatenate([race.cell_unit for race in self.races]) + self.unit_races.starts[self.cell_race]
        )

    @property
    def unit_race(self) -> Ints:
        return self.unit_races.of_row

    @property
    def cell_race(self) -> Ints:
        return self.cell_races.of_row

    @property
    def cell_unit(self) -> Ints:
        return self.cell_units.of_row

    @cached_property
    def cell_mode(self) -> Ints:
        """Each cell's mode, as its index in `modes`."""
        number = {mode: at for at, mode in enumerate(self.modes)}
        return np.fromiter((number[mode] for race in self.races for mode in race.cell_mode.tolist()), np.int64)

    @cached_property
    def cell_usual(self) -> Floats:
        return self.padded([race.cell_usual for race in self.races], np.nan)

    def padded(self, tables: Sequence[Floats], blank: float) -> Floats:
        """Each race's (cells, candidates) table, as one."""
        table = np.full((len(self.cell_race), self.on_ballot.shape[1]), blank)
        for race, own in enumerate(tables):
            table[self.cell_races.rows_of(race), : own.shape[1]] = own
        return table


class Block(NamedTuple):
    """Some whole races with ballots of about one length: their own cell index, and their rows in the night's."""

    cell_index: CellIndex
    races: Ints | slice
    units: Ints | slice
    cells: Ints | slice

    @property
    def candidates(self) -> tuple[Ints | slice, slice]:
        """Its part of any of the night's (races, candidates) arrays."""
        return self.races, slice(self.cell_index.on_ballot.shape[1])


@dataclass(frozen=True, slots=True, eq=False)
class Blocks:
    """The night's cell index and the blocks that it is cut into. It changes only when a feed lists something new."""

    night: CellIndex
    each: list[Block]
    homes: dict[int, tuple[int, int]]  # a race's block, and its place there

    @classmethod
    def of(cls, races: Sequence[ReportingUnits]) -> Self:
        night = CellIndex(races, sorted({""}.union(*(race.modes for race in races))))
        groups = [part for group in _by_ballot(night) for part in _by_size(night, group)]
        homes = {race: (number, at) for number, group in enumerate(groups) for at, race in enumerate(group.tolist())}
        whole = Block(night, slice(None), slice(None), slice(None))
        return cls(night, [_block(night, races) for races in groups] if len(groups) > 1 else [whole], homes)

    def of_races(self, parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
        """The night's array from the blocks', padded with zeros."""
        return _gathered(parts, [block.races for block in self.each])

    def of_cells(self, parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
        return _gathered(parts, [block.cells for block in self.each])

    def of_one_race(self, tables: Sequence[Floats], race: int) -> Floats:
        """One race's part of the blocks' (cells, candidates) tables."""
        number, at = self.homes[race]
        index = self.each[number].cell_index
        return tables[number][index.cell_races.rows_of(at), : len(index.races[at].ballot)]


@dataclass(frozen=True, slots=True, eq=False)
class RaceMatrices:
    """A (candidates, candidates) matrix for each race, padded only to its block's longest ballot."""

    blocks: Blocks
    each: Sequence[Floats]

    def __getitem__(self, race: int) -> Floats:
        number, at = self.blocks.homes[race]
        size = len(self.blocks.night.races[race].ballot)
        return self.each[number][at, :size, :size]

    def diagonal(self) -> Floats:
        return self.blocks.of_races([np.einsum("rkk->rk", own) for own in self.each])

    def along(self, contrast: Floats) -> Floats:
        """(races,): cᵀ M c, for each race's row c of `contrast`."""
        parts = ((contrast[block.candidates], own) for block, own in zip(self.blocks.each, self.each, strict=True))
        return self.blocks.of_races([np.einsum("rk,rkl,rl->r", row, own, row) for row, own in parts])


def _by_ballot(night: CellIndex) -> list[Ints]:
    groups: dict[int, list[Ints]] = {}  # by longest ballot
    for size, races in night.by_ballot.items():
        longest = min(groups, default=size)
        fits = night.cell_races.lengths[races].sum() * (longest - size) <= MOST_PADDING
        groups.setdefault(longest if fits else size, []).append(races)
    return [np.sort(np.concatenate(group)) for group in groups.values()]


def _by_size(night: CellIndex, races: Ints) -> list[Ints]:
    cells = night.cell_races.lengths[races]
    part = (cells.cumsum() - cells) * max(cells.sum() // USUAL_CELLS, 1) // cells.sum()
    return np.split(races, np.flatnonzero(np.diff(part)) + 1)


def _block(night: CellIndex, races: Ints) -> Block:
    index = CellIndex([night.races[race] for race in races.tolist()], night.modes)
    units, cells = (
        np.arange(len(own.of_row)) + (whole.starts[races] - own.starts)[own.of_row]
        for own, whole in ((index.unit_races, night.unit_races), (index.cell_races, night.cell_races))
    )
    return Block(index, races, units, cells)


def _gathered(parts: Sequence[NDArray[Any]], rows: Sequence[Ints | slice]) -> NDArray[Any]:
    if len(parts) == 1:
        return parts[0]
    widths = map(max, zip(*(part.shape[1:] for part in parts), strict=True))
    whole = np.zeros((sum(map(len, parts)), *widths), parts[0].dtype)
    for own, part in zip(rows, parts, strict=True):
        whole[(own, *map(slice, part.shape[1:]))] = part
    return whole
