"""Turns the feeds' changes into the reports that a forecast stands on, and keeps each feed's count of a shared race."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from datetime import datetime
from math import nan
from typing import NamedTuple

import numpy as np

from forecaster.election.report import STATUSES, UNREADABLE, Counts, Report, VoteTable, as_counter
from forecaster.reconcile.plan import Plan, Route
from forecaster.reconcile.race_sources import RaceSource
from forecaster.store.counts import Change


class Subtotal:
    """One feed's votes in a race that it shares with others, and when they moved. Rehearsal votes count as none."""

    def __init__(self) -> None:
        self.moves: list[datetime] = []  # when the votes changed: the first, the last, and some between
        self.has_total = False  # a row for the whole race
        self.progress = (nan, nan, nan)  # of that row
        self.precincts = (nan, nan)  # reporting and in all, when that row last gave both
        self.status = ""
        self.unreadable: set[tuple[str, str, str]] = set()  # candidate, unit and mode; each keeps its last good figure
        self.votes = VoteTable()
        self._progressed: datetime | None = None  # when the precincts reporting last changed
        self._taken: datetime | None = None

    def take(self, change: Change, rows: Sequence[int], names: Mapping[str, str]) -> bool:
        """Whether its votes moved. A change that it has had already does nothing."""
        if self._taken and change.time <= self._taken:
            return False
        self._taken, counts, has_moved = change.time, change.counts, False
        for row in rows:
            name, unit, mode = names[counts.candidate[row]], counts.unit[row], counts.mode[row]
            if counts.status[row] == UNREADABLE:
                self.unreadable.add((name, unit, mode))
                self.has_total |= not unit
                continue
            self.unreadable.discard((name, unit, mode))
            if not counts.test[row]:
                has_moved |= self.votes.put(unit, mode, name, counts.votes.item(row))
            elif name in self.votes.names:  # a rehearsal's made-up names are never listed
                has_moved |= self.votes.put(unit, mode, name, 0)
            if unit:
                continue
            self.has_total = True
            if not mode:
                if counts.precincts_reporting[row] != self.progress[1]:
                    self._progressed = change.time
                self.progress = counts.expected_votes[row], counts.precincts_reporting[row], counts.precincts_total[row]
                if not np.isnan(self.progress[1:]).any():
                    self.precincts = self.progress[1:]
                self.status = counts.status[row]
        if has_moved:
            self.moves.append(change.time)
        return has_moved

    @property
    def milestone(self) -> tuple[float, ...] | None:
        """The precincts reporting and in all, if they tell how far the count is: no votes have come since."""
        is_current = self._progressed and self.moves and self.moves[-1] <= self._progressed
        return self.progress[1:] if is_current and 0 < self.progress[1] <= self.progress[2] else None

    def first_move_after(self, time: datetime) -> datetime | None:
        """When the votes next moved. It is exact for another feed's last move, and for any time before the first."""
        at = bisect_right(self.moves, time)
        return self.moves[at] if at < len(self.moves) else None

    def thin_moves(self, others: Iterable["Subtotal"]) -> None:
        answers = (self.first_move_after(other.moves[-1]) for other in others if other.moves)
        self.moves = sorted({*self.moves[:1], *filter(None, answers), *self.moves[-1:]})


class _SpelledVotes(NamedTuple):
    votes: int
    is_test: bool
    is_unreadable: bool


class Merger:
    def __init__(self) -> None:
        # By feed and its race; by unit, mode and present name; and by the feed's spelling.
        self._figures: defaultdict[tuple[str, str], dict[tuple[str, str, str], dict[str, _SpelledVotes]]] = defaultdict(
            dict
        )

    def forget(self, races: Iterable[tuple[str, str]]) -> None:
        for race in races:
            self._figures.pop(race, None)

    def merged(self, change: Change, routes: Mapping[str, Route | None]) -> Change:
        """The change with one row for all of a candidate's spellings in a cell."""
        names = {
            (race, own): name
            for race, route in routes.items()
            if route and route.is_shared and (merged := route.merged)
            for own, name in route.candidates.items()
            if name in merged
        }
        if not names:
            return change
        counts, rows_of = change.counts, defaultdict(list)
        for row, (race, own) in enumerate(zip(counts.race.tolist(), counts.candidate.tolist(), strict=True)):
            if (race, own) in names:
                rows_of[race, (counts.unit[row], counts.mode[row], names[race, own])].append(row)
        adding = {race for race, route in routes.items() if route and route.adds_spellings}
        votes, status, kept = counts.votes.copy(), counts.status.copy(), np.ones(len(counts), bool)
        for (race, cell), rows in rows_of.items():
            figures = self._figures[change.feed, race].setdefault(cell, {})
            for row in rows:
                figures[counts.candidate[row]] = _SpelledVotes(
                    votes.item(row), counts.test[row], status[row] == UNREADABLE
                )
            row = max(rows, key=votes.item)  # not one that was withdrawn, which says nothing of its place's progress
            kept[rows], kept[row] = False, True
            parts = [figure for figure in figures.values() if figure.is_test == counts.test[row]]
            votes[row] = (sum if race in adding else max)(part.votes for part in parts)
            if any(part.is_unreadable for part in parts):
                votes[row], status[row] = 0, UNREADABLE
        return replace(change, counts=replace(counts, votes=votes, status=status)[kept], lines=change.lines[kept])


