"""Every race's features in one table, with the areas that nest its cells. It changes only with the layout."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.race import OTHER
from forecaster.matching.names import party_key
from forecaster.model.constants import Constants
from forecaster.model.features import Feature, RaceFeatures
from forecaster.model.nesting import Level, Races
from forecaster.screening.layout import Layout
from forecaster.screening.places import Places

_STANDARDISED = ("size", "turnout", "curve", "cross", "covariate")
_TELLING_UNITS = 10
_FARTHEST = 4.0  # standard deviations; a freak covariate is not extrapolated along


@dataclass(frozen=True, eq=False)
class Design:
    layout: Layout
    unit_races: Races
    cell_races: Races
    units: Level  # of cells
    areas: list[Level]  # of units: neighbourhoods then groups, where any race has them
    unit_features: list[Feature]
    unit_table: Floats  # (units, features)
    mode_features: list[Feature]
    mode_table: Floats  # (cells, features)
    offset: Floats  # (cells, candidates)
    size: Floats  # this and the next three are as in RaceFeatures, for all units
    guessed: Bools
    room: Floats
    bulk: Floats
    baseline_spread: Floats  # (races,)
    unmatched: Floats  # (races,)
    contends: Bools  # (races, candidates): on the ballot, and not Other
    axis: Floats  # (races, candidates): +1 and -1 for the two parties that meet most often tonight, else 0
    twin: Ints  # (units,): the same number for one place in several races
    independence: Floats  # (races,): 1 over the number of races counted on the same units

    @classmethod
    def of(cls, layout: Layout, races: Sequence[RaceFeatures]) -> Self:
        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(race, name) for race in races])

        offset = np.zeros((len(layout.cell_race), layout.on_ballot.shape[1]))
        for at, race in enumerate(races):
            offset[layout.cells_of(at), : race.offset.shape[1]] = race.offset
        contends = layout.on_ballot.copy()
        contends[layout.on_ballot] = [name != OTHER for race in layout.places for name, _ in race.ballot]
        unit_races = Races(layout.unit_race)
        twin = _twins(layout)
        return cls(
            layout,
            unit_races,
            Races(layout.cell_race),
            Level.of(np.diff(layout.cell_unit, prepend=-1) > 0, layout.cell_race),
            _areas(layout.unit_race, joined("opens_neighbourhood"), joined("opens_group")),
            *_table([race.unit_columns for race in races], layout.first_unit),
            *_table([race.mode_columns for race in races], layout.first_cell),
            offset=offset,
            size=joined("size"),
            guessed=joined("guessed"),
            room=joined("room"),
            bulk=joined("bulk"),
            baseline_spread=np.array([race.baseline_spread for race in races]),
            unmatched=np.array([race.unmatched for race in races]),
            contends=contends,
            axis=_axis(layout),
            twin=twin,
            independence=unit_races.sum(1 / np.bincount(twin)[twin]) / np.diff(layout.first_unit),
        )

    @cached_property
    def several(self) -> Bools:
        """(races,): it has more than one unit."""
        return np.diff(self.layout.first_unit) > 1

    @cached_property
    def split(self) -> Bools:
        """(units,): it has more than one cell."""
        return np.bincount(self.layout.cell_unit) > 1

    @cached_property
    def has_modes(self) -> Bools:
        return self.unit_races.sum(self.split) > 0

    @cached_property
    def by_mode(self) -> Ints:
        """The cells in order of race and mode."""
        return np.lexsort((self.layout.cell_mode, self.layout.cell_race))

    @cached_property
    def from_modes(self) -> Ints:
        """Undoes `by_mode`."""
        return np.argsort(self.by_mode)

    @cached_property
    def cell_table(self) -> Floats:
        return np.concatenate([self.unit_table[self.layout.cell_unit], self.mode_table], axis=1)

    @cached_property
    def mode_pools(self) -> Races:
        keys = (self.layout.cell_race * len(self.layout.modes) + self.layout.cell_mode)[self.by_mode]
        return Races(np.unique(keys, return_inverse=True)[1])

    @cached_property
    def null_space(self) -> Floats:
        """(races, candidates, candidates): the directions in which no shares can move, as they sum to one."""
        on_ballot = self.layout.on_ballot
        padding = np.eye(on_ballot.shape[1]) * (~on_ballot + 1e-12)[:, None, :]
        return np.asarray(on_ballot[:, :, None] * on_ballot[:, None, :] + padding)

    @cached_property
    def uncovered(self) -> Floats:
        """(races,): the part of its units that have no baseline."""
        placed = ~self.layout.unit_unplaced
        return np.asarray(self.unit_races.sum(self.guessed & placed) / self.unit_races.sum(placed))

    def unexplained(self, constants: Constants) -> Floats:
        """(races,): 0 where tonight's parties are the baseline's, 1 where none is, and more with no baseline."""
        return self.unmatched + self.uncovered**3 * (constants.no_baseline - self.unmatched)

    def is_mode(self, mode: str) -> Bools:
        return np.array([name == mode for name in self.layout.modes])[self.layout.cell_mode]


class Designer:
    """Keeps each race's features until its places change."""

    def __init__(self) -> None:
        self._features: dict[Places, RaceFeatures] = {}
        self._design: Design | None = None

    def design(self, layout: Layout) -> Design:
        if self._design is None or self._design.layout is not layout:
            self._features = {race: self._features.get(race) or RaceFeatures.of(race) for race in layout.places}
            self._design = Design.of(layout, list(self._features.values()))
        return self._design


