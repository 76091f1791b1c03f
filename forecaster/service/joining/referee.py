"""For a race that several feeds give: when it moves to another, and when two of them disagree."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta

from forecaster.election.alert import Disagreement, FeedHealth
from forecaster.service.joining.choices import Choices
from forecaster.service.joining.comparison import Comparison
from forecaster.service.joining.router import Router
from forecaster.service.joining.teams import Team

_FAILING = 2  # failures in a row
_FAR_AHEAD = 0.02  # of the larger count, before a feed that is alive loses one race
_DAWN = datetime.min.replace(tzinfo=UTC)


class Referee:
    """It remembers nothing, so a restart or `run --once` decides as a daemon that had run all along."""

    def __init__(self, router: Router, choices: Choices, health: Mapping[str, FeedHealth], now: datetime) -> None:
        self._router, self._choices, self._health, self._now = router, choices, health, now

    def moves(self) -> dict[str, str]:
        """No move is to a feed with fewer votes, so readers never see a count step back."""
        moves: dict[str, str] = {}
        for race, standing, other, comparison in self._pairs():
            teams = self._router.plan.teams[race]
            comes_back = teams.index(other) < teams.index(standing) and comparison.lead >= 0
            if self._answers(other) and (comes_back or self._has_stopped(race, standing, other, comparison)):
                moves.setdefault(race, other.name)
        return moves

    def disagreements(self) -> Iterator[tuple[str, Disagreement]]:
        """Each with the name of the feed that the race does not stand on."""
        for race, standing, other, comparison in self._pairs():
            settled = all(self._answers(team) and self._is_quiet(race, team) for team in (standing, other))
            if comparison.contradicts or (settled and comparison.differs):
                name, (ours, theirs) = max(comparison.votes.items(), key=lambda item: abs(item[1][0] - item[1][1]))
                detail = f"{name} has {ours:,} votes in “{standing.name}” and {theirs:,} in “{other.name}”."
                yield other.members[0].feed, Disagreement(race, standing.name, detail)

    def _pairs(self) -> Iterator[tuple[str, Team, Team, Comparison]]:
        plan = self._router.plan
        for race, teams in plan.teams.items():
            for other in teams:
                if other is not (standing := plan.stands_on[race]):
                    totals = (self._router.totals(race, team) for team in (standing, other))
                    yield race, standing, other, Comparison.of(*totals)

    def _has_stopped(self, race: str, standing: Team, other: Team, comparison: Comparison) -> bool:
        if comparison.lead <= 0:
            return False
        health = [self._health.get(member.feed) or FeedHealth(member.feed) for member in standing.members]
        if any(feed.failures >= _FAILING for feed in health):
            return True
        # The wait starts with the first votes that the standing feed has not matched, or every first batch would move.
        last = self._last_move(race, standing)
        unmatched = (part.first_move_after(last) for part in self._router.subtotals(race, other))
        since = min(filter(None, unmatched), default=last)
        deadline = self._now - self._patience(standing)
        is_silent = any((feed.last_change or _DAWN) <= deadline for feed in health)
        is_far_behind = comparison.lead > _FAR_AHEAD * comparison.size
        return since <= deadline and (is_silent or is_far_behind) and not comparison.contradicts

    def _answers(self, team: Team) -> bool:
        return all(member.feed in self._health and not self._health[member.feed].failures for member in team.members)

    def _is_quiet(self, race: str, team: Team) -> bool:
        return self._last_move(race, team) <= self._now - self._patience(team)

    def _last_move(self, race: str, team: Team) -> datetime:
        return max((part.moves[-1] for part in self._router.subtotals(race, team) if part.moves), default=_DAWN)

    def _patience(self, team: Team) -> timedelta:
        return timedelta(seconds=max(self._choices.feed(member.feed).patience for member in team.members))