class Router:
    """Turns changes into reports by a plan. A new plan must extend the last, or its races must be rewound."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.touched: set[str] = set()  # shared races whose feeds are yet to be compared again
        self._subtotals: defaultdict[str, dict[str, Subtotal]] = defaultdict(dict)  # by race and feed
        self._merger = Merger()

    def rewind(self, races: set[str], earlier: Plan) -> list[tuple[str, str]]:
        """Forgets these races, and returns the feeds' races to report again. A mere move spares the other feeds."""
        sums = {race for race, source in self.plan.stands_on.items() if source.is_sum}
        afresh = self.plan.rerouted(earlier, Route.keeps_subtotal_of) | (races & sums)
        self.touched |= races
        for race in afresh:
            self._subtotals.pop(race, None)
        routes = self.plan.routes.items()
        again = [key for key, way in routes if way and way.race in (races if way.stands else afresh)]
        self._merger.forget(again)
        return again

    def subtotals(self, race: str, source: RaceSource) -> list[Subtotal]:
        return [self._subtotals[race].get(member.feed) or Subtotal() for member in source.members]

    def totals(self, race: str, source: RaceSource) -> Counter[str]:
        totals: Counter[str] = Counter()
        for part in self.subtotals(race, source):
            totals.update(as_counter(part.votes.whole))
        return totals

    def report(self, change: Change) -> Report | None:
        by_id = {own: self._route(change, own) for own in set(change.counts.race.tolist())}
        change = self._merger.merged(_without_withdrawn(change, by_id), by_id)
        counts = change.counts
        if not all(route and route.race == own and not route.is_shared for own, route in by_id.items()):
            counts = self._routed(change, by_id)
        sums = sorted(route.race for route in by_id.values() if route and route.is_part and route.stands)
        if totals := [rows for race in sums if (rows := self._summed(race))]:
            counts = Counts(
                *(np.concatenate([getattr(one, key.name) for one in (counts, *totals)]) for key in fields(Counts))
            )
        return Report(change.time, counts) if len(counts) else None

    def _route(self, change: Change, own_id: str) -> Route | None:
        route = self.plan.routes[change.feed, own_id]
        return route if route and change.time >= (route.counts_from or change.time) else None

    def _routed(self, change: Change, by_id: Mapping[str, Route | None]) -> Counts:
        given = change.counts
        routes = list(map(by_id.__getitem__, given.race.tolist()))
        self._add_up(change, routes)
        kept = [
            (row, route.race, route.unit(unit), route.candidate(name))
            for row, (route, unit, name) in enumerate(zip(routes, given.unit, given.candidate, strict=True))
            if route and route.stands and (not route.is_part or route.unit(unit))
        ]
        rows, race, unit, candidate = np.array(kept, object).reshape(-1, 4).T
        return replace(given[rows.astype(np.int64)], race=race, unit=unit, candidate=candidate)

    def _add_up(self, change: Change, routes: Sequence[Route | None]) -> None:
        rows_of, route_of = defaultdict(list), {}
        for row, route in enumerate(routes):
            if route and route.is_shared:
                rows_of[route.race].append(row)
                route_of[route.race] = route
        self.touched.update(rows_of)
        for race, rows in rows_of.items():
            by_feed = self._subtotals[race]
            own = by_feed.get(change.feed) or by_feed.setdefault(change.feed, Subtotal())
            if own.take(change, rows, route_of[race].candidates):
                own.thin_moves(by_feed.values())

    def _summed(self, race: str) -> Counts | None:
        """The race-wide rows of a sum: its parts' own totals added up, as they may hold votes that are in no unit."""
        source = self.plan.stands_on[race]
        parts = self.subtotals(race, source)
        if not any(part.has_total for part in parts):
            return None
        totals = self.totals(race, source)
        # A unit's unreadable row goes on to the ledger itself, but a part's total is seen only in this sum.
        unreadable = {name for part in parts for name, unit, _ in part.unreadable if not unit}
        totals.update(dict.fromkeys(sorted(unreadable), 0))
        parts += [Subtotal()] * source.lacks_members
        expected, reporting, precincts = np.sum([(part.progress[0], *part.precincts) for part in parts], axis=0)
        if np.isnan(precincts):
            # With no number reporting, nobody is shown this one. It tells screening how many are known to be out.
            precincts = sum(every - some for some, every in (part.precincts for part in parts) if some < every)
        status = min((part.status for part in parts), key=STATUSES.index)
        return Counts.of(
            race=race,
            candidate=np.array(list(totals), object),
            votes=list(totals.values()),
            expected_votes=expected,
            precincts_reporting=reporting,
            precincts_total=precincts,
            status=np.array([UNREADABLE if name in unreadable else status for name in totals], object),
        )


def _without_withdrawn(change: Change, by_id: Mapping[str, Route | None]) -> Change:
    """The change without the rows that a later reply took back."""
    counts, kept = change.counts, np.ones(len(change.counts), bool)
    withdrawn = {race: route.withdrawn for race, route in by_id.items() if route and route.withdrawn}
    for row, race in enumerate(counts.race.tolist()) if withdrawn else ():
        if race in withdrawn:
            line = counts.unit[row], counts.mode[row], counts.candidate[row]
            kept[row] = change.time >= withdrawn[race].get(line, change.time)
    return change if kept.all() else replace(change, counts=counts[kept], lines=change.lines[kept])
