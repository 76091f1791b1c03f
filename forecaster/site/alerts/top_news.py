"""Which few alerts head every page, and which head the log."""

from collections.abc import Sequence
from datetime import timedelta

from forecaster.election.alert import Rank
from forecaster.site.alerts.items import Item

_IN_BANNER, _AT_TOP = 2, 5
_FRESH = timedelta(minutes=30)  # for this long, an alert keeps lesser ones out of the banner


def banner_news(newest_first: list[Item]) -> list[Item]:
    """A recent retraction goes first, then recent news by rank, so that a busy minute cannot bury either."""

    def weight(item: Item) -> tuple[bool, int]:
        is_fresh = newest_first[0].alert.time - item.alert.time < _FRESH
        return (bool(item.undoes) and item.alert.rank is Rank.URGENT, item.alert.rank) if is_fresh else (False, -1)

    news = _one_a_subject([item for item in newest_first if item.alert.rank > Rank.ROUTINE])
    return _one_a_subject(sorted([*news, *_routine(newest_first)], key=weight, reverse=True))[:_IN_BANNER]


def _routine(items: list[Item]) -> list[Item]:
    return [item for item in items if item.alert.rank is Rank.ROUTINE]


def top_news(newest_first: list[Item]) -> list[Item]:
    """Only once the log is too long to take in."""
    urgent = _one_a_subject([item for item in newest_first if item.alert.rank is Rank.URGENT])
    urgent.sort(key=lambda item: item.alert.kind.about != "chamber")
    return urgent[:_AT_TOP] if len(newest_first) > 3 * _AT_TOP else []


def _one_a_subject(items: Sequence[Item]) -> list[Item]:
    """The first word on each race or chamber, unless it has been withdrawn."""
    first: dict[tuple[str, str], Item] = {}
    for item in items:
        if item.alert.kind.about != "feed" and not item.withdrawn:
            first.setdefault((item.alert.kind.about, item.alert.subject), item)
    return list(first.values())
