"""Races' features in one table, which is made again only when a feed lists something new."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from propcache import cached_property

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.race import LineKind, is_candidate, line_kind
from forecaster.matching.names import party_key
from forecaster.model.arrays.cell_index import Block, Blocks, CellIndex, joined
from forecaster.model.arrays.reporting_units import ReportingUnits
from forecaster.model.arrays.segments import Segments
from forecaster.model.constants import Constants
from forecaster.model.design.features import Feature, RaceFeatures, shared_unit_keys

_STANDARDISED = ("size", "turnout", "guessed", "curve", "covariate")
_FARTHEST = 4.0  # standard deviations; a freak covariate is not extrapolated along


@dataclass(frozen=True, eq=False)
class Design:
    """The regression features of the night or of one block, which has the night's columns so that fits compare."""

    index: CellIndex
    races: Sequence[RaceFeatures]
    unit_features: list[Feature]
    unit_table: Floats  # (units, features)
    mode_features: list[Feature]
    mode_table: Floats  # (cells, features)
    shared_unit: Ints  # (units,): the same number for one place in several races
    independence: Floats  # (races,): 1 over the number of races counted on the same units
    _parts: Sequence[Self] = ()

    # These and `offset` are those of `RaceFeatures`, joined.
    size = joined("size", np.float64)
    guessed = joined("guessed", np.bool_)
    room = joined("room", np.float64)
    baseline_spread = joined("baseline_spread", np.float64)
    unmatched = joined("unmatched", np.float64)

    @classmethod
    def of(cls, blocks: Blocks, races: Sequence[RaceFeatures]) -> Self:
        index, shared_unit = blocks.night, _shared_units(blocks.night.races)
        return cls(
            index,
            races,
            *_table([race.unit_columns for race in races], index.unit_races),
            *_table([race.mode_columns for race in races], index.cell_races),
            shared_unit=shared_unit,
            independence=index.unit_races.sum(1 / np.bincount(shared_unit)[shared_unit]) / index.unit_races.lengths,
        ).cut_into(blocks)

    def cut_into(self, blocks: Blocks) -> Self:
        """The same tables for other blocks of the same cells."""
        night = replace(self, index=blocks.night, _parts=())
        return replace(night, _parts=list(map(night._part, blocks.each))) if len(blocks.each) > 1 else night

    @property
    def blocks(self) -> Sequence[Self]:
        return self._parts or [self]

    def _part(self, block: Block) -> Self:
        index, races, units, cells = block
        return replace(
            self,
            index=index,
            races=[self.races[race] for race in np.arange(len(self.races))[races].tolist()],
            unit_table=self.unit_table[units],
            mode_table=self.mode_table[cells],
            shared_unit=self.shared_unit[units],
            independence=self.independence[races],
        )

    @cached_property
    def offset(self) -> Floats:
        return self.index.padded([race.offset for race in self.races], 0.0)

    @cached_property
    def size_sd(self) -> Floats:
        """(units,): this and the next two are what the baseline says of itself; see `UnitReference`."""
        return self._known("size_sd")

    @cached_property
    def lean_sd(self) -> Floats:
        return self._known("lean_sd") / 100

    @cached_property
    def late_share(self) -> Floats:
        return self._known("late_share")

    def _known(self, name: str) -> Floats:
        return np.concatenate([getattr(race.reference, name)[race.unit_known] for race in self.index.races])

    @cached_property
    def race_lean_sd(self) -> Floats:
        """(races,): what the units' `lean_sd` come to in their race's baseline."""
        races, size = self.index.unit_races, np.nan_to_num(self.size)
        return np.asarray(np.sqrt(races.sum((size * self.lean_sd) ** 2)) / np.maximum(races.sum(size), 1))

    @cached_property
    def party_leans(self) -> Floats:
        """(units, parties): how far each of the baseline's parties stood from its race-wide share."""
        return self.unit_table[:, [feature.kind == "party" for feature in self.unit_features]]

    @cached_property
    def partisan(self) -> Bools:
        """(races,): two parties meet in it."""
        parties = ({party_key(party) for name, party in race.ballot if is_candidate(name)} for race in self.index.races)
        return np.array([len(own - {""}) > 1 for own in parties])

    @cached_property
    def partial_precincts(self) -> Bools:
        """(races,): its precinct numbers tell how many have begun, and so never that a count is done."""
        return np.array([race.reference.partial_precincts for race in self.index.races])

    @cached_property
    def has_mode_baseline(self) -> Bools:
        return self.index.cell_races.sum((self.index.cell_baseline > 0) & (self.index.cell_mode > 0)) > 0

    @cached_property
    def contends(self) -> Bools:
        """(races, candidates): a candidate or a pool of write-ins, either of which could finish first."""
        return self.is_pool | self._lines(LineKind.CANDIDATE)

    @cached_property
    def is_pool(self) -> Bools:
        """(races, candidates)"""
        return self._lines(LineKind.POOL)

    def _lines(self, kind: LineKind) -> Bools:
        found = self.index.on_ballot.copy()
        found[self.index.on_ballot] = [line_kind(name) is kind for race in self.index.races for name, _ in race.ballot]
        return found

    @cached_property
    def several(self) -> Bools:
        """(races,): it has more than one unit."""
        return self.index.unit_races.lengths > 1

    @cached_property
    def split(self) -> Bools:
        """(units,): it has more than one cell."""
        return self.index.cell_units.lengths > 1

    @cached_property
    def has_modes(self) -> Bools:
        return self.index.unit_races.sum(self.split) > 0

    @cached_property
    def by_mode(self) -> Ints:
        """The cells in order of race and mode."""
        return np.lexsort((self.index.cell_mode, self.index.cell_race))

    @cached_property
    def from_modes(self) -> Ints:
        """Undoes `by_mode`."""
        return np.argsort(self.by_mode)

    @cached_property
    def mode_pools(self) -> Segments:
        """Each mode of each race, in the order of `by_mode`."""
        return Segments((self.index.cell_race * len(self.index.modes) + self.index.cell_mode)[self.by_mode])

    @cached_property
    def race_pools(self) -> Segments:
        return Segments(self.index.cell_race[self.by_mode[self.mode_pools.starts]])

    @cached_property
    def cell_table(self) -> Floats:
        return np.concatenate([self.unit_table[self.index.cell_unit], self.mode_table], axis=1)

    @cached_property
    def uncovered(self) -> Floats:
        """(races,): the part of its units that have no baseline."""
        placed, races = ~self.index.unit_unplaced, self.index.unit_races
        return np.asarray(races.sum(self.guessed & placed) / races.sum(placed))

    def unexplained(self, constants: Constants) -> Floats:
        """(races,): 0 where tonight's parties are the baseline's, 1 where none is, and more with no baseline."""
        return self.unmatched + self.uncovered**3 * (constants.no_baseline - self.unmatched)

    def is_mode(self, mode: str) -> Bools:
        return np.array([name == mode for name in self.index.modes])[self.index.cell_mode]


