"""Races' features in one table. It changes only with the layout."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.lines import LineKind, is_candidate, line_kind
from forecaster.matching.names import party_key
from forecaster.model.arrays.layout import Layout
from forecaster.model.arrays.runs import Runs
from forecaster.model.arrays.sections import Section, Sections
from forecaster.model.constants import Constants
from forecaster.model.design.features import Feature, RaceFeatures

_STANDARDISED = ("size", "turnout", "guessed", "curve", "covariate")
_FARTHEST = 4.0  # standard deviations; a freak covariate is not extrapolated along


@dataclass(frozen=True, eq=False)
class Design:
    """Of the night, or of one section. A section has the night's columns, so that their fits compare."""

    layout: Layout
    races: Sequence[RaceFeatures]
    unit_features: list[Feature]
    unit_table: Floats  # (units, features)
    mode_features: list[Feature]
    mode_table: Floats  # (cells, features)
    twin: Ints  # (units,): the same number for one place in several races
    independence: Floats  # (races,): 1 over the number of races counted on the same units
    _parts: Sequence[Self] = ()

    @classmethod
    def of(cls, sections: Sections, races: Sequence[RaceFeatures]) -> Self:
        layout, twin = sections.night, _twins(races)
        night = cls(
            layout,
            races,
            *_table([race.unit_columns for race in races], layout.unit_races),
            *_table([race.mode_columns for race in races], layout.cell_races),
            twin=twin,
            independence=layout.unit_races.sum(1 / np.bincount(twin)[twin]) / layout.unit_races.lengths,
        )
        return replace(night, _parts=list(map(night._part, sections.each))) if len(sections.each) > 1 else night

    @property
    def sections(self) -> Sequence[Self]:
        return self._parts or [self]

    def _part(self, section: Section) -> Self:
        layout, races, units, cells = section
        return replace(
            self,
            layout=layout,
            races=[self.races[race] for race in np.arange(len(self.races))[races].tolist()],
            unit_table=self.unit_table[units],
            mode_table=self.mode_table[cells],
            twin=self.twin[units],
            independence=self.independence[races],
        )

    @cached_property
    def offset(self) -> Floats:
        """This and the next five are those of `RaceFeatures`, joined."""
        return self.layout.padded([race.offset for race in self.races], 0.0)

    @cached_property
    def size(self) -> Floats:
        return np.concatenate([race.size for race in self.races])

    @cached_property
    def guessed(self) -> Bools:
        return np.concatenate([race.guessed for race in self.races])

    @cached_property
    def room(self) -> Floats:
        return np.concatenate([race.room for race in self.races])

    @cached_property
    def baseline_spread(self) -> Floats:
        return np.array([race.baseline_spread for race in self.races])

    @cached_property
    def unmatched(self) -> Floats:
        return np.array([race.unmatched for race in self.races])

    @cached_property
    def size_sd(self) -> Floats:
        """(units,): this and the next two are what the baseline says of itself; see `Gazetteer`."""
        return self._known("size_sd")

    @cached_property
    def lean_sd(self) -> Floats:
        return self._known("lean_sd") / 100

    @cached_property
    def late_share(self) -> Floats:
        return self._known("late_share")

    def _known(self, name: str) -> Floats:
        return np.concatenate([getattr(race.known, name)[race.unit_known] for race in self.layout.places])

    @cached_property
    def race_lean_sd(self) -> Floats:
        """(races,): what the units' `lean_sd` come to in their race's baseline."""
        races, size = self.layout.unit_races, np.nan_to_num(self.size)
        return np.asarray(np.sqrt(races.sum((size * self.lean_sd) ** 2)) / np.maximum(races.sum(size), 1))

    @cached_property
    def party_leans(self) -> Floats:
        """(units, parties): how far each of the baseline's parties stood from its race-wide share."""
        return self.unit_table[:, [feature.kind == "party" for feature in self.unit_features]]

    @cached_property
    def partisan(self) -> Bools:
        """(races,): two parties meet in it."""
        parties = (
            {party_key(party) for name, party in race.ballot if is_candidate(name)} for race in self.layout.places
        )
        return np.array([len(own - {""}) > 1 for own in parties])

    @cached_property
    def has_mode_baseline(self) -> Bools:
        return self.layout.cell_races.sum((self.layout.cell_baseline > 0) & (self.layout.cell_mode > 0)) > 0

    @cached_property
    def contends(self) -> Bools:
        """(races, candidates): a candidate or a pool of write-ins, either of which could finish first."""
        return self.is_pool | self._lines(LineKind.CANDIDATE)

    @cached_property
    def is_pool(self) -> Bools:
        """(races, candidates)"""
        return self._lines(LineKind.POOL)

    def _lines(self, kind: LineKind) -> Bools:
        found = self.layout.on_ballot.copy()
        found[self.layout.on_ballot] = [
            line_kind(name) is kind for race in self.layout.places for name, _ in race.ballot
        ]
        return found

    @cached_property
    def several(self) -> Bools:
        """(races,): it has more than one unit."""
        return self.layout.unit_races.lengths > 1

    @cached_property
    def split(self) -> Bools:
        """(units,): it has more than one cell."""
        return self.layout.cell_units.lengths > 1

    @cached_property
    def has_modes(self) -> Bools:
        return self.layout.unit_races.sum(self.split) > 0

    @cached_property
    def by_mode(self) -> Ints:
        """The cells in order of race and mode."""
        return np.lexsort((self.layout.cell_mode, self.layout.cell_race))

    @cached_property
    def from_modes(self) -> Ints:
        """Undoes `by_mode`."""
        return np.argsort(self.by_mode)

    @cached_property
    def mode_pools(self) -> Runs:
        """Each mode of each race, in the order of `by_mode`."""
        return Runs((self.layout.cell_race * len(self.layout.modes) + self.layout.cell_mode)[self.by_mode])

    @cached_property
    def race_pools(self) -> Runs:
        return Runs(self.layout.cell_race[self.by_mode[self.mode_pools.starts]])

    @cached_property
    def cell_table(self) -> Floats:
        return np.concatenate([self.unit_table[self.layout.cell_unit], self.mode_table], axis=1)

    @cached_property
    def uncovered(self) -> Floats:
        """(races,): the part of its units that have no baseline."""
        placed, races = ~self.layout.unit_unplaced, self.layout.unit_races
        return np.asarray(races.sum(self.guessed & placed) / races.sum(placed))

    def unexplained(self, constants: Constants) -> Floats:
        """(races,): 0 where tonight's parties are the baseline's, 1 where none is, and more with no baseline."""
        return self.unmatched + self.uncovered**3 * (constants.no_baseline - self.unmatched)

    def is_mode(self, mode: str) -> Bools:
        return np.array([name == mode for name in self.layout.modes])[self.layout.cell_mode]


def _table(races: Sequence[dict[Feature, Floats]], rows: Runs) -> tuple[list[Feature], Floats]:
    features = sorted({feature for columns in races for feature in columns})
    table = dict(zip(features, whole := np.zeros((len(features), len(rows.of_row))), strict=True))
    for race, columns in enumerate(races):
        own = rows.rows_of(race)
        for feature, column in columns.items():
            table[feature][own] = column
    for feature, column in table.items():
        if feature.kind in _STANDARDISED:
            column[:] = (column / np.sqrt(np.mean(column[column != 0] ** 2))).clip(-_FARTHEST, _FARTHEST)
    return features, whole.T.copy()


def _twins(races: Sequence[RaceFeatures]) -> Ints:
    """(units,): the same number for one place in several races."""
    numbers: dict[tuple[str, str], int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for race in races for key in race.twin_keys])
