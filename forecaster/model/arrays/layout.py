"""Races' cells side by side, so that the model takes many races in one pass."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.model.arrays.places import Places
from forecaster.model.arrays.runs import Runs

_Element = TypeVar("_Element", bound=np.generic)


def _joined(name: str, _: type[_Element]) -> "cached_property[NDArray[_Element]]":
    """A property that joins every race's array of this name, when it is first asked for."""
    return cached_property(lambda layout: layout.joined(name))


@dataclass(frozen=True, eq=False)
class Layout:
    """The arrays of `Places`, joined. Candidates are padded to the longest ballot."""

    places: Sequence[Places]
    modes: list[str]  # all of the night's, the empty one first

    unit_row = _joined("unit_row", np.int64)
    unit_electorate = _joined("unit_electorate", np.float64)
    unit_unplaced = _joined("unit_unplaced", np.bool_)
    unit_bucket = _joined("unit_bucket", np.bool_)
    unit_unforetold = _joined("unit_unforetold", np.bool_)
    cell_row = _joined("cell_row", np.int64)
    cell_less = _joined("cell_less", np.int64)
    cell_unplaced = _joined("cell_unplaced", np.bool_)
    cell_baseline = _joined("cell_size", np.float64)  # its votes in the baseline, NaN where it has none

    @property
    def any_modes(self) -> bool:
        """Some unit tonight is split by vote mode. Otherwise cells and units are the same rows."""
        return len(self.modes) > 1

    @cached_property
    def on_ballot(self) -> Bools:
        """(races, candidates)"""
        candidates = np.array([len(race.ballot) for race in self.places])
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
        columns[self.on_ballot] = self.joined("columns")
        return columns

    @cached_property
    def may_grow(self) -> Bools:
        return np.array([race.may_grow for race in self.places])

    @cached_property
    def unit_races(self) -> Runs:
        return Runs(np.arange(len(self.places)).repeat([len(race.unit_id) for race in self.places]))

    @cached_property
    def cell_races(self) -> Runs:
        return Runs(np.arange(len(self.places)).repeat([len(race.cell_unit) for race in self.places]))

    @cached_property
    def cell_units(self) -> Runs:
        return Runs(self.joined("cell_unit") + self.unit_races.starts[self.cell_race])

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
        """The place in `modes`."""
        number = {mode: at for at, mode in enumerate(self.modes)}
        return np.fromiter(map(number.__getitem__, self.joined("cell_mode").tolist()), np.int64)

    @cached_property
    def cell_usual(self) -> Floats:
        return self.padded([race.cell_usual for race in self.places], np.nan)

    def padded(self, tables: Sequence[Floats], blank: float) -> Floats:
        """Each race's (cells, candidates) table, as one."""
        table = np.full((len(self.cell_race), self.on_ballot.shape[1]), blank)
        for race, own in enumerate(tables):
            table[self.cell_races.rows_of(race), : own.shape[1]] = own
        return table

    def joined(self, name: str) -> NDArray[Any]:
        return np.concatenate(list(map(attrgetter(name), self.places)))
