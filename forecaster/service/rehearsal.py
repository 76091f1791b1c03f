"""What the daemon would make of one reading of each feed, with no store."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from forecaster.election.alert import Disagreement, FeedHealth
from forecaster.election.election import Election
from forecaster.election.report import Report
from forecaster.feeds.reading import Reading
from forecaster.inputs.config import Config
from forecaster.matching.overlaying import overlaid
from forecaster.service.joining.catalogue import Catalogue
from forecaster.service.joining.choices import Choices
from forecaster.service.joining.referee import Referee
from forecaster.service.joining.router import Router
from forecaster.service.recorder import Recorder
from forecaster.store.sayings import Said


class Rehearsal(NamedTuple):
    election: Election
    reports: list[Report]  # just before now
    feeds_of: Mapping[str, list[str]]  # by race: the feed, or sum of feeds, that it stands on, then its backups
    disagreements: list[Disagreement]


def rehearse(config: Config, readings: Mapping[str, Reading], election: Election) -> Rehearsal:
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
    return Rehearsal(overlaid(election, plan.overlay), reports, feeds_of, [one for _, one in referee.disagreements()])