def _table(races: Sequence[dict[Feature, Floats]], rows: Segments) -> tuple[list[Feature], Floats]:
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


def _shared_units(races: Sequence[ReportingUnits]) -> Ints:
    """(units,): the same number for one place in several races."""
    numbers: dict[tuple[str, str], int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for race in races for key in shared_unit_keys(race)])


class Designer:
    """Makes designs. A race keeps its features when a feed only lists a unit that the inputs had foretold."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[ReportingUnits, RaceFeatures]] = {}
        self._last: tuple[Blocks, Design] | None = None
        self._apart: tuple[Blocks, Design] | None = None

    def design(self, blocks: Blocks) -> Design:
        if self._last is None or self._last[0] is not blocks:
            alike: dict[object, RaceFeatures] = {}
            self._kept = {race.race: (race, self._features(race, alike)) for race in blocks.night.races}
            races, last = [features for _, features in self._kept.values()], self._last and self._last[1]
            self._last = blocks, last.cut_into(blocks) if last and last.races == races else Design.of(blocks, races)
        return self._last[1]

    def apart(self, ids: Container[str]) -> tuple[Blocks, Design]:
        """Some of the last design's races, as a night of their own."""
        races = [race for race, _ in self._kept.values() if race.race in ids]
        for known in (self._last, self._apart):
            if known and known[0].night.races == races:
                return known
        blocks = Blocks.of(races)
        self._apart = blocks, Design.of(blocks, [self._kept[race.race][1] for race in races])
        return self._apart

    def _features(self, race: ReportingUnits, alike: dict[object, RaceFeatures]) -> RaceFeatures:
        """Thousands of local races may differ only in their names, and share their features through `alike`."""
        if (kept := self._kept.get(race.race)) and race.has_cells_of(kept[0]):
            return kept[1]
        shape = race.reference, race.unit_known.tobytes(), race.cell_unit.tobytes(), *race.cell_mode, *race.party_of
        if shape not in alike:
            alike[shape] = RaceFeatures.of(race)
        return alike[shape]
