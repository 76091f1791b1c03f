"""Turns the feeds' changes into the reports that a forecast stands on."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace

import numpy as np

from forecaster.election.report import STATUSES, UNREADABLE, Counts, Report
from forecaster.election.totals import as_counter
from forecaster.service.joining.merging import Merger
from forecaster.service.joining.plan import Plan, Route
from forecaster.service.joining.subtotal import Subtotal
from forecaster.service.joining.teams import Team
from forecaster.store.counts import Change


class Router:
    """Its plan may be replaced by one that extends it. Any race for which that is not so must be rewound."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.touched: set[str] = set()  # shared races whose feeds are yet to be compared again
        self._subtotals: defaultdict[str, dict[str, Subtotal]] = defaultdict(dict)  # by race and feed
        self._merger = Merger()

    def rewind(self, races: set[str], earlier: Plan) -> list[tuple[str, str]]:
        """The feeds' races whose changes must all be reported again. After a mere move, that spares the other feeds."""
        sums = {race for race, team in self.plan.stands_on.items() if team.is_sum}
        afresh = self.plan.rerouted(earlier, Route.keeps_subtotal_of) | (races & sums)
        self.touched |= races
        for race in afresh:
            self._subtotals.pop(race, None)
        routes = self.plan.routes.items()
        again = [key for key, way in routes if way and way.race in (races if way.stands else afresh)]
        self._merger.forget(again)
        return again

    def subtotals(self, race: str, team: Team) -> list[Subtotal]:
        return [self._subtotals[race].get(member.feed) or Subtotal() for member in team.members]

    def totals(self, race: str, team: Team) -> Counter[str]:
        totals: Counter[str] = Counter()
        for part in self.subtotals(race, team):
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
        """The parts' own totals may hold votes that are in no unit, so their sum is the race's total."""
        team = self.plan.stands_on[race]
        parts = self.subtotals(race, team)
        if not any(part.has_total for part in parts):
            return None
        totals = self.totals(race, team)
        # A unit's unreadable row goes on to the ledger itself, but a part's total is seen only in this sum.
        unreadable = {name for part in parts for name, unit, _ in part.unreadable if not unit}
        totals.update(dict.fromkeys(sorted(unreadable), 0))
        parts += [Subtotal()] * team.lacks_members
        expected, reporting, precincts = np.sum([part.progress for part in parts], axis=0)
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
    """Without the rows that a later reply took back."""
    counts, kept = change.counts, np.ones(len(change.counts), bool)
    withdrawn = {race: route.withdrawn for race, route in by_id.items() if route and route.withdrawn}
    for row, race in enumerate(counts.race.tolist()) if withdrawn else ():
        if race in withdrawn:
            line = counts.unit[row], counts.mode[row], counts.candidate[row]
            kept[row] = change.time >= withdrawn[race].get(line, change.time)
    return change if kept.all() else replace(change, counts=counts[kept], lines=change.lines[kept])
