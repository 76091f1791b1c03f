"""A feed's alerts: failing, silent, recovered, and at odds with another."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from forecaster.desk.alerts.race_update import PAUSE
from forecaster.desk.figures import listed, span
from forecaster.election.alert import Alert, AlertKind, FeedHealth, Rank
from forecaster.election.entries import REPORTERS
from forecaster.election.forecast import NightForecast, RaceForecast
from forecaster.feeds.reading import feed_label
from forecaster.phrases import EnglishOnly, joined, phrase, plural

_FAILURES = 2  # in a row: one lost request is no news
_FAILURES_AFTER_RECOVERY = 6  # so that a feed which comes and goes is not announced each time
_PROBATION = timedelta(minutes=10)
_SILENCE = timedelta(minutes=15)  # doubles with each silence told, as counts slow down through a night


def feed_alert(feed: FeedHealth, past: Sequence[Alert], awaited_since: datetime | None, now: datetime) -> Alert | None:
    """Tells of a feed's failure, silence or recovery, given its `past` alerts. Only a due count is missed."""
    last = next((alert for alert in reversed(past) if alert.kind is not AlertKind.FEEDS_DISAGREE), None)
    if last and last.kind is AlertKind.FEED_FAILING:
        answers = not feed.failures and feed.last_good and feed.last_good >= last.time
        return (
            _alert(feed, AlertKind.FEED_RECOVERED, phrase("The feed “{feed}” can be read again.", feed=feed.name), now)
            if answers
            else None
        )
    if feed.failures >= _failures_to_tell(feed, last, now):
        return _alert(feed, AlertKind.FEED_FAILING, joined(" ", is_failing(feed), its_problem(feed)), now)
    if not feed.last_change or feed.name == REPORTERS:
        return None
    if last and last.kind is AlertKind.FEED_SILENT:
        moves = feed.last_change >= last.time
        news = phrase("The feed “{feed}” is sending new counts again.", feed=feed.name)
        return _alert(feed, AlertKind.FEED_RECOVERED, news, now) if moves else None
    patience = _SILENCE * (1 << sum(alert.kind is AlertKind.FEED_SILENT for alert in past))
    if awaited_since and now - max(feed.last_change, awaited_since, last.time if last else awaited_since) >= patience:
        news = phrase(
            "The feed “{feed}” has sent no new counts for {time}.", feed=feed.name, time=span(now - feed.last_change)
        )
        return _alert(feed, AlertKind.FEED_SILENT, news, now)
    return None


def disagreement_alert(feed: FeedHealth, past: Sequence[Alert], forecast: NightForecast, now: datetime) -> Alert | None:
    """Tells of two feeds that disagree. Each race is told once, and several go in one alert."""
    told = [alert for alert in past if alert.kind is AlertKind.FEEDS_DISAGREE]
    known = {key for alert in told for key in alert.mark.split("\n")}
    public = (each for each in feed.disagreements if _has_public_votes(forecast.races.get(each.race), now))
    new = {key: each for each in public if (key := repr((each.race, each.other))) not in known}
    if not new or (told and now - told[-1].time < PAUSE):
        return None
    first = next(iter(new.values()))
    race = forecast.races[first.race].race.name
    races = listed([race, plural("{count} other race", "{count} other races", len(new) - 1)]) if len(new) > 1 else race
    text = joined(
        " ",
        phrase("The feeds “{other}” and “{feed}” disagree on {races}.", other=first.other, feed=feed.name, races=races),
        EnglishOnly(first.detail),
        phrase("The forecast stands on “{feed}”.", feed=first.other),
    )
    return Alert(now, AlertKind.FEEDS_DISAGREE, feed.name, "", text, Rank.NEWS, "\n".join(new))


def _has_public_votes(forecast: RaceForecast | None, now: datetime) -> bool:
    """Until then a feed's figures may be a test or under embargo, and are for the desk page alone."""
    return forecast is not None and forecast.counted > 0 and (forecast.race.polls_close or now) <= now


def is_failing(feed: FeedHealth) -> str:
    return phrase("The feed “{feed}” is failing.", feed=feed.name)


def its_problem(feed: FeedHealth) -> str:
    """The problem, to follow a sentence that has named the feed."""
    return EnglishOnly(re.sub(rf"^{re.escape(feed_label(feed.name))}(?= [a-z])", "It", feed.problem))


def _failures_to_tell(feed: FeedHealth, last: Alert | None, now: datetime) -> int:
    if last is None:
        return _FAILURES if feed.last_good else 1
    on_probation = last.kind is AlertKind.FEED_RECOVERED and now - last.time < _PROBATION
    return _FAILURES_AFTER_RECOVERY if on_probation else _FAILURES


def _alert(feed: FeedHealth, kind: AlertKind, news: str, now: datetime) -> Alert:
    rank = Rank.URGENT if kind is AlertKind.FEED_FAILING else Rank.NEWS
    return Alert(now, kind, feed.name, "", news, rank)
