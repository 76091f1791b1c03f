"""For a race that several feeds give: when their counts disagree, and when it moves from one to another."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from forecaster.election.alert import Disagreement, FeedHealth
from forecaster.election.race import is_candidate
from forecaster.election.report import Contradiction, as_counter
from forecaster.reconcile.race_config import RaceConfig
from forecaster.reconcile.race_sources import RaceSource
from forecaster.reconcile.router import Router, Subtotal
from forecaster.text import LONG_AGO

# These two are parts of the larger count.
_TOLERANCE = 0.005
_LOPSIDED_GAP = 0.05  # that is too large to be one candidate's alone
_LEVEL = 0.8  # of a count, for another to be about as far along
_FAILING = 2  # failures in a row
_FAR_AHEAD = 0.02  # of the larger count, before a feed that is alive loses one race


@dataclass(frozen=True, slots=True)
class Comparison:
    votes: Mapping[str, tuple[int, int]]  # the standing feed's, then the other's

    @classmethod
    def of(cls, ours: Mapping[str, int], theirs: Mapping[str, int]) -> Self:
        """Compares the candidates whom both feeds give, as one may leave out write-ins."""
        names = ours.keys() & theirs.keys() or {*ours, *theirs}
        return cls({name: (ours.get(name, 0), theirs.get(name, 0)) for name in sorted(names)})

    @property
    def size(self) -> int:
        return max(map(sum, zip(*self.votes.values(), strict=True)), default=0)

    @property
    def gaps(self) -> list[int]:
        return [theirs - ours for ours, theirs in self.votes.values()]

    @property
    def lead(self) -> int:
        return sum(self.gaps)

    @property
    def differs(self) -> bool:
        both_count = all(map(any, zip(*self.votes.values(), strict=True)))
        return both_count and sum(map(abs, self.gaps)) > _TOLERANCE * self.size

    @property
    def is_crossed(self) -> bool:
        """Whether each feed is ahead for somebody, by more than their difference in size accounts for."""
        apart = sum(map(abs, self.gaps))
        return (apart - abs(self.lead)) / 2 > _TOLERANCE * self.size + abs(self.lead) / 2

    @property
    def is_lopsided(self) -> bool:
        """Whether the gap is all one candidate's, and the rest have about the same votes in both."""
        apart, sums = sum(map(abs, self.gaps)), [sum(side) for side in zip(*self.votes.values(), strict=True)]
        for ours, theirs in self.votes.values() if apart > _LOPSIDED_GAP * self.size else ():
            if abs(theirs - ours) > 0.95 * apart and min(ours, theirs) < _LEVEL * min(sums):
                fewer, more = sorted((sums[0] - ours, sums[1] - theirs))
                return fewer >= _LEVEL * more
        return False

    @property
    def contradicts(self) -> bool:
        """Whether they differ in a way that no lag explains."""
        return self.differs and (self.is_crossed or self.is_lopsided)

    @property
    def has_other_leader(self) -> bool:
        """Whether the other feed's leader is behind in the standing one, which lacks some of that one's votes."""
        pairs = [pair for name, pair in self.votes.items() if is_candidate(name)]
        ours, theirs = max(pairs, key=lambda pair: pair[::-1], default=(0, 0))
        return ours < theirs and ours < max(pairs)[0] and all(map(any, zip(*pairs, strict=True)))


class Contradictions:
    """Tracks backups' counts that no lag explains. Only stored counts decide, so a restart finds the same."""

    def __init__(self) -> None:
        self._by_race: dict[str, dict[str, Contradiction]] = {}

    @property
    def current(self) -> list[Contradiction]:
        return [each for by_feed in self._by_race.values() for each in by_feed.values()]

    def update(self, router: Router, time: datetime) -> list[Contradiction]:
        """Returns those that began, changed or ended with what the router has taken since the last update."""
        news: list[Contradiction] = []
        for race in sorted(router.touched):
            before, now = self._by_race.pop(race, {}), {}
            for other in router.plan.sources.get(race, ()):
                if other is not router.plan.stands_on[race] and (votes := _other_count(router, race, other)):
                    now[other.name] = Contradiction(time, race, other.name, tuple(sorted(votes.items())))
            news += (each for feed, each in now.items() if feed not in before or before[feed].votes != each.votes)
            news += (Contradiction(time, race, feed) for feed in before if feed not in now)
            if now:
                self._by_race[race] = now
        router.touched.clear()
        return news


