"""Cuts a night into sections of whole races with ballots of about one length.

Arrays with a column a candidate are made a section at a time. So one long ballot does not widen every other race's
cells, and a large night's tables still fit the processor's cache. The cut changes no forecast.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from forecaster.election.arrays import Floats, Ints
from forecaster.model.arrays.layout import Layout
from forecaster.model.arrays.places import Places

USUAL_CELLS = 8000  # in a section, unless one race has more
MOST_PADDING = 6000  # blank figures; these cost as much as one more section


class Section(NamedTuple):
    """Its own layout, and its rows in the night's."""

    layout: Layout
    races: Ints | slice
    units: Ints | slice
    cells: Ints | slice


@dataclass(frozen=True, slots=True, eq=False)
class Sections:
    """It changes only when a feed lists something new."""

    night: Layout
    each: list[Section]
    _homes: dict[int, tuple[int, int]]  # a race's section, and its place there

    @classmethod
    def of(cls, places: Sequence[Places]) -> Self:
        night = Layout(places, sorted({""}.union(*(race.modes for race in places))))
        groups = [part for group in _by_ballot(night) for part in _by_size(night, group)]
        homes = {race: (number, at) for number, group in enumerate(groups) for at, race in enumerate(group.tolist())}
        whole = Section(night, slice(None), slice(None), slice(None))
        return cls(night, [_section(night, races) for races in groups] if len(groups) > 1 else [whole], homes)

    def of_races(self, parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
        """The night's array from the sections', padded with zeros."""
        return _gathered(parts, [section.races for section in self.each])

    def of_cells(self, parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
        return _gathered(parts, [section.cells for section in self.each])

    def of_one_race(self, tables: Sequence[Floats], race: int) -> Floats:
        """Its part of the sections' (cells, candidates) tables."""
        number, at = self._homes[race]
        layout = self.each[number].layout
        return tables[number][layout.cell_races.rows_of(at), : len(layout.places[at].ballot)]


def _by_ballot(night: Layout) -> list[Ints]:
    groups: dict[int, list[Ints]] = {}  # by longest ballot
    for size, races in night.by_ballot.items():
        longest = min(groups, default=size)
        fits = night.cell_races.lengths[races].sum() * (longest - size) <= MOST_PADDING
        groups.setdefault(longest if fits else size, []).append(races)
    return [np.sort(np.concatenate(group)) for group in groups.values()]


def _by_size(night: Layout, races: Ints) -> list[Ints]:
    cells = night.cell_races.lengths[races]
    part = (cells.cumsum() - cells) * max(cells.sum() // USUAL_CELLS, 1) // cells.sum()
    return np.split(races, np.flatnonzero(np.diff(part)) + 1)


def _section(night: Layout, races: Ints) -> Section:
    layout = Layout([night.places[race] for race in races.tolist()], night.modes)
    units, cells = (
        np.arange(len(own.of_row)) + (whole.starts[races] - own.starts)[own.of_row]
        for own, whole in ((layout.unit_races, night.unit_races), (layout.cell_races, night.cell_races))
    )
    return Section(layout, races, units, cells)


def _gathered(parts: Sequence[NDArray[Any]], rows: Sequence[Ints | slice]) -> NDArray[Any]:
    if len(parts) == 1:
        return parts[0]
    widths = map(max, zip(*(part.shape[1:] for part in parts), strict=True))
    whole = np.zeros((sum(map(len, parts)), *widths), parts[0].dtype)
    for own, part in zip(rows, parts, strict=True):
        whole[(own, *map(slice, part.shape[1:]))] = part
    return whole