def _table(races: Sequence[dict[Feature, Floats]], first_row: Ints) -> tuple[list[Feature], Floats]:
    features = sorted({feature for columns in races for feature in columns})
    table = np.zeros((first_row[-1], len(features)))
    for at, columns in enumerate(races):
        for feature, column in columns.items():
            table[first_row[at] : first_row[at + 1], features.index(feature)] = column
    for at, feature in enumerate(features):
        if feature.kind in _STANDARDISED:
            column = table[:, at]
            table[:, at] = (column / np.sqrt(np.mean(column[column != 0] ** 2))).clip(-_FARTHEST, _FARTHEST)
    return features, table


def _areas(unit_race: Ints, opens_neighbourhood: Bools, opens_group: Bools) -> list[Level]:
    areas, race = [], unit_race
    if opens_neighbourhood.sum() > opens_group.sum():
        areas.append(Level.of(opens_neighbourhood, race))
        opens_group, race = opens_group[opens_neighbourhood], race[opens_neighbourhood]
    if opens_group.sum() > unit_race[-1] + 1:
        areas.append(Level.of(opens_group, race))
    return areas


def _twins(layout: Layout) -> Ints:
    numbers: dict[tuple[str, str], int] = {}
    # Wards 1 and 2 of two small races are most likely different places, unless they are also named alike.
    keys = (
        (unit, name if unit and (name or len(race.unit_id) >= _TELLING_UNITS) else race.race)
        for race in layout.places
        for unit, name in zip(race.unit_id, race.known.name[race.unit_known].tolist(), strict=True)
    )
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _axis(layout: Layout) -> Floats:
    ballots = [[party_key(party) if name != OTHER else "" for name, party in race.ballot] for race in layout.places]
    alone = [sorted(party for party in ballot if party and ballot.count(party) == 1) for ballot in ballots]
    meetings = Counter((one, two) for parties in alone for one in parties for two in parties if one < two)
    axis = np.zeros(layout.on_ballot.shape)
    if meetings:
        pair = min(meetings, key=lambda pair: (-meetings[pair], pair))
        for at, (ballot, parties) in enumerate(zip(ballots, alone, strict=True)):
            if meetings[pair] > 1 and pair[0] in parties and pair[1] in parties:
                axis[at, [ballot.index(party) for party in pair]] = 1, -1
    return axis
