"""The alerts as readers get them: the banner on every page, the log, Atom, and a list for notifications."""

import re
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import lru_cache, partial
from itertools import takewhile
from typing import NamedTuple

from forecaster.desk.standing import Standing
from forecaster.election.alert import OUTCOMES, TAKEN_BACK, Alert, AlertKind, FeedHealth, Rank
from forecaster.election.decision import EDITORS, Decision
from forecaster.election.forecast import NightForecast
from forecaster.election.site_options import Group
from forecaster.phrases import phrase
from forecaster.site.files import File, board_files, group_file, race_file
from forecaster.site.theme import Theme
from forecaster.text import format_time, json_text

_HEADINGS = {
    AlertKind.FIRST_VOTES: phrase("First votes"),
    AlertKind.LEAD_CHANGE: phrase("Lead change"),
    AlertKind.FAVOURITE_CHANGE: phrase("New favorite"),
    AlertKind.PROJECTION: phrase("Projection"),
    AlertKind.RETRACTION: phrase("Retraction"),
    AlertKind.CERTIFIED: phrase("Certified"),
    AlertKind.CALL: phrase("Wire call"),
    AlertKind.CALL_WITHDRAWN: phrase("Call withdrawn"),
    AlertKind.RECOUNT_RANGE: phrase("Recount range"),
    AlertKind.OUT_OF_REACH: phrase("Out of reach"),
    AlertKind.THRESHOLD: phrase("Threshold"),
    AlertKind.BIG_BATCH: phrase("Big batch"),
    AlertKind.CORRECTION: phrase("Correction"),
    AlertKind.FLAGGED_COUNT: phrase("Count in doubt"),
    AlertKind.FEEDS_DISAGREE: phrase("Feeds disagree"),
    AlertKind.WATCH: phrase("Watched figure"),
    AlertKind.MAJORITY: phrase("Majority"),
    AlertKind.MAJORITY_IN_DOUBT: phrase("Retraction"),
    AlertKind.FEED_FAILING: phrase("Feed failing"),
    AlertKind.FEED_SILENT: phrase("Feed silent"),
    AlertKind.FEED_RECOVERED: phrase("Feed recovered"),
    AlertKind.DIGEST: phrase("Digest"),
}
_IN_BANNER, _AT_TOP = 2, 5
_FRESH = timedelta(minutes=30)  # for this long, an alert keeps lesser ones out of the banner
_IN_ATOM, _IN_JSON = 500, 1000
_IDS = uuid.UUID("6f1d5c0e-8a53-4b7c-9d21-3e0b7a4c92f8")  # the namespace of our Atom ids
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class AlertItem(NamedTuple):
    """An alert as it is shown."""

    number: int  # from 1, in the order told
    alert: Alert
    page: str  # empty if it has none
    withdrawn: datetime | None = None  # by a later alert

    @property
    def heading(self) -> str:
        kind = self.alert.kind
        if kind is AlertKind.CALL and self.alert.call.by == EDITORS:
            return phrase("Editors’ call")
        if self.alert.mark == TAKEN_BACK:
            return phrase("Doubt settled") if kind is AlertKind.FLAGGED_COUNT else phrase("Reversal")
        return _HEADINGS[kind]

    @property
    def undoes(self) -> AlertKind | None:
        return self.alert.undoes


def alert_items(alerts: Sequence[Alert], forecast: NightForecast) -> list[AlertItem]:
    items: list[AlertItem] = []
    standing: dict[tuple[AlertKind | None, str, str, str], list[int]] = {}
    for alert in alerts:
        page = race_file(alert.subject) if alert.kind.about == "race" and alert.subject in forecast.races else ""
        item = AlertItem(len(items) + 1, alert, "index.html" if alert.kind.about in ("chamber", "night") else page)
        caller = alert.mark if AlertKind.CALL in (alert.kind, item.undoes) else ""
        for undone in standing.pop((item.undoes, alert.subject, alert.candidate, caller), ()):
            items[undone] = items[undone]._replace(withdrawn=alert.time)
        if not item.undoes:
            key = alert.kind, alert.subject, alert.candidate, caller
            # An outcome may be told again as more is known, and one retraction ends all that was said of it.
            earlier = standing.get(key, ()) if alert.kind in OUTCOMES else ()
            standing[key] = [*earlier, len(items)]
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
    return any(alert.undoes or alert.call.by == EDITORS for alert in recent)


def feed_notices(alerts: Sequence[Alert], feeds: Sequence[FeedHealth]) -> dict[str, list[FeedHealth]]:
    states = (AlertKind.FEED_FAILING, AlertKind.FEED_SILENT, AlertKind.FEED_RECOVERED)
    state = {alert.subject: alert.kind for alert in alerts if alert.kind in states}
    return {
        "failing": [feed for feed in feeds if feed.failures],
        "silent": [feed for feed in feeds if state.get(feed.name) is AlertKind.FEED_SILENT and not feed.failures],
    }


def banner_news(newest_first: list[AlertItem]) -> list[AlertItem]:
    """Picks the banner: a recent retraction, then recent news by rank, so that a busy minute cannot bury either."""

    def weight(item: AlertItem) -> tuple[bool, int]:
        is_fresh = newest_first[0].alert.time - item.alert.time < _FRESH
        return (bool(item.undoes) and item.alert.rank is Rank.URGENT, item.alert.rank) if is_fresh else (False, -1)

    news = _one_a_subject([item for item in newest_first if item.alert.rank > Rank.ROUTINE])
    return _one_a_subject(sorted([*news, *_routine(newest_first)], key=weight, reverse=True))[:_IN_BANNER]


def _routine(items: list[AlertItem]) -> list[AlertItem]:
    return [item for item in items if item.alert.rank is Rank.ROUTINE]


