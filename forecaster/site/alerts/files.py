"""The banner at the head of every page, the log, Atom, and a list for notifications."""

import re
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache, partial

from forecaster.election.alert import Alert, FeedHealth
from forecaster.election.forecast import NightForecast
from forecaster.election.group import Group
from forecaster.election.times import format_time
from forecaster.json_text import json_text
from forecaster.site.alerts.items import Item, alert_items, feed_notices
from forecaster.site.alerts.top_news import banner_news, top_news
from forecaster.site.files import File
from forecaster.site.names import board_files, group_file

_IN_ATOM, _IN_JSON = 500, 1000
_IDS = uuid.UUID("6f1d5c0e-8a53-4b7c-9d21-3e0b7a4c92f8")  # the namespace of our Atom ids
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def alert_files(
    render: Callable[..., str],
    forecast: NightForecast,
    alerts: Sequence[Alert],
    feeds: Sequence[FeedHealth],
    members: Mapping[Group, Collection[str]],
) -> Iterator[File]:
    """For the whole night, and for each group of `members`, which holds its races' ids."""
    items = alert_items(alerts, forecast)
    groups = _groups_concerned(items, forecast, members)
    # The list comes first, as a page asks for it once the banner changes.
    newest = list(zip(items[-_IN_JSON:], groups[-_IN_JSON:], strict=True))
    yield File("alerts.json", newest, partial(_as_json, newest))
    own: dict[Group | None, list[Item]] = {None: items} | {group: [] for group in members}
    for item, concerned in zip(items, groups, strict=True):
        for group in concerned:
            own[group].append(item)
    state = {"time": forecast.time, "newest": len(alerts), **feed_notices(alerts, feeds)}
    state["unfitted"] = [race.name for race, _ in forecast.unfitted]
    for whose, told in own.items():
        yield from _files(render, told, state, whose)


def _files(
    render: Callable[..., str], items: list[Item], state: dict[str, object], group: Group | None
) -> Iterator[File]:
    names = board_files(group)
    newest_first = sorted(items, key=lambda item: (item.alert.time, item.alert.rank, item.number), reverse=True)
    draw = partial(render, **state, group=group, files=names)

    def log() -> str:
        return draw("alerts/log.html.j2", items=newest_first, top=top_news(newest_first))

    def atom() -> str:
        return _NOT_XML.sub("", draw("alerts/feed.atom.j2", items=newest_first[:_IN_ATOM], atom_id=atom_id))

    yield File(names.banner, (items, state), lambda: draw("alerts/banner.html.j2", news=banner_news(newest_first)))
    yield File(names.log, items, log, can_wait=True)
    yield File(names.atom, items, atom, can_wait=True)


def _groups_concerned(
    items: Sequence[Item], forecast: NightForecast, members: Mapping[Group, Collection[str]]
) -> list[list[Group]]:
    """For each item. A group hears of its races, of each chamber that it holds whole, and of every feed."""
    sizes = Counter(each.race.chamber for each in forecast.races.values())
    of_subject = defaultdict(list)
    for group, races in members.items():
        inside = Counter(forecast.races[race].race.chamber for race in races)
        chambers = [("chamber", name) for name in inside if inside[name] == sizes[name]]
        for subject in (*(("race", race) for race in races), *chambers):
            of_subject[subject].append(group)
    subjects = ((item.alert.kind.about, item.alert.subject) for item in items)
    return [list(members) if about == "feed" else of_subject[about, name] for about, name in subjects]


def _as_json(items: Sequence[tuple[Item, list[Group]]]) -> str:
    entries = [
        {
            "number": item.number,
            "time": item.alert.time,
            "kind": item.alert.kind,
            "rank": item.alert.rank,
            "about": item.alert.kind.about,
            "subject": item.alert.subject,
            "heading": item.heading,
            "text": item.alert.text,
            "withdrawn": item.withdrawn,
            "page": item.page,
            "groups": [group_file(group.name) for group in groups],
        }
        for item, groups in items
    ]
    return json_text({"version": 1, "alerts": entries})


@lru_cache(maxsize=4 * _IN_ATOM)
def atom_id(*parts: str | datetime) -> str:
    """The same for the same parts, in any run."""
    spelt = [format_time(part) if isinstance(part, datetime) else str(part) for part in parts]
    return uuid.uuid5(_IDS, repr(spelt)).urn
