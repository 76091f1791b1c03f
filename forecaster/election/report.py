"""Counts as a feed reported them, and the rule that a total is never added to its parts."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from operator import attrgetter
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from propcache import cached_property

from forecaster.election.arrays import Bools, Floats, Ints, Texts

STATUSES = ("", "complete", "certified")  # in rising order; arrays hold a status as its index here
CERTIFIED = STATUSES.index("certified")
UNREADABLE = "unreadable"  # the status of a row whose votes could not be read; they are given as zero

# Each column's type, and its value where a feed does not give it.
_COLUMNS: dict[str, tuple[Any, object]] = {
    **dict.fromkeys(("race", "unit", "mode", "candidate", "party", "status"), (object, "")),
    **dict.fromkeys(("expected_votes", "precincts_reporting", "precincts_total", "stamp"), (np.float64, np.nan)),
    "votes": (np.int64, 0),
    "test": (np.bool_, False),
}
_Votes = TypeVar("_Votes", Ints, Floats)


@dataclass(frozen=True, slots=True, eq=False)
class Counts:
    """Running totals as columns, at most one row a race, unit, mode and candidate. A row not listed has not changed."""

    race: Texts
    unit: Texts  # empty: the whole race
    mode: Texts  # empty: all modes
    candidate: Texts
    party: Texts
    votes: Ints
    expected_votes: Floats  # this and the precincts describe the row's unit and mode; NaN where unknown
    precincts_reporting: Floats
    precincts_total: Floats
    status: Texts  # empty, complete, certified or UNREADABLE
    stamp: Floats  # the feed's own time for the row, in seconds since 1970; NaN where it gives none
    test: Bools  # the feed says that the row is a rehearsal

    @classmethod
    def of(cls, *, votes: ArrayLike, **columns: ArrayLike) -> Self:
        """Makes counts from columns. Those left out are blank, and a single value stands for a whole column."""
        given = {name: blank for name, (_, blank) in _COLUMNS.items()} | columns | {"votes": votes}
        shape = np.shape(votes)
        return cls(**{name: np.broadcast_to(np.asarray(given[name], _COLUMNS[name][0]), shape) for name in given})

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        parts = parts or [cls.of(votes=[])]
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, zip(*map(_columns_of, parts), strict=True)))

    def __len__(self) -> int:
        return len(self.votes)

    def __getitem__(self, rows: Ints | Bools | slice) -> Self:
        return type(self)(*[column[rows] for column in _columns_of(self)])


_columns_of = attrgetter(*(column.name for column in fields(Counts)))


@dataclass(frozen=True, eq=False)
class Report:
    time: datetime  # when it arrived
    counts: Counts

    @cached_property
    def races(self) -> set[str]:
        return set(self.counts.race.tolist())


class Contradiction(NamedTuple):
    """Another feed's count that cannot be squared with ours. It stands until the next of the same race and feed."""

    time: datetime
    race: str
    feed: str
    votes: tuple[tuple[str, int], ...] = ()  # by candidate, were that feed right; none once it agrees again


def further(total: _Votes, parts: _Votes) -> _Votes:
    """Applies the rule, with candidates on the last axis. A total that is ahead still gives nobody fewer votes."""
    return np.where((total - parts).sum(axis=-1, keepdims=True) > 0, np.maximum(total, parts), parts)


class VoteTable:
    """One race's votes by unit, mode and name, where the empty unit and the empty mode are totals."""

    def __init__(self, rows: Iterable[tuple[str, str, str, float]] = ()) -> None:
        self.units: dict[str, int] = {"": 0}  # each one's row
        self.names: dict[str, int] = {}  # each one's column
        self._figures: dict[tuple[str, str, str], int] = {}  # each one's index in the next three
        self._listed: set[tuple[str, str]] = set()  # by unit and name
        self._rows, self._columns, self._votes = array("q"), array("q"), array("d")
        for unit, mode, name, votes in rows:
            self._votes[self._index(unit, mode, name)] += votes

    def put(self, unit: str, mode: str, name: str, votes: float) -> bool:
        """Sets one figure, and returns whether that changed it."""
        at = self._index(unit, mode, name)
        before, self._votes[at] = self._votes[at], votes
        for stale in ("_by_unit", "whole"):
            vars(self).pop(stale, None)
        return before != votes

    def in_unit(self, unit: str) -> dict[str, float]:
        votes = zip(self.names, self._by_unit[self.units[unit]].tolist(), strict=True)
        return {name: count for name, count in votes if (unit, name) in self._listed}

    @cached_property
    def whole(self) -> dict[str, float]:
        """Each name's votes in the whole race."""
        return dict(zip(self.names, further(self._by_unit[0], self._by_unit[1:].sum(axis=0)).tolist(), strict=True))

    @cached_property
    def _by_unit(self) -> Floats:
        table = np.zeros((2 * len(self.units), len(self.names)))  # for each unit, its total and its modes' sum
        np.add.at(table, (np.array(self._rows), np.array(self._columns)), np.array(self._votes))
        return further(table[::2], table[1::2])

    def _index(self, unit: str, mode: str, name: str) -> int:
        if (at := self._figures.setdefault((unit, mode, name), len(self._votes))) == len(self._votes):
            self._rows.append(2 * self.units.setdefault(unit, len(self.units)) + bool(mode))
            self._columns.append(self.names.setdefault(name, len(self.names)))
            self._votes.append(0)
            self._listed.add((unit, name))
        return at


def race_totals(counts: Counts) -> dict[str, Counter[str]]:
    """The votes by race and candidate. Unreadable rows are left out, and so is a candidate who has no other."""
    counts, rows = counts[counts.status != UNREADABLE], defaultdict(list)
    columns = (counts.unit, counts.mode, counts.candidate, counts.votes)
    for race, row in zip(counts.race.tolist(), zip(*(column.tolist() for column in columns), strict=True), strict=True):
        rows[race].append(row)
    return {race: as_counter(VoteTable(own).whole) for race, own in rows.items()}


def as_counter(votes: Mapping[str, float]) -> Counter[str]:
    return Counter({name: round(count) for name, count in votes.items()})
