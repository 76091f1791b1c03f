"""Lays phoned-in places over an official feed's rows. Every other row passes as it came, to be screened as it would.

While the race's total is ahead of its places, no entry stands: it could be counted twice, or hide votes in no place.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import fields, replace
from datetime import datetime
from math import isnan, nan

import numpy as np

from forecaster.election.entries import PlaceCount, has_unplaced_votes, is_over_a_feed
from forecaster.election.report import UNREADABLE, Counts, VoteTable, as_counter
from forecaster.feeds.readers.reporters import place_rows
from forecaster.reconcile.race_sources import RaceSource

_COLUMNS = [column.name for column in fields(Counts)]
_TICK = 0.001  # seconds


class OfficialCount:
    """One feed's latest word on one race, unscreened."""

    def __init__(self) -> None:
        self.places: dict[str, PlaceCount] = {}  # modes are added up, and an unreadable figure keeps its last
        self._rows: defaultdict[str, dict[str, tuple[object, ...]]] = defaultdict(dict)  # by unit and name
        self._votes = VoteTable()

    def rows(self, unit: str) -> Counts:
        """A unit's rows for all modes together, as they came."""
        rows = np.array(list(self._rows[unit].values()), object).reshape(-1, len(_COLUMNS))
        return Counts.of(**dict(zip(_COLUMNS, rows.T, strict=True)))

    def take(self, counts: Counts, time: datetime) -> None:
        said: dict[str, int] = {}  # for each unit, a row that tells its progress
        for row, whole in enumerate(zip(*(getattr(counts, column).tolist() for column in _COLUMNS), strict=True)):
            unit, mode, name = counts.unit[row], counts.mode[row], counts.candidate[row]
            if not mode:
                self._rows[unit][name] = whole
            if counts.status[row] != UNREADABLE and not (counts.test[row] and name not in self._votes.names):
                self._votes.put(unit, mode, name, 0 if counts.test[row] else counts.votes.item(row))
                said |= {} if mode or counts.test[row] else {unit: row}
        for unit in dict.fromkeys(counts.unit.tolist()):
            before = self.places.get(unit, PlaceCount())
            now = _with_progress(before, counts, said[unit]) if unit in said else before
            now = replace(now, votes=dict(as_counter(self._votes.in_unit(unit) if unit in self._votes.units else {})))
            self.places[unit] = now if now.total == before.total else replace(now, stamp=time.timestamp())


class Overlay:
    """One race. Each method gives the rows that change in the official count with the entries over it."""

    def __init__(self) -> None:
        self._official = OfficialCount()
        self._phoned: defaultdict[str, dict[str, PlaceCount]] = defaultdict(dict)  # by official unit, and layer
        self._laid: dict[str, set[str]] = {}  # the units in which an entry has ever stood, and its names
        self._stamps: dict[str, float] = {}  # of each unit's last entry
        self._is_total_ahead = False

    def take_official(self, counts: Counts, time: datetime, source: RaceSource) -> Counts:
        self._official.take(counts, time)
        was_ahead, self._is_total_ahead = self._is_total_ahead, has_unplaced_votes(self._official.places)
        units = sorted(
            self._phoned.keys() & (set(counts.unit.tolist()) if was_ahead == self._is_total_ahead else self._phoned)
        )
        # The feed's clock cannot order its rows against a reporter's, so those that replace an entry have no stamp.
        laid = [self._rows(unit, source, nan) for unit in units]
        is_replaced = np.fromiter(map(self._laid.__contains__, counts.unit.tolist()), bool) & (counts.mode == "")
        return Counts.joined([counts[~is_replaced], *laid])

    def take_entries(self, counts: Counts, time: datetime, source: RaceSource) -> Counts:
        layers, units, empty = {layer.entered.id: layer for layer in source.entries}, set(), {}
        for row, race in enumerate(counts.race.tolist()):
            if (unit := layers[race].units.get(counts.unit[row])) is None:
                continue
            if not isnan(counts.stamp[row]):
                before = self._phoned[unit].get(race, PlaceCount())
                votes = {**before.votes, counts.candidate[row]: counts.votes.item(row)}
                now = replace(before, votes=votes, stamp=counts.stamp.item(row))
                self._phoned[unit][race] = _with_progress(now, counts, row)
                units.add(unit)
            elif layers[race].lists_all_units and unit not in self._official.places and unit not in self._phoned:
                # Never entered. Listing it tells screening that no other place is to come.
                empty[unit] = PlaceCount(dict.fromkeys(layers[race].candidates.values(), 0))
        for unit in units:
            # Newer than any before it, or a correction would be taken for an old copy.
            earlier = [self._stamps.get(unit, nan), *self._official.rows(unit).stamp]
            self._stamps[unit] = float(np.fmax(time.timestamp(), np.fmax.reduce(earlier) + _TICK))
        laid = [self._rows(unit, source, self._stamps[unit]) for unit in sorted(units)]
        return Counts.joined([*(place_rows(count, "", unit) for unit, count in empty.items()), *laid])

    def _rows(self, unit: str, source: RaceSource, stamp: float) -> Counts:
        """A unit's rows for all modes together; none if the official ones have always stood. Those get the `stamp`."""
        official, rows = self._official.places.get(unit, PlaceCount()), self._official.rows(unit)
        layer = next(layer for layer in source.entries if layer.entered.id in self._phoned[unit])
        phoned = self._phoned[unit][layer.entered.id].respelt(layer.candidates)
        # After a respelling, an entry comes back with the feed's own rows and not before them.
        is_listed = unit in self._official.places or not is_over_a_feed(layer.entered.id)
        if phoned and is_listed and phoned.stands_in_for(official) and not (unit and self._is_total_ahead):
            self._laid.setdefault(unit, set()).update(phoned.votes, official.votes)
            votes = _votes_of(self._laid[unit], official) | dict(phoned.votes)
            count = replace(phoned if phoned.precincts else official, votes=votes, is_final=phoned.is_final)
            expected = np.fmax.reduce(rows.expected_votes[~rows.test], initial=nan)
            counts = replace(place_rows(count, "", unit), expected_votes=np.full(len(count.votes), expected))
            stamp = self._stamps[unit]
        elif unit in self._laid:
            # The feed may give only modes, whose sum must then replace the entry.
            rest = _votes_of((self._laid[unit] | official.votes.keys()) - set(rows.candidate), official)
            counts = Counts.joined([rows, place_rows(replace(official, votes=rest), "", unit)])
        else:
            return Counts.of(votes=[])
        parties = [source.members[0].said.candidates.get(name, "") for name in counts.candidate]
        return replace(counts, party=np.array(parties, object), stamp=np.full(len(counts), stamp))


def _votes_of(names: Collection[str], place: PlaceCount) -> dict[str, int]:
    return {name: place.votes.get(name, 0) for name in sorted(names)}


def _with_progress(place: PlaceCount, counts: Counts, row: int) -> PlaceCount:
    reporting, precincts = (
        None if isnan(column[row]) else int(column[row])
        for column in (counts.precincts_reporting, counts.precincts_total)
    )
    return replace(place, reporting=reporting, precincts=precincts, is_final=bool(counts.status[row]))
