"""Turns a feed's whole replies into what they change."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from functools import partial
from heapq import merge
from math import isnan
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from forecaster.election.arrays import Ints
from forecaster.election.description import Description, Descriptions, Place
from forecaster.election.election import Units
from forecaster.election.lines import is_pool
from forecaster.election.report import UNREADABLE, Counts
from forecaster.feeds.reading import Reading
from forecaster.service.intake.lapsed_totals import without_lapsed_totals
from forecaster.service.intake.latest import LatestCounts
from forecaster.service.intake.numbering import Key
from forecaster.service.intake.steady_ids import with_known_ids
from forecaster.service.intake.timeline import Timeline
from forecaster.service.intake.withdrawals import Missing, missing_from, with_totals_over
from forecaster.store.counts import KEYS, Change, add_change
from forecaster.store.sayings import Said, add_saying

ROWS_LOST = (
    "The file has lost rows that could change the result, perhaps by mistake. Nobody is projected until a count in "
    "the file changes, or you set `confirmed = true` on the race."
)


class Diff(NamedTuple):
    """What one reply changed: some counts, and what the feed says of its races."""

    change: Change
    described: Descriptions

    def __bool__(self) -> bool:
        return bool(len(self.change.counts) or self.described)

    def store(self, connection: Connection, fetch_id: int, timeline: Timeline) -> None:
        change = replace(self.change, time=timeline.event(self.change.time))
        if len(change.counts):
            add_change(connection, change, fetch_id)
        if self.described:
            add_saying(connection, Said(change.time, change.feed, self.described))


class Recorder:
    def __init__(self) -> None:
        self._latest: defaultdict[str, LatestCounts] = defaultdict(LatestCounts)
        self._known: defaultdict[str, defaultdict[str, Description]] = defaultdict(partial(defaultdict, Description))
        self._cut_off: dict[str, frozenset[Key]] = {}  # the lines that a feed's last reply lacked at its end
        self._send_changes: set[str] = set()  # feeds that have been seen to leave out what has not changed
        self._sums: dict[str, tuple[set[tuple[str, str]], set[tuple[str, str]]]] = {}  # lines and units, so far
        self._problems: dict[str, str] = {}

    def recall(self, changes: Iterable[Change], sayings: Iterable[Said]) -> None:
        """Takes up what was recorded and stored after all that it knows."""
        events: Iterable[Said | Change] = merge(sayings, changes, key=attrgetter("time"))
        for event in events:
            if isinstance(event, Said):
                self._forget(event.feed, {race: news for race, news in event.races.items() if news.relists})
                self._remember(event.feed, event.races)
            else:
                self._latest[event.feed].remember(event)

    def record(self, feed: str, time: datetime, reading: Reading) -> Diff:
        summing_lines, summing_units = self._sums.setdefault(feed, (set(), set()))
        summing_lines.update(reading.summing_lines)
        summing_units.update(reading.summing_units)
        reading = with_known_ids(without_lapsed_totals(reading, summing_lines, summing_units), self._known[feed])
        latest, given = self._latest[feed], reading.counts
        lines = latest.lines(given)
        respelt, missing = self._respelt(feed, reading, lines), self._missing(feed, reading, lines)
        reading = self._with_doubts(feed, reading, lines, missing)
        withdrawn = with_totals_over(missing.lost | missing.summed, latest)
        relisted = {race: Description(withdrawn=own) for race, own in withdrawn.items()}
        relisted |= {race: Description(afresh=True) for race in respelt}
        self._forget(feed, relisted)
        is_listed = latest.is_new(lines)
        if relisted:
            is_listed |= np.array([race in relisted for race in given.race.tolist()])
        news = self._news(feed, reading, given[is_listed.nonzero()[0]])
        self._remember(feed, news)
        changed = latest.is_changed(lines, given).nonzero()[0]
        latest.remember(change := Change(time, feed, given[changed], lines[changed]))
        for race, how in relisted.items():
            news[race] = replace(news.get(race) or Description(), afresh=how.afresh, withdrawn=how.withdrawn)
        return Diff(change, news)

    def problem(self, feed: str) -> str:
        """What the last reply lacked, as the rest of a sentence on its feed."""
        return self._problems.get(feed, "")

    def _missing(self, feed: str, reading: Reading, lines: Ints) -> Missing:
        """The rows that are gone for good."""
        latest, cut_off = self._latest[feed], self._cut_off.pop(feed, None)
        self._problems[feed] = ""
        lacks_rows = bool(len(latest.not_among(lines)))
        if not len(lines):
            lists_all = reading.is_whole or (reading.is_whole is None and feed not in self._send_changes)
            if lacks_rows and lists_all:
                self._problems[feed] = "has no rows now, though it had some; its last counts stand"
            return Missing()
        if not lacks_rows:
            latest.keep_order(lines)
            return Missing()
        self._send_changes.add(feed)
        missing = missing_from(reading, lines, latest)
        # A file is not cut at the same row after it has changed.
        if missing.looks_cut and not (missing.lost == cut_off and latest.is_changed(lines, reading.counts).any()):
            self._cut_off[feed] = missing.lost
            self._problems[feed] = (
                "lacks some rows, as if cut short; their counts stand unless it changes and still lacks them"
            )
            return Missing(summed=missing.summed)
        return missing

    def _with_doubts(self, feed: str, reading: Reading, lines: Ints, missing: Missing) -> Reading:
        """Without some of its rows a race can look complete, with the wrong winner."""
        doubted = {race for race, said in self._known[feed].items() if said.race and said.race.ambiguity == ROWS_LOST}
        if doubted and self._latest[feed].is_changed(lines, reading.counts).any():
            doubted = set()
        doubted |= set() if missing.looks_cut else missing.doubted
        races = [replace(race, ambiguity=ROWS_LOST) if race.id in doubted else race for race in reading.races]
        return replace(reading, races=races)

    def _respelt(self, feed: str, reading: Reading, lines: Ints) -> set[str]:
        """The races whose new lines stand in for old ones. A reply that describes no race may be only of changes."""
        latest, counts = self._latest[feed], reading.counts
        known = {race.id for race in reading.races if self._known[feed][race.id].candidates}
        if not (grown := known and known.intersection(counts.race[latest.is_new(lines)])):
            return set()
        before, after = map(_by_race, latest.votes_in(grown, lines, counts.votes))
        # A damaged reply lacks some lines, and gives others no votes, without having respelt any.
        grown -= set(counts.race[counts.status == UNREADABLE]) if not reading.is_whole else set()
        for race in grown if reading.damage else ():
            before[race] = {
                key: votes for key, votes in before[race].items() if key in after[race] or not is_pool(key[3])
            }
        return {race for race in grown if _replaces(before[race], after[race])}

    def _forget(self, feed: str, relisted: Descriptions) -> None:
        if relisted:
            latest = self._latest[feed]
            void = {(race, *line) for race, news in relisted.items() for line in news.withdrawn}
            keys = latest.keys_in(relisted).items()
            latest.forget([line for line, key in keys if key in void or relisted[key[0]].afresh])
            self._remember(feed, relisted)

    def _remember(self, feed: str, news: Descriptions) -> None:
        for race, description in news.items():
            self._known[feed][race].update(description)

    def _news(self, feed: str, reading: Reading, new_lines: Counts) -> Descriptions:
        news: defaultdict[str, Description] = defaultdict(Description)
        rehearsed = set(reading.counts.race[reading.counts.test])
        for race in (replace(race, calls=()) if race.id in rehearsed else race for race in reading.races):
            if race != self._known[feed][race.id].race:
                news[race.id].race = race
        for race_id, units in reading.units.items():
            news[race_id].places = _changed_places(self._known[feed][race_id].places, units)
        races = new_lines.race.tolist()
        for race_id, unit in dict.fromkeys(zip(races, new_lines.unit.tolist(), strict=True)):
            if unit not in self._known[feed][race_id].places:
                news[race_id].places.setdefault(unit, Place())
        for race_id, name, party in dict.fromkeys(zip(races, new_lines.candidate, new_lines.party, strict=True)):
            if name not in self._known[feed][race_id].candidates:
                news[race_id].candidates[name] = party
        return {race: description for race, description in news.items() if description}


def _by_race(lines: dict[Key, int]) -> dict[str, dict[Key, int]]:
    races: defaultdict[str, dict[Key, int]] = defaultdict(dict)
    for key, votes in lines.items():
        races[key[0]][key] = votes
    return races


def _replaces(before: dict[Key, int], after: dict[Key, int]) -> bool:
    """One candidate or mode goes as another comes, or the lines that come hold just the votes of those that go."""
    for column in (KEYS.index("candidate"), KEYS.index("mode")):
        old, new = {key[column] for key in before}, {key[column] for key in after}
        if old - new and new - old:
            return True
    gone, come = before.keys() - after.keys(), after.keys() - before.keys()
    return 0 < sum(before[key] for key in gone) == sum(after[key] for key in come)


def _changed_places(known: dict[str, Place], units: Units) -> dict[str, Place]:
    """What a reply leaves out has not changed."""
    electorates = [None if isnan(size) else size for size in units.electorate.tolist()]
    listed = zip(
        units.id.tolist(), zip(units.name.tolist(), units.group.tolist(), electorates, strict=True), strict=True
    )
    merged = ((unit, Place(*said).over(known.get(unit, Place()))) for unit, said in listed if known.get(unit) != said)
    return {unit: place for unit, place in merged if known.get(unit) != place}
