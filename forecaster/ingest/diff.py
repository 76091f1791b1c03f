"""Turns a feed's whole replies into what they change, and tells withdrawn rows from those that a bad reply lacks."""

from collections import Counter, defaultdict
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
from forecaster.election.election import Units
from forecaster.election.entries import REPORTERS
from forecaster.election.metadata import Description, Descriptions, Line, UnitInfo
from forecaster.election.race import is_pool
from forecaster.election.report import UNREADABLE, Counts, race_totals
from forecaster.feeds.reading import Reading
from forecaster.ingest.arrivals import Timeline
from forecaster.ingest.continuity import with_known_ids, without_lapsed_totals, without_new_slices
from forecaster.ingest.latest_counts import Key, LatestCounts
from forecaster.store.counts import KEYS, Change, add_change
from forecaster.store.metadata import Metadata, add_metadata

_MANY = 10  # places or races: nobody deletes so many by hand, wherever they were in the file
ROWS_LOST = (
    "The file has lost rows that could change the result, perhaps by mistake. Nobody is projected until a count in "
    "the file changes, or you set `confirmed = true` on the race."
)


class Missing(NamedTuple):
    """The stored lines that a reply lacks."""

    lost: frozenset[Key] = frozenset()
    summed: frozenset[Key] = frozenset()  # they have proved to be totals
    looks_cut: bool = False
    doubted: frozenset[str] = frozenset()  # races whose result may rest on rows that went by mistake


def missing_from(reading: Reading, lines: Ints, latest: LatestCounts) -> Missing:
    if not (reading.is_whole or reading.summing_lines or reading.summing_units):
        return Missing()
    gone: defaultdict[str, dict[int, Key]] = defaultdict(dict)
    for line, key in latest.keys_not_among(lines).items():
        gone[key[0]][line] = key
    rows_of = defaultdict(list)
    for row, race in enumerate(reading.counts.race.tolist()):
        rows_of[race].append(row)
    lost: dict[int, Key] = {}
    summed: set[Key] = set()
    overturned, is_tail, splits_a_place = set(), True, False
    for race, own in gone.items():
        rows = np.array(rows_of[race], np.int64)
        listed, listed_lines = reading.counts[rows], lines[rows]
        if all(_is_a_sum(reading, key) for key in own.values()):
            summed.update(own.values())
        elif reading.is_whole and (own := _not_explained(own, reading, listed, listed_lines, latest)):
            lost |= own
            if _changes_the_leader(own, listed, latest):
                overturned.add(race)
            is_tail &= _came_last(own, listed, listed_lines, latest)
            units, names = set(listed.unit), set(listed.candidate)
            splits_a_place |= any(key[1] in units and (key[3] in names or len(names) < 2) for key in own.values())
    races, places = {key[0] for key in lost.values()}, {key[1] for key in lost.values()} - {""}
    size = max(len(places), sum(not rows_of[race] for race in races))
    is_replaced = latest.is_new(lines).sum() >= len(lost)
    looks_cut = not is_replaced and (size >= _MANY or (is_tail and (splits_a_place or size > 1)))
    # The loss of the last place alone cannot be told from its deletion, which is far more common.
    may_be_cut = is_tail and bool(places) and places.isdisjoint(reading.counts.unit)
    doubted = races if may_be_cut else overturned
    return Missing(frozenset(lost.values()), frozenset(summed), looks_cut, frozenset(() if is_replaced else doubted))


def with_totals_over(gone: frozenset[Key], latest: LatestCounts) -> dict[str, tuple[Line, ...]]:
    """The lines to withdraw, by race, with their totals, so that the totals' fall is no cause for doubt."""
    keys = sorted(latest.keys_in({key[0] for key in gone}).values()) if gone else []
    running = {(key[0], key[3]) for key in keys if key not in gone}
    lowered = [key for key in gone if (key[0], key[3]) in running]
    places = {(race, "") for race, *_ in lowered} | {(race, unit) for race, unit, mode, _ in lowered if mode}
    lines: defaultdict[str, list[Line]] = defaultdict(list)
    for key in keys:
        race, unit, mode, name = key
        if key in gone or ((race, unit) in places and not (unit and mode)):
            lines[race].append((unit, mode, name))
    return {race: tuple(own) for race, own in lines.items()}


def _changes_the_leader(gone: dict[int, Key], listed: Counts, latest: LatestCounts) -> bool:
    race, unit, mode, name = np.array(list(gone.values()), object).T
    lost = Counts.of(race=race, unit=unit, mode=mode, candidate=name, votes=latest.votes(np.array(list(gone))))
    now = race_totals(listed).get(race[0], Counter())
    before = now + race_totals(lost)[race[0]]
    return bool(now and before) and now.most_common(1)[0][0] != before.most_common(1)[0][0]