def _other_count(router: Router, race: str, other: RaceSource) -> dict[str, int]:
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


class Failover:
    """Decides moves between feeds. It remembers nothing, so a restart decides as a daemon that ran all along."""

    def __init__(self, router: Router, config: RaceConfig, health: Mapping[str, FeedHealth], now: datetime) -> None:
        self._router, self._config, self._health, self._now = router, config, health, now

    def moves(self) -> dict[str, str]:
        """The source to which each race should move now: never one with fewer votes, so no count steps back."""
        moves: dict[str, str] = {}
        for race, standing, other, comparison in self._pairs():
            sources = self._router.plan.sources[race]
            comes_back = sources.index(other) < sources.index(standing) and comparison.lead >= 0
            if self._answers(other) and (comes_back or self._has_stopped(race, standing, other, comparison)):
                moves.setdefault(race, other.name)
        return moves

    def disagreements(self) -> Iterator[tuple[str, Disagreement]]:
        """The races on which two feeds disagree, each with the name of the feed that it does not stand on."""
        for race, standing, other, comparison in self._pairs():
            settled = all(self._answers(source) and self._is_quiet(race, source) for source in (standing, other))
            if comparison.contradicts or (settled and comparison.differs):
                name, (ours, theirs) = max(comparison.votes.items(), key=lambda item: abs(item[1][0] - item[1][1]))
                detail = f"{name} has {ours:,} votes in “{standing.name}” and {theirs:,} in “{other.name}”."
                yield other.feeds[0], Disagreement(race, standing.name, detail)

    def _pairs(self) -> Iterator[tuple[str, RaceSource, RaceSource, Comparison]]:
        plan = self._router.plan
        for race, sources in plan.sources.items():
            for other in sources:
                if other is not (standing := plan.stands_on[race]):
                    totals = (self._router.totals(race, source) for source in (standing, other))
                    yield race, standing, other, Comparison.of(*totals)

    def _has_stopped(self, race: str, standing: RaceSource, other: RaceSource, comparison: Comparison) -> bool:
        if comparison.lead <= 0:
            return False
        health = [self._health.get(feed) or FeedHealth(feed) for feed in standing.feeds]
        if any(feed.failures >= _FAILING for feed in health):
            return True
        # The wait starts with the first votes that the standing feed has not matched, or every first batch would move.
        last = self._last_move(race, standing)
        unmatched = (part.first_move_after(last) for part in self._router.subtotals(race, other))
        since = min(filter(None, unmatched), default=last)
        deadline = self._now - self._patience(standing)
        is_silent = any((feed.last_change or LONG_AGO) <= deadline for feed in health)
        is_far_behind = comparison.lead > _FAR_AHEAD * comparison.size
        return since <= deadline and (is_silent or is_far_behind) and not comparison.contradicts

    def _answers(self, source: RaceSource) -> bool:
        return all(feed in self._health and not self._health[feed].failures for feed in source.feeds)

    def _is_quiet(self, race: str, source: RaceSource) -> bool:
        return self._last_move(race, source) <= self._now - self._patience(source)

    def _last_move(self, race: str, source: RaceSource) -> datetime:
        return max((part.moves[-1] for part in self._router.subtotals(race, source) if part.moves), default=LONG_AGO)

    def _patience(self, source: RaceSource) -> timedelta:
        return timedelta(seconds=max(self._config.feed(feed).patience for feed in source.feeds))
