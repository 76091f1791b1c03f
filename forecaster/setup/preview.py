"""One look at every source of a config, and what the daemon would make of it, with nothing stored."""

from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from time import monotonic

from propcache import cached_property

from forecaster.election.alert import Disagreement, FeedHealth
from forecaster.election.election import Election
from forecaster.election.errors import ForecasterError
from forecaster.election.metadata import Overrides
from forecaster.election.report import Report, race_totals
from forecaster.engine.engine import Engine
from forecaster.feeds.fetching.protocols import fetch_once, read_fetched
from forecaster.feeds.formats import told_without_keys
from forecaster.feeds.reading import Reading, Reply, sentence
from forecaster.feeds.secrets import without_keys
from forecaster.ingest.diff import Differ
from forecaster.ingest.input_versions import FETCHED_POLLS, parse_inputs
from forecaster.inputs.config import POLLS_NAME, Config
from forecaster.inputs.settings.feeds import FeedSection, PollsSection
from forecaster.matching.overrides import with_overrides
from forecaster.reconcile.failover import Failover
from forecaster.reconcile.plan import Catalogue
from forecaster.reconcile.race_config import RaceConfig
from forecaster.reconcile.router import Router
from forecaster.store.inputs import Files
from forecaster.store.metadata import Metadata

_AT_ONCE = 8
_UNREAD = "Reached, but not read: "


@dataclass(frozen=True, slots=True)
class FeedTrial:
    feed: FeedSection
    reply: Reply
    seconds: float
    reading: Reading | None = None
    problem: str = ""  # a sentence with no address or key


def try_feeds(config: Config) -> list[FeedTrial]:
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        fetched = list(pool.map(_timed, config.feeds))
    return [_read(feed, *fetch) for feed, fetch in zip(config.feeds, fetched, strict=True)]


def readings_of(trials: list[FeedTrial]) -> dict[str, Reading]:
    return {trial.feed.name: trial.reading for trial in trials if trial.reading}


def with_fetched_polls(source: PollsSection, files: Files) -> Election:
    """What the user's files say, with the polls that are kept elsewhere."""
    reply = fetch_once(source)
    if reply.problem:
        raise ForecasterError(sentence(POLLS_NAME, reply.problem))
    try:
        with told_without_keys(POLLS_NAME, source.addresses, reply.parts):
            return parse_inputs({**files, FETCHED_POLLS: without_keys(reply.body or b"", source.addresses)})
    except ForecasterError as error:
        raise ForecasterError(f"{_UNREAD}{error}") from None


def _timed(feed: FeedSection) -> tuple[Reply, float]:
    start = monotonic()
    return fetch_once(feed), monotonic() - start


def _read(feed: FeedSection, reply: Reply, seconds: float) -> FeedTrial:
    try:
        return FeedTrial(feed, reply, seconds, read_fetched(feed, reply))
    except ForecasterError as error:
        return FeedTrial(feed, reply, seconds, problem=f"{'' if reply.problem else _UNREAD}{error}")


@dataclass(frozen=True, eq=False)
class Preview:
    election: Election  # with the overrides laid over it
    overrides: Overrides
    reports: list[Report]  # just before now
    feeds_of: Mapping[str, list[str]]  # by race: the feed, or sum of feeds, that it stands on, then its backups
    disagreements: list[Disagreement]

    @cached_property
    def engine(self) -> Engine:
        engine = Engine(self.election)
        engine.take_all(self.reports)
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
    """Routes one reading of each feed, by its name. `election` is what the user's files say."""
    race_config, catalogue, changes, now = RaceConfig.of(config), Catalogue(), [], datetime.now(UTC)
    for number, (feed, reading) in enumerate(readings.items(), -len(readings)):
        change, news = Differ().record(feed, now + timedelta(microseconds=number), reading)
        catalogue.take(Metadata(change.time, feed, news))
        changes.append(change)
    plan = catalogue.plan(race_config, election)
    router = Router(plan)
    reports = list(filter(None, map(router.report, changes)))
    failover = Failover(router, race_config, {feed: FeedHealth(feed) for feed in readings}, now)
    feeds_of = {race: [source.name for source in sources] for race, sources in plan.sources.items()}
    disagreements = [one for _, one in failover.disagreements()]
    return Preview(with_overrides(election, plan.overrides), plan.overrides, reports, feeds_of, disagreements)
