"""Turns the feeds' changes into the reports that a forecast stands on."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace

import numpy as np

from forecaster.election.report import Counts, Report
from forecaster.screening.cells import STATUSES
from forecaster.service.joining.plan import Plan, Route
from forecaster.service.joining.subtotal import Subtotal
from forecaster.service.joining.teams import Team
from forecaster.store.counts import Change


class Router:
    """Its plan may be replaced by one that extends it, but for races that it is then told to forget."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._subtotals: defaultdict[str, dict[str, Subtotal]] = defaultdict(dict)  # by race and feed

    def forget(self, races: Iterable[str]) -> None:
        for race in races:
            self._subtotals.pop(race, None)

    def subtotals(self, race: str, team: Team) -> list[Subtotal]:
        return [self._subtotals[race].get(member.feed) or Subtotal() for member in team.members]

    def totals(self, race: str, team: Team) -> Counter[str]:
        totals: Counter[str] = Counter()
        for part in self.subtotals(race, team):
            totals.update(part.totals())
        return totals

    def report(self, change: Change) -> Report | None:
        by_id = {own: self._route(change, own) for own in set(change.counts.race.tolist())}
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
        given, rows_of = change.counts, defaultdict(list)
        for row, own in enumerate(given.race.tolist()):
            rows_of[own].append(row)
        counts = replace(given, race=given.race.copy(), unit=given.unit.copy(), candidate=given.candidate.copy())
        kept = np.zeros(len(counts), bool)
        for own, listed in rows_of.items():
            if route := by_id[own]:
                rows = np.array(listed)
                counts.race[rows], kept[rows] = route.race, route.stands
                if route.is_shared:
                    counts.candidate[rows] = [route.candidates[name] for name in given.candidate[rows].tolist()]
                    self._add_up(route.race, change, counts[rows])
                if route.is_shared and route.stands:
                    counts.unit[rows] = [route.units.get(unit, "") for unit in given.unit[rows].tolist()]
                    kept[rows] = (counts.unit[rows] != "") | (not route.is_part)
        return counts[kept]

    def _add_up(self, race: str, change: Change, counts: Counts) -> None:
        by_feed = self._subtotals[race]
        own = by_feed.get(change.feed) or by_feed.setdefault(change.feed, Subtotal())
        own.take(change.time, counts)
        own.thin_moves(by_feed.values())

    def _summed(self, race: str) -> Counts | None:
        """The parts' own totals may hold votes that are in no unit, so their sum is the race's total."""
        team = self.plan.stands_on[race]
        parts = self.subtotals(race, team)
        if not any(part.has_total for part in parts):
            return None
        totals = self.totals(race, team)
        parts += [Subtotal()] * team.lacks_members
        expected, reporting, precincts = np.sum([part.progress for part in parts], axis=0)
        return Counts.of(
            race=race,
            candidate=np.array(list(totals), object),
            votes=list(totals.values()),
            expected_votes=expected,
            precincts_reporting=reporting,
            precincts_total=precincts,
            status=min((part.status for part in parts), key=STATUSES.index),
        )
