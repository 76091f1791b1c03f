"""Finds the races in which a backup's count cannot be the standing feed's at an earlier or later moment."""

from collections import Counter
from datetime import datetime

from forecaster.election.contradiction import Contradiction
from forecaster.election.totals import as_counter
from forecaster.service.joining.comparison import Comparison
from forecaster.service.joining.router import Router
from forecaster.service.joining.subtotal import Subtotal
from forecaster.service.joining.teams import Team


class Contradictions:
    """They depend only on the feeds' stored counts, so a restart and an export find the same."""

    def __init__(self) -> None:
        self._by_race: dict[str, dict[str, Contradiction]] = {}

    @property
    def current(self) -> list[Contradiction]:
        return [each for by_feed in self._by_race.values() for each in by_feed.values()]

    def update(self, router: Router, time: datetime) -> list[Contradiction]:
        """Those that began, changed or ended with what the router has taken since the last update."""
        news: list[Contradiction] = []
        for race in sorted(router.touched):
            before, now = self._by_race.pop(race, {}), {}
            for other in router.plan.teams.get(race, ()):
                if other is not router.plan.stands_on[race] and (votes := _other_count(router, race, other)):
                    now[other.name] = Contradiction(time, race, other.name, tuple(sorted(votes.items())))
            news += (each for feed, each in now.items() if feed not in before or before[feed].votes != each.votes)
            news += (Contradiction(time, race, feed) for feed in before if feed not in now)
            if now:
                self._by_race[race] = now
        router.touched.clear()
        return news


def _other_count(router: Router, race: str, other: Team) -> dict[str, int]:
    """The race's votes if the other feed is right; nothing if it agrees, or only lags."""
    standing = router.plan.stands_on[race]
    whole = Comparison.of(router.totals(race, standing), router.totals(race, other))
    ours, theirs = router.subtotals(race, standing), router.subtotals(race, other)
    is_pair = len(ours) == len(theirs) == 1
    is_level = is_pair and ours[0].milestone is not None and ours[0].milestone == theirs[0].milestone
    if whole.contradicts or whole.has_other_leader or (is_level and whole.differs):
        return {name: votes for name, (_, votes) in whole.votes.items()}
    # A feed that lags in some places can still contradict the count of others.
    if is_pair and whole.differs and (gaps := _gaps_in_units(ours[0], theirs[0])):
        return {name: max(votes + gaps[name], 0) for name, (votes, _) in whole.votes.items()}
    return {}


def _gaps_in_units(ours: Subtotal, theirs: Subtotal) -> Counter[str]:
    gaps: Counter[str] = Counter()
    for unit in ours.votes.units.keys() & theirs.votes.units.keys() - {""}:
        own, other = (as_counter(side.votes.in_unit(unit)) for side in (ours, theirs))
        if own != other and (place := Comparison.of(own, other)).contradicts:
            gaps.update(dict(zip(place.votes, place.gaps, strict=True)))
    return gaps
