"""A closing time as it is typed, in a table, the config or a command."""

import re
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from forecaster.inputs.tables.dates import parse_time

_EXAMPLE = 'write it like "2026-11-03 19:00 America/New_York"'
_TIME_OF_DAY = re.compile(r"(?i)\d:\d\d|\d ?[ap]\.?m\b|\dT\d|\dh\d|^\d{5}[.,]\d+$|^\d{10}")
_PLACE = re.compile(r"[A-Za-z_]+(/[\w+-]+)+")
_ANOTHER_ZONE = timezone(timedelta(hours=1))


def parse_closing_time(text: str, day_first: bool | None = None) -> datetime:
    """In UTC. Raises ValueError with the rest of a sentence.

    Elsewhere a time with no zone is UTC, but nobody who types a closing time means that.
    """
    text = text.strip()
    local, _, place = text.rpartition(" ")
    if not _PLACE.fullmatch(place):
        local, place = text, ""
    if not _TIME_OF_DAY.search(local):
        raise ValueError(f"has no time of day; {_EXAMPLE}")
    time = parse_time(local, day_first, UTC)
    has_zone = time == parse_time(local, day_first, _ANOTHER_ZONE)
    if has_zone == bool(place):
        raise ValueError(f"has {'two time zones' if place else 'no time zone'}; {_EXAMPLE}")
    try:
        zone = ZoneInfo(place) if place else UTC
    except (ZoneInfoNotFoundError, OSError):
        raise ValueError(f"names an unknown time zone; {_EXAMPLE}") from None
    return parse_time(local, day_first, zone)
