"""The one worker: everything that stores, fits or publishes, on one thread."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from datetime import UTC, datetime
from math import inf
from time import monotonic

from forecaster.daemon.health import Problems
from forecaster.daemon.schedule import LEAST_STEP
from forecaster.election.alert import FeedHealth
from forecaster.election.entries import REPORTERS
from forecaster.election.errors import ForecasterError
from forecaster.election.site_options import SiteOptions
from forecaster.feeds.reading import Reading
from forecaster.garbage import without_collection
from forecaster.ingest.arrivals import Arrival
from forecaster.ingest.intake import Intake, Kept
from forecaster.inputs.config import FOLDER_NAME, Config
from forecaster.inputs.settings.site import read_site_options
from forecaster.pipeline.pipeline import Pipeline
from forecaster.site.files import keep_desk_private, remove_drafts
from forecaster.site.heartbeat import scheduled_pace
from forecaster.site.private.desk_page import DeskPage
from forecaster.site.publisher import Publisher
from forecaster.site.theme import Theme
from forecaster.store.database import Database
from forecaster.store.decisions import awaits_receipt
from forecaster.store.fetches import Fetch

_CHECK_FOLDER_EVERY = 0.9  # seconds

log = logging.getLogger(__name__)


class Worker:
    """Holds the intake and the pipeline. One that fails is made anew from the store, and the other carries on."""

    def __init__(self, config: Config, database: Database, label: str, time: datetime, once: bool = False) -> None:
        self._database, self._label, self._once = database, label, once
        self.problems = Problems()
        self.notes: list[str] = []  # for `status`; any thread may read them
        self.desk_address = ""
        self.last_round: datetime | None = None  # by the machine's clock
        self._heard: dict[str, FeedHealth] = {}  # since this start: an older silence was the daemon's, not a feed's
        self._folder_checked = monotonic()
        self._publisher: Publisher
        self.configure(config)
        self._intake: Intake | None = Intake(config, database, time)
        keep_desk_private(config.election.desk, config.election.site)
        remove_drafts(config.election.site)
        remove_drafts(config.election.desk)

    def configure(self, config: Config) -> None:
        """Takes up a config. After an error nothing has changed."""
        options, label = read_site_options(config.site, config.groups, config.maps), self._label
        if self._once and not config.site.pace:
            options = replace(options, pace=scheduled_pace(config.election.site, datetime.now(UTC)))
        elif config.publish:
            options = replace(options, pace=max(options.pace, config.publish.every))
        publisher = Publisher(config.election.site, config.election.name, label, options)
        # A template that is saved half edited changes nothing. At a start, ours stands in for it.
        if self.last_round and (new := set(publisher.failures) - set(self._publisher.failures)):
            raise ForecasterError(min(new))
        self._desk_theme = Theme(config.election.name, label, options)
        self._desk_page = DeskPage(config.election.desk, self._desk_theme, config.path)
        self._config, self._publisher, self._intake = config, publisher, None
        self.pipeline: Pipeline | None = None
        self._heard = {name: health for name, health in self._heard.items() if name in config.sources}

    @property
    def config(self) -> Config:
        return self._config

    @property
    def look(self) -> SiteOptions:
        return self._publisher.options

    @property
    def feeds(self) -> list[FeedHealth]:
        """Each feed's health, by name. Any thread may ask."""
        return sorted(self._heard.copy().values(), key=lambda feed: feed.name)

    def store(self, arrived: Arrival) -> FeedHealth:
        with self._using_intake(arrived.time) as intake:
            intake.take(arrived)
        return self._hear(intake.health(arrived.feed))

    def keep(self, fetch: Fetch) -> Kept:
        with self._using_intake(fetch.time) as intake:
            return intake.keep(fetch)

    def store_parsed(self, arrived: Arrival, kept: Kept, outcome: Reading | ForecasterError) -> FeedHealth:
        with self._using_intake(arrived.time) as intake:
            intake.take_parsed(arrived, kept, outcome)
        return self._hear(intake.health(arrived.feed))

    @property
    def has_backlog(self) -> bool:
        """Whether some pages are still to be drawn, which further rounds will do."""
        return self._publisher.has_backlog

    def draw_backlog(self, seconds: float) -> None:
        self._publisher.draw_backlog(seconds)

    def refresh(self, time: datetime, drawing_seconds: float = inf) -> None:
        """Does one round. Once the boards and data are out, draws other pages for about `drawing_seconds`.

        The heartbeat comes last, so that open pages warn their readers while any of this fails or hangs.
        """
        with self._using_intake(time) as intake:
            if monotonic() - self._folder_checked >= _CHECK_FOLDER_EVERY:
                self._folder_checked = monotonic()
                intake.versions.check_folder(time)
            if self.has_decisions():
                intake.take_up_decisions(time)
        if intake.health(REPORTERS).last_good:
            self._hear(intake.health(REPORTERS))
        if self._config.election.data:
            self._hear(intake.versions.health)
        pipeline, self.pipeline = self.pipeline, None
        self._check_clock(time, intake.timeline.now(time))
        # A new pipeline forecasts at once, and no two forecasts share a time.
        time = intake.timeline.now(time) if pipeline else intake.timeline.event(time)
        feeds = self.feeds
        # Each page that is drawn leaves cycles, so only a round that draws few can put off collecting them.
        with without_collection() if drawing_seconds < inf else nullcontext():
            pipeline = pipeline or Pipeline(self._database, self._publisher, self._config)
            pipeline.update(time, intake.versions.inputs, feeds)
            self.pipeline = pipeline
            pipeline.publish(feeds, drawing_seconds)
        state = pipeline.desk_state(time, feeds)
        self.problems.note("fit", " ".join(race.problem for race in state.forecast.unfitted))
        failures = dict.fromkeys((*self._publisher.failures, *self._desk_theme.failures.values()))
        self.problems.note("templates", " ".join(f"{each} Ours is used in its place." for each in failures))
        wrong, self.notes = pipeline.follower.closing_times(time)
        self.problems.note("closing times", " ".join(wrong))
        checks = state.checks._replace(notes=(*self.problems.current, *self.notes, *state.checks.notes))
        self._desk_page.publish(replace(state, checks=checks, problems=self.problems.current))
        self.beat()
        self.last_round = datetime.now(UTC)
        intake.save_if_due()
        pipeline.follower.save_if_due()

    def beat(self, finished: bool = False) -> None:
        self._publisher.beat(datetime.now(UTC), finished)
        self._desk_page.beat(datetime.now(UTC), finished)

    def has_decisions(self) -> bool:
        with self._database.reading() as connection:
            return awaits_receipt(connection)

    def _check_clock(self, time: datetime, latest: datetime) -> None:
        behind = "The machine's clock is behind the night's last stored time, so holds on counts will last longer."
        self.problems.note("timeline", behind if latest - time >= LEAST_STEP else "")

    def _guard_database(self) -> None:
        """Saves the database if its files were lost. Failing that, the night goes on in those that are still open."""
        try:
            self._database.save_if_lost()
        except (ForecasterError, OSError) as error:
            self.problems.note_failure("saving", error)
        else:
            self.problems.note("saving", "")
        self.problems.note("database", self._database.loss)

    @contextmanager
    def _using_intake(self, time: datetime) -> Iterator[Intake]:
        self._guard_database()
        intake, self._intake = self._intake, None
        yield (intake := intake or Intake(self._config, self._database, time))
        self._intake = intake

    def _hear(self, health: FeedHealth) -> FeedHealth:
        before = self._heard.get(health.name, FeedHealth(health.name))
        self._heard[health.name] = health
        if health.problem and health.problem != before.problem:
            source = self._config.sources.get(health.name)
            path = self._config.election.data if health.name == FOLDER_NAME else source and source.path
            log.warning("%s%s", f"{path}: " if path else "", health.problem)
        return health
