"""From the store to the site: refit if anything calls for it, decide the alerts, record, publish."""

import io
import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from forecaster.desk.alerts.alert_desk import AlertDesk, Background
from forecaster.desk.alerts.watches import unmatched_watches
from forecaster.desk.embargo import for_readers
from forecaster.election.alert import Alert, FeedHealth, NightCheck
from forecaster.election.forecast import NightForecast, RaceForecast
from forecaster.election.times import format_time
from forecaster.election.watch import Watch
from forecaster.matching.respelling import alerts_as_named
from forecaster.service.intake.shelf import Inputs
from forecaster.service.newsroom.chronicle import Additions, Chronicle
from forecaster.service.newsroom.closing_times import Remarks
from forecaster.service.newsroom.stored_night import StoredNight
from forecaster.site.private.desk_view import DeskState
from forecaster.site.publisher import Publisher
from forecaster.site.table import write_rows
from forecaster.store import history, published
from forecaster.store.database import Database

log = logging.getLogger(__name__)


class Newsroom:
    """After an error in `update` its memory may be ahead of the store, so make a new one."""

    def __init__(self, database: Database, publisher: Publisher, watches: Sequence[Watch]) -> None:
        self._database, self._publisher = database, publisher
        with database.reading() as connection:
            self._remembered = published.read_alerts(connection)
            self._chronicle = Chronicle(history.read_histories(connection))
        self._watches = watches
        self._recall()
        self._checks = NightCheck({})
        self._night = StoredNight(database)
        self._forecast: NightForecast | None = None
        self._public = NightForecast(datetime.min.replace(tzinfo=UTC), {})  # what readers may see of it
        self._unpublished: NightForecast | None = None
        self._next_change: datetime | None = None
        self._problems: dict[str, str] = {}

    def update(self, time: datetime, inputs: Inputs, feeds: Sequence[FeedHealth]) -> None:
        """However many reports have come, this is one refit; and none if nothing has changed."""
        before = forecast = self._forecast
        added, projects = Additions({}, {}, {}, {}), self._publisher.look.projects
        has_news = self._night.catch_up(inputs, feeds, time)
        feeds = self._night.with_sources(feeds)
        if forecast is None or has_news or (self._next_change and self._next_change <= time):
            forecast = self._forecast = self._night.engine.forecast(time)
            self._public = forecast if projects else for_readers(forecast)
            self._next_change = self._night.engine.next_change()
            added = self._chronicle.record(forecast, self._night.engine.fit)
            if before is None or added.renamed or before.races.keys() != forecast.races.keys():
                self._remembered = alerts_as_named(self._remembered, forecast.races)
                self._recall()
            checks = self._night.engine.checks()
            self._checks = checks._replace(notes=(*checks.notes, *unmatched_watches(self._watches, forecast)))
        known = Background(self._chronicle.histories, self._checks.races, inputs.election.holdovers, projects)
        alerts = self._desk.review(self._public, feeds, time, known)
        problems = {feed.name: feed.problem for feed in feeds if feed.problem}
        if forecast is before and not alerts and problems == self._problems:
            return
        # Recorded first: after a crash an alert is then shown late, but never raised twice.
        with self._database.writing() as connection:
            published.add_alerts(connection, alerts)
            history.rename_races(connection, added.new_ids)
            history.rename_candidates(connection, added.renamed)
            history.add_moments(connection, added.grown)
            history.remove_moments(connection, added.thinned)
            if changes := _changed_rows(before, forecast):
                published.add_forecast(connection, time, changes)
        self._problems = problems
        self._remembered += alerts
        for alert in filter(_is_told, alerts):
            self._alerts.append(alert)
            log.info("%s", alert.text)
        self._unpublished = self._public

    def _recall(self) -> None:
        self._alerts = list(filter(_is_told, self._remembered))
        self._desk = AlertDesk(self._remembered, self._watches)

    def publish(self, feeds: Sequence[FeedHealth], drawing_seconds: float) -> None:
        """Only after an `update` that ended well, as pages read the live engine. It may itself be tried again."""
        if self._unpublished:
            details, histories = self._night.engine.details(), self._chronicle.histories
            self._publisher.publish(self._unpublished, details, self._alerts, feeds, histories, drawing_seconds)
            self._unpublished = None
        else:
            self._publisher.draw_backlog(drawing_seconds)

    def save_if_due(self) -> None:
        self._night.save_if_due()

    def closing_times(self, time: datetime) -> Remarks:
        return self._night.closing_times(time)

    def desk_state(self, time: datetime, feeds: Sequence[FeedHealth]) -> DeskState:
        decisions = self._night.engine.decisions
        forecast = self._forecast or NightForecast(time, {})
        feeds = self._night.with_sources(feeds)
        return DeskState(time, forecast, feeds, self._alerts, self._checks, decisions, self._night.fallbacks)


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
