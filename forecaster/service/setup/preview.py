"""What the daemon would make of one reading of each feed, with no store."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

from forecaster.election.alert import Disagreement, FeedHealth
from forecaster.election.election import Election
from forecaster.election.overlay import Overlay
from forecaster.election.report import Report
from forecaster.election.totals import race_totals
from forecaster.feeds.reading import Reading
from forecaster.inputs.config import Config
from forecaster.matching.overlaying import overlaid
from forecaster.service.forecasting.engine import Engine
from forecaster.service.intake.recorder import Recorder
from forecaster.service.joining.catalogue import Catalogue
from forecaster.service.joining.choices import Choices
from forecaster.service.joining.referee import Referee
from forecaster.service.joining.router import Router
from forecaster.store.sayings import Said


@dataclass(frozen=True, eq=False)
class Preview:
    election: Election  # with the overlay laid over it
    overlay: Overlay
    reports: list[Report]  # just before now
    feeds_of: Mapping[str, list[str]]  # by race: the feed, or sum of feeds, that it stands on, then its backups
    disagreements: list[Disagreement]

    @cached_property
    def engine(self) -> Engine:
        engine = Engine(self.election)
        for report in self.reports:
            engine.take(report)
        return engine

    @cached_property
    def totals(self) -> dict[str, Counter[str]]:
        """Each race's votes by candidate, before any screening."""
        totals: dict[str, Counter[str]] = {}
        for report in self.reports:
            for race, votes in race_totals(report.counts).items():
                totals.setdefault(race, Counter()).update(votes)
        return totals


def preview_of(config: Config, readings: Mapping[str, Reading], election: Election) -> Preview:
    """`readings` are by the feeds' names, and `election` is what the user's files say."""
    choices, catalogue, changes, now = Choices.of(config), Catalogue(), [], datetime.now(UTC)
    for number, (feed, reading) in enumerate(readings.items(), -len(readings)):
        change, news = Recorder().record(feed, now + timedelta(microseconds=number), reading)
        catalogue.take(Said(change.time, feed, news))
        changes.append(change)
    plan = catalogue.plan(choices, election)
    router = Router(plan)
    reports = list(filter(None, map(router.report, changes)))
    referee = Referee(router, choices, {feed: FeedHealth(feed) for feed in readings}, now)
    feeds_of = {race: [team.name for team in teams] for race, teams in plan.teams.items()}
    disagreements = [one for _, one in referee.disagreements()]
    return Preview(overlaid(election, plan.overlay), plan.overlay, reports, feeds_of, disagreements)
