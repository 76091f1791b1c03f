"""Decides what is worth an alert. All that it remembers is the alerts themselves, so a restart repeats none."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from forecaster.desk.alerts import calls, certification, counts, margins, projections
from forecaster.desk.alerts.chambers import chamber_alert, retraction_unseen
from forecaster.desk.alerts.digest import Prominence, digest
from forecaster.desk.alerts.feeds import disagreement_alert, feed_alert
from forecaster.desk.alerts.race_update import RaceUpdate
from forecaster.desk.alerts.watches import watch_alerts
from forecaster.desk.standing import Standing
from forecaster.election.alert import OUTCOMES, TAKEN_BACK, Alert, AlertKind, CountCheck, FeedHealth
from forecaster.election.forecast import NightForecast
from forecaster.election.history import RaceHistory
from forecaster.election.race import Race
from forecaster.election.site_options import Watch
from forecaster.phrases import phrase
from forecaster.text import LONG_AGO

_REVIEW_EVERY = timedelta(seconds=10)  # with no new forecast, only the end of a pause can bring a race's alert
_WITHHELD = phrase("the race's figures are withheld until its polls close")
_GONE = phrase("the race is no longer in the results")

# In the order that they are decided: each sees what those before it have just told.
_RULES = (
    counts.first_votes,
    counts.correction,
    counts.settled_count,
    counts.flagged_count,
    projections.retraction,
    certification.reversal,
    counts.big_batch,
    counts.lead_change,
    counts.unsettled_lead,
    projections.favourite_change,
    projections.projection,
    certification.certified,
    calls.calls,
    projections.threshold_retraction,
    projections.threshold,
    margins.recount_range,
    margins.out_of_reach,
    watch_alerts,
)
# These take back an outcome that was told, whatever has become of its race since.
_RETRACTIONS = (projections.retraction, projections.threshold_retraction, certification.reversal)
# For a race whose forecast is not shown: what needs no model, and what takes back the model's earlier word.
_WITHOUT_FORECAST = (*_RETRACTIONS, certification.certified, calls.calls)
# An alert is only noted when one of these, in the same update, tells its news.
_TOLD_BY = {
    AlertKind.FIRST_VOTES: {AlertKind.PROJECTION, AlertKind.CERTIFIED},
    AlertKind.BIG_BATCH: {AlertKind.PROJECTION, AlertKind.LEAD_CHANGE},
    AlertKind.FAVOURITE_CHANGE: {AlertKind.PROJECTION},
    AlertKind.OUT_OF_REACH: {AlertKind.PROJECTION},
}


@dataclass(frozen=True, slots=True)
class Background:
    """What some alerts need besides the forecast."""

    histories: Mapping[str, RaceHistory] = field(default_factory=dict)
    checks: Mapping[str, CountCheck] = field(default_factory=dict)
    holdovers: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    projects: bool = True  # readers are told of the model's projections
    watches: Mapping[str, Sequence[tuple[Watch, str]]] = field(default_factory=dict)
    digests: bool = True  # or else every alert is told to every reader


class AlertDesk:
    def __init__(self, history: Iterable[Alert]) -> None:
        self._past: defaultdict[tuple[str, str], list[Alert]] = defaultdict(list)
        self._reviewed: NightForecast | None = None
        self._review_again = LONG_AGO
        self._awaited_since: datetime | None = None
        for alert in history:
            self._past[alert.kind.about, alert.subject].append(alert)

    def review(
        self, forecast: NightForecast, feeds: Sequence[FeedHealth], now: datetime, known: Background | None = None
    ) -> list[Alert]:
        """The alerts that are new. Store them all, and show those that have text."""
        new: list[Alert] = []
        if forecast is not self._reviewed or now >= self._review_again:
            new += self._of_night(forecast, now, known or Background())
            self._reviewed, self._review_again = forecast, now + _REVIEW_EVERY
        for feed in feeds:
            past = self._past["feed", feed.name]
            new += self._keep(feed_alert(feed, past, self._awaited_since, now))
            new += self._keep(disagreement_alert(feed, past, forecast, now))
        return new

    def _of_night(self, forecast: NightForecast, now: datetime, known: Background) -> Iterator[Alert]:
        flags = {name: check.flags for name, check in known.checks.items()}
        updates = [
            RaceUpdate(
                Standing(race),
                self._past["race", name],
                now,
                known.histories.get(name),
                flags.get(name, ()),
                known.projects and race.race.shows_forecast,
                known.watches.get(name, ()),
            )
            for name, race in forecast.races.items()
        ]
        contested = [update for update in updates if update.standing.contested]
        self._awaited_since = _awaited_since([update.standing for update in contested])
        prominence = Prominence.of([update.standing.forecast for update in contested]) if known.digests else None
        for update in contested:
            yield from self._of_race(update, prominence)
        quiet = (each for update in contested for each in update.past if each.is_quiet and each.kind in OUTCOMES)
        yield from self._keep(digest(quiet, self._past["night", ""], forecast.races, now))
        for update in (update for update in updates if not update.standing.contested):
            alerts = [alert for rule in _RETRACTIONS for alert in rule(update)] if update.past else []
            yield from self._keep(*alerts, *calls.calls_alone(update.standing.race, update.past, now))
        for race, reason in self._unseen(forecast):
            past = self._past["race", race.id]
            yield from self._keep(
                *projections.retractions_unseen(race, reason, past, now),
                *certification.reversal_unseen(race, reason, past, now),
                *calls.calls_alone(race, past, now),
            )
        yield from self._of_chambers(forecast, updates, now, known)

    def _of_chambers(
        self, forecast: NightForecast, updates: Sequence[RaceUpdate], now: datetime, known: Background
    ) -> Iterator[Alert]:
        shown = {chamber.name for chamber in forecast.chambers}
        for past in [past for (kind, name), past in self._past.items() if kind == "chamber" and name not in shown]:
            yield from self._keep(retraction_unseen(past, now))
        for chamber in forecast.chambers:
            races = [update for update in updates if update.standing.race.chamber == chamber.name]
            held = known.holdovers.get(chamber.name, {})
            yield from self._keep(chamber_alert(chamber, races, held, self._past["chamber", chamber.name], now))

    def _unseen(self, forecast: NightForecast) -> list[tuple[Race, str]]:
        """The races of which readers see no figures, each with the reason. A failed fit takes nothing back."""
        there = {*forecast.races, *(race.id for race in forecast.withheld), *(race.id for race, _ in forecast.unfitted)}
        gone = (key for (kind, key), past in self._past.items() if past and kind == "race" and key not in there)
        return [*((race, _WITHHELD) for race in forecast.withheld), *((Race(key, key), _GONE) for key in gone)]

    def _keep(self, *alerts: Alert | None) -> Iterator[Alert]:
        for alert in filter(None, alerts):
            self._past[alert.kind.about, alert.subject].append(alert)
            yield alert

    def _of_race(self, update: RaceUpdate, prominence: Prominence | None) -> list[Alert]:
        race = update.standing.race
        past = self._past["race", race.id]
        first = len(past)
        for rule in _RULES if race.shows_forecast else _WITHOUT_FORECAST:
            for alert in rule(update):
                past.append(alert)
        if len(past) == first:
            return []
        told = {alert.kind for alert in past[first:] if alert.text}
        past[first:] = [
            replace(alert, text="") if alert.mark != TAKEN_BACK and told & _TOLD_BY.get(alert.kind, set()) else alert
            for alert in past[first:]
        ]
        if prominence:
            past[first:] = [
                replace(each, is_quiet=bool(each.text) and prominence.is_quiet(each, update)) for each in past[first:]
            ]
        return past[first:]


def _awaited_since(standings: Sequence[Standing]) -> datetime | None:
    """From when counts have been due in a race that is still open; None if none is waiting for any."""
    due = (
        standing.race.polls_close or LONG_AGO
        for standing in standings
        if (standing.race.polls_close or standing.counted) and not (standing.settled or standing.complete)
    )
    return min(due, default=None)
