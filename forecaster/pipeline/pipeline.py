"""From the store to the site: refit if anything calls for it, decide the alerts, record, publish."""

import io
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from forecaster.desk.alerts.alert_desk import AlertDesk, Background
from forecaster.election.alert import Alert, FeedHealth
from forecaster.election.forecast import NightForecast, RaceDetail, RaceForecast
from forecaster.engine.result import Result
from forecaster.ingest.input_versions import Inputs
from forecaster.inputs.config import Config
from forecaster.matching.candidates import alerts_as_named, watched
from forecaster.pipeline.addressing import address_alerts
from forecaster.pipeline.forecast_history import Additions, ForecastHistory
from forecaster.pipeline.store_follower import StoreFollower
from forecaster.site.private.desk_page import DeskState
from forecaster.site.publisher import Publisher
from forecaster.site.table import write_rows
from forecaster.store import published
from forecaster.store.database import Database
from forecaster.text import LONG_AGO, format_time

log = logging.getLogger(__name__)


class Pipeline:
    """Takes the store to the site. After an error in `update` it may be ahead of the store, so make a new one."""

    def __init__(self, database: Database, publisher: Publisher, config: Config) -> None:
        self._database, self._publisher = database, publisher
        with database.reading() as connection:
            self._remembered = published.read_alerts(connection)
            self._forecast_history = ForecastHistory(published.read_histories(connection))
        self._config, self._watches = config, config.watches
        self._decided = 0  # decisions that the pages have shown
        self._recall()
        self.follower = StoreFollower(database)
        self.result: Result | None = None  # of the last refit
        self._public = NightForecast(LONG_AGO, {})  # what readers may see of it
        self._details: Mapping[str, RaceDetail] = {}
        self._background, self._is_published = Background(), True
        self._next_change: datetime | None = None
        self._problems: dict[str, str] = {}

    def update(self, time: datetime, inputs: Inputs, feeds: Sequence[FeedHealth]) -> None:
        """Refits once for all that has come, if anything has, and then decides the alerts and stores both."""
        before = result = self.result
        added, has_news = Additions({}, {}, {}, {}), self.follower.catch_up(inputs, feeds, time)
        if result is None or has_news or (self._next_change and self._next_change <= time):
            result, added = self._refit(time)
        feeds = self.follower.with_sources(feeds)
        alerts = self._desk.review(self._public, feeds, time, self._background)
        problems = {feed.name: feed.problem for feed in feeds if feed.problem}
        if result is before and not alerts and problems == self._problems:
            return
        # Recorded first: after a crash an alert is then shown late, but never raised twice.
        with self._database.writing() as connection:
            published.add_alerts(connection, alerts)
            address_alerts(connection, self._config, alerts, self._public, self._publisher.language)
            published.rename_races(connection, added.new_ids)
            published.rename_candidates(connection, added.renamed)
            published.add_moments(connection, added.grown)
            published.remove_moments(connection, added.thinned)
            if changes := _changed_rows(before.forecast if before else None, result.forecast):
                published.add_forecast(connection, time, changes)
        self._problems, self._is_published = problems, False
        self._remembered += alerts
        for alert in filter(_is_told, alerts):
            self._alerts.append(alert)
            log.log(logging.DEBUG if alert.is_quiet else logging.INFO, "%s", alert.text)

    def _refit(self, time: datetime) -> tuple[Result, Additions]:
        engine, projects = self.follower.engine, self._publisher.options.projects
        races = self.result and self.result.forecast.races.keys()
        forecast, _, checks, fit = result = engine.result(time)
        self._public, self._details = result.for_readers(projects)
        self._next_change = engine.next_change()
        added = self._forecast_history.record(forecast, fit)
        if added.renamed or races != forecast.races.keys():
            self._remembered = alerts_as_named(self._remembered, forecast.races)
            self._recall()
        watches, notes = watched(self._watches, forecast)
        self._background = Background(
            self._forecast_history.histories,
            checks.races,
            engine.election.holdovers,
            projects,
            watches,
            self._publisher.options.digests,
        )
        self.result = result._replace(checks=checks._replace(notes=(*checks.notes, *notes)))
        return self.result, added

    def _recall(self) -> None:
        self._alerts = list(filter(_is_told, self._remembered))
        self._desk = AlertDesk(self._remembered)

    def publish(self, feeds: Sequence[FeedHealth], drawing_seconds: float) -> None:
        """Hands the last result to the site, or else draws more of the pages that wait. It may be tried again."""
        if self.result and not self._is_published:
            histories = dict(self._forecast_history.histories)
            engine = self.follower.engine
            decided = {decision.race for decision in engine.decisions[self._decided :]}
            night = self._public, self._details, self._alerts, feeds, histories
            self._publisher.publish(*night, drawing_seconds, engine.notices, decided, self.result.checks.awaited)
            self._is_published, self._decided = True, len(engine.decisions)
        else:
            self._publisher.draw_backlog(drawing_seconds)

    def desk_state(self, time: datetime, feeds: Sequence[FeedHealth]) -> DeskState:
        assert self.result  # `update` came first
        follower, (forecast, _, checks, _) = self.follower, self.result
        return DeskState(
            time,
            forecast,
            follower.with_sources(feeds),
            self._alerts,
            checks,
            follower.engine.decisions,
            follower.fallbacks,
        )


def _is_told(alert: Alert) -> bool:
    return bool(alert.text)


def _changed_rows(before: NightForecast | None, after: NightForecast) -> str:
    old = before.races if before else {}
    changed = {name: race for name, race in after.races.items() if not _same_rows(old.get(name), race)}
    table = io.StringIO()
    write_rows(table, replace(after, races=changed), format_time(after.time), spell=str)  # an export makes them safe
    return table.getvalue()


def _same_rows(before: RaceForecast | None, after: RaceForecast) -> bool:
    return before is not None and (before.remaining, before.candidates) == (after.remaining, after.candidates)
