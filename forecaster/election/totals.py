"""The rule that a total is never added to its parts: whichever of the two is further along stands."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TypeVar

import numpy as np

from forecaster.election.arrays import Floats, Ints
from forecaster.election.report import UNREADABLE, Counts

_Votes = TypeVar("_Votes", Ints, Floats)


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
