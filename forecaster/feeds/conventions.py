"""What several formats do alike: times, expected votes, repeated titles and buckets that pose as places."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from math import nan
from zoneinfo import ZoneInfo

from forecaster.election.race import Candidate
from forecaster.inputs.spellings import bucket_mode, mode_name
from forecaster.inputs.tables.dates import parse_time
from forecaster.matching.names import is_incumbent

UNNAMED_COUNTY = "this county"
_LONGEST_TIME = 50  # characters
_YEARS = range(1971, 3000)

mode_of = lru_cache(1 << 10)(mode_name)


def time_of(text: str | None, local_zone: str = "", day_first: bool = False) -> datetime | None:
    """None if unreadable, as no count should be lost for its stamp. `local_zone` serves feeds that name none."""
    try:
        time = parse_time((text or "")[:_LONGEST_TIME], day_first)
    except ValueError:
        return None
    if time.year not in _YEARS:
        return None
    return time.replace(tzinfo=ZoneInfo(local_zone)).astimezone(UTC) if local_zone else time


@lru_cache(1 << 12)
def stamp_of(text: str | None, local_zone: str = "", day_first: bool = False) -> float:
    time = time_of(text, local_zone, day_first)
    return time.timestamp() if time else nan


def expected_votes(counted: int, percent: float | None, step: float) -> int | None:
    """From the per cent counted, once its rounding to `step` errs by no more than a twentieth."""
    return round(counted * 100 / percent) if percent and percent >= 10 * step else None


def ids_from_titles(titles: Mapping[str, str]) -> dict[str, str]:
    """Each key's race id: its title, with the key added for all but the lowest key of a title that repeats."""
    lowest: dict[str, str] = {}
    for key in sorted(titles, key=lambda key: (len(key), key)):
        lowest.setdefault(titles[key], key)
    return {key: title if lowest[title] == key else f"{title} ({key})" for key, title in titles.items()}


def spare_key(key: str, taken: Collection[str]) -> str:
    """A feed may give two contests one key, or none."""
    return f"{key}-{len(taken)}" if key in taken else key


def marked_incumbents(ballot: Iterable[Candidate]) -> tuple[str, ...]:
    return tuple(name.strip() for name, _ in ballot if is_incumbent(name))


def votes_in_buckets(units: Iterable[tuple[str, Sequence[int]]]) -> dict[str, list[int]]:
    """By mode, the votes of named units such as `ABSENTEE 2`. They stay units, so that an empty one is waited for."""
    buckets: dict[str, list[Sequence[int]]] = {}
    for name, votes in units:
        if mode := bucket_mode(name):
            buckets.setdefault(mode, []).append(votes)
    return {mode: added(rows) for mode, rows in buckets.items()}


def added(rows: Iterable[Sequence[int]]) -> list[int]:
    """Column by column."""
    return list(map(sum, zip(*rows, strict=False)))
