"""The alerts as readers get them: the banner at the head of every page, the log, Atom, and a list for notifications."""

import re
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import lru_cache, partial
from typing import NamedTuple

import orjson

from forecaster.desk.alerts.story import TAKEN_BACK
from forecaster.election.alert import Alert, AlertKind, FeedHealth, Rank
from forecaster.election.decision import EDITORS
from forecaster.election.forecast import NightForecast
from forecaster.election.group import Group
from forecaster.election.times import format_time
from forecaster.site.names import group_file, race_file

_IN_BANNER, _AT_TOP, _IN_ATOM, _IN_JSON = 2, 5, 500, 1000
_FRESH = timedelta(minutes=30)  # for this long, an alert keeps lesser ones out of the banner
_IDS = uuid.UUID("6f1d5c0e-8a53-4b7c-9d21-3e0b7a4c92f8")  # the namespace of our Atom ids
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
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


_File = tuple[str, object, Callable[[], str]]  # its name, what it shows, and a way to draw it


def notice_files(
    render: Callable[..., str],
    forecast: NightForecast,
    alerts: Sequence[Alert],
    feeds: Sequence[FeedHealth],
    groups: Sequence[Group] = (),
) -> Iterator[_File]:
    """For the whole night and for each group. The list comes first, as a page asks for it once the banner changes."""
    items = alert_items(alerts, forecast)
    members = {group_file(group.name): _members(group, forecast) for group in groups}
    state = {"time": forecast.time, "newest": len(alerts), **feed_notices(alerts, feeds)}
    state["unfitted"] = [race.name for race, _ in forecast.unfitted]
    yield "alerts.json", (items, members), partial(_as_json, items[-_IN_JSON:], members)
    yield from _files(render, items, state, None)
    for group in groups:
        subjects = members[group_file(group.name)]
        yield from _files(render, [item for item in items if _concerns(item.alert, subjects)], state, group)


def _files(
    render: Callable[..., str], items: list[Item], state: dict[str, object], group: Group | None
) -> Iterator[_File]:
    board = group_file(group.name) if group else ""
    log, banner = (f"{name}-{board}" if group else f"{name}.html" for name in ("alerts", "banner"))
    atom = board.replace(".html", ".atom") or "alerts.atom"
    newest_first = sorted(items, key=lambda item: (item.alert.time, item.alert.rank, item.number), reverse=True)
    draw = partial(render, **state, group=group, board=board, log_file=log, atom_file=atom, banner_file=banner)
    yield banner, (items, state), lambda: draw("alerts/banner.html.j2", news=_banner(newest_first))
    yield log, items, lambda: draw("alerts/log.html.j2", items=newest_first, top=_top_news(newest_first))
    feed = partial(draw, "alerts/feed.atom.j2", items=newest_first[:_IN_ATOM], atom_id=atom_id)
    yield atom, items, lambda: _NOT_XML.sub("", feed())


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


def feed_notices(alerts: Sequence[Alert], feeds: Sequence[FeedHealth]) -> dict[str, list[FeedHealth]]:
    states = (AlertKind.FEED_FAILING, AlertKind.FEED_SILENT, AlertKind.FEED_RECOVERED)
    state = {alert.subject: alert.kind for alert in alerts if alert.kind in states}
    return {
        "failing": [feed for feed in feeds if feed.failures],
        "silent": [feed for feed in feeds if state.get(feed.name) is AlertKind.FEED_SILENT and not feed.failures],
    }


def _members(group: Group, forecast: NightForecast) -> set[tuple[str, str]]:
    """Its races, and each chamber that it holds whole."""
    races = [each.race for each in forecast.races.values()]
    inside = {race.id for race in races if group.holds(race)}
    chambers = {race.chamber for race in races} - {race.chamber for race in races if race.id not in inside}
    return {("race", race) for race in inside} | {("chamber", name) for name in chambers}


def _concerns(alert: Alert, subjects: set[tuple[str, str]]) -> bool:
    return alert.kind.about == "feed" or (alert.kind.about, alert.subject) in subjects


def _one_a_subject(items: Sequence[Item]) -> list[Item]:
    """The first word on each race or chamber, unless it has been withdrawn."""
    first: dict[tuple[str, str], Item] = {}
    for item in items:
        if item.alert.kind.about != "feed" and not item.withdrawn:
            first.setdefault((item.alert.kind.about, item.alert.subject), item)
    return list(first.values())


def _banner(newest_first: list[Item]) -> list[Item]:
    """A recent retraction goes first, then recent news by rank, so that a busy minute cannot bury either."""

    def weight(item: Item) -> tuple[bool, int]:
        is_fresh = newest_first[0].alert.time - item.alert.time < _FRESH
        return (bool(item.undoes) and item.alert.rank is Rank.URGENT, item.alert.rank) if is_fresh else (False, -1)

    news = _one_a_subject([item for item in newest_first if item.alert.rank > Rank.ROUTINE])
    return _one_a_subject(sorted([*news, *_routine(newest_first)], key=weight, reverse=True))[:_IN_BANNER]


def _routine(items: list[Item]) -> list[Item]:
    return [item for item in items if item.alert.rank is Rank.ROUTINE]


def _top_news(newest_first: list[Item]) -> list[Item]:
    """Only once the log is too long to take in."""
    urgent = _one_a_subject([item for item in newest_first if item.alert.rank is Rank.URGENT])
    urgent.sort(key=lambda item: item.alert.kind.about != "chamber")
    return urgent[:_AT_TOP] if len(newest_first) > 3 * _AT_TOP else []


def _as_json(items: Sequence[Item], members: dict[str, set[tuple[str, str]]]) -> str:
    entries = [
        {
            "number": item.number,
            "time": format_time(item.alert.time),
            "kind": item.alert.kind,
            "rank": item.alert.rank,
            "about": item.alert.kind.about,
            "subject": item.alert.subject,
            "heading": item.heading,
            "text": item.alert.text,
            "withdrawn": item.withdrawn,
            "page": item.page,
            "groups": [board for board, subjects in members.items() if _concerns(item.alert, subjects)],
        }
        for item in items
    ]
    return orjson.dumps({"version": 1, "alerts": entries}).decode()


@lru_cache(maxsize=4 * _IN_ATOM)
def atom_id(*parts: str | datetime) -> str:
    """The same for the same parts, in any run."""
    return uuid.uuid5(
        _IDS, repr([format_time(part) if isinstance(part, datetime) else str(part) for part in parts])
    ).urn
