"""Alerts as they are shown: numbered, linked, and struck out once withdrawn."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from forecaster.desk.alerts.story import TAKEN_BACK
from forecaster.election.alert import Alert, AlertKind, FeedHealth
from forecaster.election.decision import EDITORS
from forecaster.election.forecast import NightForecast
from forecaster.site.names import race_file

_UNDOES = {
    AlertKind.RETRACTION: AlertKind.PROJECTION,
    AlertKind.CALL_WITHDRAWN: AlertKind.CALL,
    AlertKind.MAJORITY_IN_DOUBT: AlertKind.MAJORITY,
}
_HEADINGS = {
    AlertKind.CALL: "Wire call",
    AlertKind.FAVOURITE_CHANGE: "New favourite",
    AlertKind.FLAGGED_COUNT: "Count in doubt",
    AlertKind.MAJORITY_IN_DOUBT: "Retraction",
    AlertKind.WATCH: "Watched figure",
}


class Item(NamedTuple):
    """An alert as it is shown."""

    number: int  # from 1, in the order told
    alert: Alert
    page: str  # empty if it has none
    withdrawn: bool = False  # by a later alert

    @property
    def heading(self) -> str:
        kind = self.alert.kind
        if kind is AlertKind.CALL and self.alert.mark == EDITORS:
            return "Editors' call"
        return "Reversal" if self.alert.mark == TAKEN_BACK else _HEADINGS.get(kind, kind.replace("_", " ").capitalize())

    @property
    def undoes(self) -> AlertKind | None:
        return self.alert.kind if self.alert.mark == TAKEN_BACK else _UNDOES.get(self.alert.kind)


def alert_items(alerts: Sequence[Alert], forecast: NightForecast) -> list[Item]:
    items: list[Item] = []
    latest: dict[tuple[AlertKind | None, str, str, str], int] = {}
    for alert in alerts:
        page = race_file(alert.subject) if alert.kind.about == "race" and alert.subject in forecast.races else ""
        item = Item(len(items) + 1, alert, "index.html" if alert.kind.about == "chamber" else page)
        caller = alert.mark if AlertKind.CALL in (alert.kind, item.undoes) else ""
        if (undone := latest.get((item.undoes, alert.subject, alert.candidate, caller))) is not None:
            items[undone] = items[undone]._replace(withdrawn=True)
        latest[alert.kind, alert.subject, alert.candidate, caller] = len(items)
        items.append(item)
    return items


def alerts_by_race(alerts: Sequence[Alert]) -> defaultdict[str, list[Alert]]:
    of_race = defaultdict(list)
    for alert in alerts:
        if alert.kind.about == "race":
            of_race[alert.subject].append(alert)
    return of_race


def has_pressing_news(alerts: Sequence[Alert], since: datetime) -> bool:
    """Whether something was taken back, or editors made a call: the race's page must not go on saying otherwise."""
    recent = takewhile(lambda alert: alert.time >= since, reversed(alerts))
    return any(alert.kind in _UNDOES or alert.mark in (TAKEN_BACK, EDITORS) for alert in recent)


def feed_notices(alerts: Sequence[Alert], feeds: Sequence[FeedHealth]) -> dict[str, list[FeedHealth]]:
    states = (AlertKind.FEED_FAILING, AlertKind.FEED_SILENT, AlertKind.FEED_RECOVERED)
    state = {alert.subject: alert.kind for alert in alerts if alert.kind in states}
    return {
        "failing": [feed for feed in feeds if feed.failures],
        "silent": [feed for feed in feeds if state.get(feed.name) is AlertKind.FEED_SILENT and not feed.failures],
    }