def top_news(newest_first: list[AlertItem]) -> list[AlertItem]:
    """Picks the alerts that head the log, once it is too long to take in."""
    urgent = _one_a_subject([item for item in newest_first if item.alert.rank is Rank.URGENT])
    urgent.sort(key=lambda item: item.alert.kind.about != "chamber")
    return urgent[:_AT_TOP] if len(newest_first) > 3 * _AT_TOP else []


def _one_a_subject(items: Sequence[AlertItem]) -> list[AlertItem]:
    """The first word on each race or chamber, unless it has been withdrawn."""
    first: dict[tuple[str, str], AlertItem] = {}
    for item in items:
        if item.alert.kind.about != "feed" and not item.withdrawn:
            first.setdefault((item.alert.kind.about, item.alert.subject), item)
    return list(first.values())


def alert_files(
    theme: Theme,
    forecast: NightForecast,
    alerts: Sequence[Alert],
    feeds: Sequence[FeedHealth],
    members: Mapping[Group, Collection[str]],
    notices: Sequence[Decision] = (),
) -> Iterator[File]:
    """The alerts' files for the whole night, and for each group of `members`, which holds its races' ids."""
    items = alert_items(alerts, forecast)
    groups = _groups_concerned(items, forecast, members)
    # The list comes first, as a page asks for it once the banner changes.
    every = list(zip(items, groups, strict=True))
    told = [pair for pair in every if not pair[0].alert.is_quiet]
    for name, pairs in (("alerts.json", told[-_IN_JSON:]), ("alerts-all.json", every[-_IN_JSON:])):
        yield File(name, pairs, partial(_as_json, pairs, theme.language.spell))
    own: dict[Group | None, list[AlertItem]] = {None: [item for item, _ in told]} | {group: [] for group in members}
    for item, concerned in zip(items, groups, strict=True):
        for group in concerned:
            own[group].append(item)
    state = {"time": forecast.time, "newest": len(alerts), **feed_notices(alerts, feeds)}
    state["unfitted"] = [race.name for race, _ in forecast.unfitted]
    state["notices"] = [notice for notice in notices if not notice.race]
    for whose, theirs in own.items():
        yield from _files(theme.render, theirs, state, whose, partial(_is_current, forecast))


def _is_current(forecast: NightForecast, alert: Alert) -> bool:
    """Whether the race's page still bears out what an alert said of a moment in the count."""
    race = forecast.races.get(alert.subject) if alert.kind.about == "race" else None
    if not race or alert.kind in OUTCOMES or alert.undoes in OUTCOMES:
        return True
    standing = Standing(race)
    if alert.kind is AlertKind.FLAGGED_COUNT and bool(race.count.flagged) == bool(alert.undoes):
        return False
    if alert.kind is AlertKind.FAVOURITE_CHANGE and standing.contested:
        return alert.candidate == standing.outlook[0].candidate and alert.leader == standing.ahead
    return alert.leader == standing.ahead or (alert.undoes is AlertKind.LEAD_CHANGE)


def _files(
    render: Callable[..., str],
    items: list[AlertItem],
    state: dict[str, object],
    group: Group | None,
    is_current: Callable[[Alert], bool],
) -> Iterator[File]:
    names = board_files(group)
    newest_first = sorted(items, key=lambda item: (item.alert.time, item.alert.rank, item.number), reverse=True)
    draw = partial(render, **state, group=group, files=names)

    def log() -> str:
        return draw("alerts/log.html.j2", file=names.log, items=newest_first, top=top_news(newest_first))

    def atom() -> str:
        return _NOT_XML.sub("", draw("alerts/feed.atom.j2", items=newest_first[:_IN_ATOM], atom_id=atom_id))

    def banner() -> str:
        return draw(
            "alerts/banner.html.j2", news=banner_news([item for item in newest_first if is_current(item.alert)])
        )

    yield File(names.banner, (items, state), banner)
    yield File(names.log, items, log, can_wait=True)
    yield File(names.atom, items, atom, can_wait=True)


def _groups_concerned(
    items: Sequence[AlertItem], forecast: NightForecast, members: Mapping[Group, Collection[str]]
) -> list[list[Group]]:
    """The groups that hear of each item: those that hold its race, or all of its chamber; for a feed, every one."""
    sizes = Counter(each.race.chamber for each in forecast.races.values())
    of_subject = defaultdict(list)
    for group, races in members.items():
        inside = Counter(forecast.races[race].race.chamber for race in races)
        chambers = [("chamber", name) for name in inside if inside[name] == sizes[name]]
        for subject in (*(("race", race) for race in races), *chambers):
            of_subject[subject].append(group)
    subjects = ((item.alert.kind.about, item.alert.subject) for item in items)
    return [list(members) if about == "feed" else of_subject[about, name] for about, name in subjects]


def _as_json(items: Sequence[tuple[AlertItem, list[Group]]], spell: Callable[[str], str]) -> str:
    entries = [
        {
            "number": item.number,
            "time": item.alert.time,
            "kind": item.alert.kind,
            "rank": item.alert.rank,
            "about": item.alert.kind.about,
            "subject": item.alert.subject,
            "heading": spell(item.heading),
            "text": spell(item.alert.text),
            "withdrawn": bool(item.withdrawn),
            "quiet": item.alert.is_quiet,
            "page": item.page,
            "groups": [group_file(group.name) for group in groups],
        }
        for item, groups in items
    ]
    return json_text({"version": 1, "alerts": entries})


@lru_cache(maxsize=4 * _IN_ATOM)
def atom_id(*parts: str | datetime) -> str:
    """An Atom id that is the same for the same parts, in any run."""
    spelt = [format_time(part) if isinstance(part, datetime) else str(part) for part in parts]
    return uuid.uuid5(_IDS, repr(spelt)).urn
