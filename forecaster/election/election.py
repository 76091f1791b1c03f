"""Everything that is known before the count. Unit ids, parties and modes are spelt as the feed spells them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
from propcache import cached_property

from forecaster.election.arrays import Bools, Floats, Texts
from forecaster.election.decision import Decision
from forecaster.election.metadata import Part
from forecaster.election.polls import Poll
from forecaster.election.race import Race, Round, Rule
from forecaster.election.report import Contradiction, VoteTable
from forecaster.election.titles import with_named_rules

WITHIN = " / "  # parts a county from its precinct in a unit's id
NO_SIZE = 10  # a baseline's `size_sd` where its votes give only the parties' shares


@dataclass(frozen=True, slots=True, eq=False)
class Units:
    """One race's units, a row each. The empty id is the whole race."""

    id: Texts
    name: Texts
    group: Texts
    electorate: Floats  # NaN where unknown
    covariates: Mapping[str, Floats] = field(default_factory=dict)  # NaN where unknown
    whole: bool = True  # these are all of the race's places, and not only those that a feed has listed so far


@dataclass(frozen=True, eq=False)
class Baseline:
    """An earlier election on one race's units, a row a unit, mode and party."""

    unit: Texts
    mode: Texts
    party: Texts
    votes: Floats
    # Each of these speaks of its row's unit, and is NaN where it was left empty.
    size_sd: Floats | None = None  # the log standard deviation of a size that is a guess
    lean_sd: Floats | None = None  # points of two-party lead by which the race's part of the unit may differ from it
    late_share: Floats | None = None  # of its votes, 0 to 1, that came after all its precincts showed as in

    def __getitem__(self, rows: Bools) -> Self:
        given = (column.name for column in fields(self) if getattr(self, column.name) is not None)
        return replace(self, **{name: getattr(self, name)[rows] for name in given})

    @cached_property
    def party_votes(self) -> dict[str, float]:
        columns = (self.unit, self.mode, self.party, self.votes)
        return VoteTable(zip(*(column.tolist() for column in columns), strict=True)).whole

    @cached_property
    def party_shares(self) -> dict[str, float]:
        """Each party's share of the whole race, from 0 to 1."""
        total = sum(self.party_votes.values())
        return {party: count / total for party, count in self.party_votes.items() if count > 0}


@dataclass(frozen=True, slots=True)
class PastShare:
    year: float
    party: str
    share: float  # 0 to 1


@dataclass(frozen=True, slots=True, eq=False)
class Election:
    """All that is known before the count, by race id. A race may be missing from any of it, and still be forecast."""

    name: str = ""
    races: Mapping[str, Race] = field(default_factory=dict)
    units: Mapping[str, Units] = field(default_factory=dict)
    baselines: Mapping[str, Baseline] = field(default_factory=dict)
    history: Mapping[str, tuple[PastShare, ...]] = field(default_factory=dict)
    polls: tuple[Poll, ...] = ()
    holdovers: Mapping[str, Mapping[str, int]] = field(default_factory=dict)  # chamber -> party -> seats not up
    last_seats: Mapping[str, Mapping[str, int]] = field(default_factory=dict)  # the same for all its seats going in
    rounds: Mapping[str, tuple[Round, ...]] = field(default_factory=dict)  # typed in; they override a feed's
    notes: tuple[str, ...] = ()  # what reading the files left out or assumed, a sentence each
    decisions: tuple[Decision, ...] = ()  # a recorded night's, each with its time
    contradictions: tuple[Contradiction, ...] = ()  # likewise
    parts: Mapping[str, Mapping[str, Part]] = field(default_factory=dict)  # of the races that are sums, by unit

    def race(self, race_id: str) -> Race:
        race = self.races.get(race_id) or with_named_rules(Race(race_id, race_id))
        if rounds := self.rounds.get(race_id):
            return replace(race, rounds=rounds, rule=race.rule or Rule.RANKED_CHOICE)
        return race


def same_units(first: Election, second: Election, race: str) -> bool:
    """Whether the two give the race the same units, baseline, votes for each voter and kind of precincts."""
    ours, theirs = (
        (own.units.get(race), own.baselines.get(race), own.race(race).votes_each, own.race(race).partial_precincts)
        for own in (first, second)
    )
    return all(map(_same, ours, theirs))


def _same(first: Any, second: Any) -> bool:
    if first is second or type(first) is not type(second):
        return first is second
    if isinstance(first, Units | Baseline):
        return all(_same(getattr(first, part.name), getattr(second, part.name)) for part in fields(first))
    if isinstance(first, Mapping):
        return first.keys() == second.keys() and all(_same(first[key], second[key]) for key in first)
    return np.array_equal(first, second, equal_nan=np.asarray(first).dtype.kind == "f")


def precinct_id(county: str, precinct: str) -> str:
    """A precinct's id within its county. Codes repeat across counties, so every reader joins the two this way."""
    return WITHIN.join(filter(None, (county, precinct)))


def precinct_of(unit: str) -> str:
    return unit.rpartition(WITHIN)[2]