def _is_a_sum(reading: Reading, key: Key) -> bool:
    race, unit, _, name = key
    return (race, name) in reading.summing_lines or (race, unit) in reading.summing_units


def _not_explained(
    gone: dict[int, Key], reading: Reading, listed: Counts, lines: Ints, latest: LatestCounts
) -> dict[int, Key]:
    """A race's missing lines, but for the newest, which an old copy lacks, and bad pools and modes left unread."""
    fallen = set(listed.unit[(listed.votes < latest.votes(lines)) & (listed.status != UNREADABLE)])
    if len(fallen - {""}) > 1 or np.fmax.reduce(listed.stamp, initial=np.nan) < latest.newest_stamp(list(gone)):
        return {}
    unsplit = set(listed.unit) - set(listed.unit[listed.mode != ""]) - fallen
    return {
        line: (race, unit, mode, name)
        for line, (race, unit, mode, name) in gone.items()
        if not (mode and unit in unsplit) and not (reading.damage and is_pool(name))
    }


def _came_last(gone: dict[int, Key], listed: Counts, lines: Ints, latest: LatestCounts) -> bool:
    """Whether the missing lines were the race's last. A total that a reader derives can come anywhere."""
    placed = ((listed.unit != "") | (not any(listed.unit))) & ~latest.is_new(lines)
    own = [line for line, key in gone.items() if key[1]] or list(gone)
    return bool(latest.positions(np.array(own)).min() > latest.positions(lines[placed]).max(initial=-1))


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
            add_metadata(connection, Metadata(change.time, change.feed, self.described))


class Differ:
    def __init__(self) -> None:
        self._latest: defaultdict[str, LatestCounts] = defaultdict(LatestCounts)
        self._known: defaultdict[str, defaultdict[str, Description]] = defaultdict(partial(defaultdict, Description))
        self._cut_off: dict[str, frozenset[Key]] = {}  # the lines that a feed's last reply lacked at its end
        self._send_changes: set[str] = set()  # feeds that have been seen to leave out what has not changed
        self._sums: dict[str, tuple[set[tuple[str, str]], set[tuple[str, str]]]] = {}  # lines and units, so far
        self._problems: dict[str, str] = {}

    def recall(self, changes: Iterable[Change], sayings: Iterable[Metadata]) -> None:
        """Takes up what was recorded and stored after all that it knows."""
        events: Iterable[Metadata | Change] = merge(sayings, changes, key=attrgetter("time"))
        for event in events:
            if isinstance(event, Metadata):
                self._forget(event.feed, {race: news for race, news in event.races.items() if news.relists})
                self._remember(event.feed, event.races)
            else:
                self._latest[event.feed].remember(event)

    def record(self, feed: str, time: datetime, reading: Reading) -> Diff:
        summing_lines, summing_units = self._sums.setdefault(feed, (set(), set()))
        summing_lines.update(reading.summing_lines)
        summing_units.update(reading.summing_units)
        reading = with_known_ids(without_lapsed_totals(reading, summing_lines, summing_units), self._known[feed])
        reading = without_new_slices(reading, self._known[feed], self._latest[feed])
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
            is_listed |= np.array([race in relisted for race in given.race.tolist()], bool)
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
        self._problems[feed] = reading.problem
        lacks_rows = bool(len(latest.not_among(lines)))
        if feed == REPORTERS and lacks_rows:  # we make it ourselves, so it is never cut short
            return Missing(frozenset(latest.keys_not_among(lines).values()))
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
        """Marks races that lost rows as ambiguous, since they can look complete with the wrong winner."""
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
                news[race_id].places.setdefault(unit, UnitInfo())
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
    """Whether a candidate or mode goes as another comes, or new lines hold just the votes of those that go."""
    for column in (KEYS.index("candidate"), KEYS.index("mode")):
        old, new = {key[column] for key in before}, {key[column] for key in after}
        if old - new and new - old:
            return True
    gone, come = before.keys() - after.keys(), after.keys() - before.keys()
    return 0 < sum(before[key] for key in gone) == sum(after[key] for key in come)


def _changed_places(known: dict[str, UnitInfo], units: Units) -> dict[str, UnitInfo]:
    """The units of which a reply says something new. What it leaves out has not changed."""
    electorates = [None if isnan(size) else size for size in units.electorate.tolist()]
    listed = zip(
        units.id.tolist(), zip(units.name.tolist(), units.group.tolist(), electorates, strict=True), strict=True
    )
    merged = (
        (unit, UnitInfo(*said).over(known.get(unit, UnitInfo()))) for unit, said in listed if known.get(unit) != said
    )
    return {unit: place for unit, place in merged if known.get(unit) != place}
