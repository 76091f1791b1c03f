"""Numbers, dates and times as people write them. A parser raises ValueError with the rest of a sentence."""

import math
import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from dateutil import parser

MOST_VOTES = 10**10
BLANKS = frozenset({"", "na", "n/a", "#n/a", "n.a.", "nan", "null", "none", "-", "--", "–", "—", "?", "unknown", "\\n"})
_FOOTNOTE = re.compile(r"\[[^\[\]]*\]|[*†‡]+$")
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{2})*(,\d{3})+(\.\d*)?")
_SPACED = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_SWAP_MARKS = str.maketrans(",.", ".,")
_NUMERIC_DATE = re.compile(r"(?<![\d/.:-])(\d{1,2})([/.-]) ?(\d{1,2})(?:\2 ?\d{2,4}|(?<=/\d)|(?<=/\d\d))(?![\d:])")
_RANGE_MARK = re.compile(r"\s*[–—]\s*|(?:^|\s+)(?:-|to|through)\s+")
_UNIX_TIME = re.compile(r"\d{10}(\.\d+)?|\d{13}")  # in seconds or milliseconds
_SPREADSHEET_DAYS = re.compile(r"\d{5}([.,]\d+)?")
_SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")
_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "AKST": -9, "AKDT": -8}
_EXAMPLE = 'write it like "2026-11-03 19:00 America/New_York"'
_TIME_OF_DAY = re.compile(r"(?i)\d:\d\d|\d ?[ap]\.?m\b|\dT\d|\dh\d|^\d{5}[.,]\d+$|^\d{10}")
_PLACE = re.compile(r"[A-Za-z_]+(/[\w+-]+)+")
_ANOTHER_ZONE = timezone(timedelta(hours=1))


def without_footnotes(text: str) -> str:
    return _FOOTNOTE.sub("", text).strip()


def bare_number(text: str) -> str:
    """Only the sign, digits and marks: `± 4.1%[a]` is 4.1. Empty where the cell says that there is no value."""
    if text.isdecimal():
        return text
    text = without_footnotes(text).replace("−", "-").removeprefix("+/-").strip("±%~≈$€£ ")
    return "" if text.lower() in BLANKS else _SPACED.sub("", text)


def decimal_marks(numbers: Iterable[str]) -> set[str]:
    """The decimal marks that these bare numbers prove. `1,234` proves nothing; `1,5` and `1.234.567` prove a comma."""
    marks: set[str] = set()
    for text in numbers:
        if not text.isdecimal() and not reads_either_way(text):
            valid = [mark for mark in ".," if _PLAIN.fullmatch(_ungrouped(text, mark))]
            marks.update(valid if len(valid) == 1 else ())
    return marks


def looks_numeric(number: str) -> bool:
    return re.fullmatch(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?", number) is not None


def reads_either_way(number: str) -> bool:
    return _EITHER_WAY.fullmatch(number) is not None


def parse_number(text: str, decimal_mark: str = ".") -> float:
    """Reads a number; NaN if the text says that there is no value."""
    if not text.isdecimal():
        if not (number := bare_number(text)):
            return math.nan
        if not _PLAIN.fullmatch(text := _ungrouped(number, decimal_mark)):
            raise ValueError("is not a number")
    if math.isinf(value := float(text)):
        raise ValueError("is not a number")
    return value


def _ungrouped(number: str, decimal_mark: str) -> str:
    text = number.translate(_SWAP_MARKS) if decimal_mark == "," else number
    return text.replace(",", "") if _GROUPED.fullmatch(text) else text


_HOURS |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "HST": -10}
_PLACES = {"ET": "America/New_York", "CT": "America/Chicago", "MT": "America/Denver", "PT": "America/Los_Angeles"}
# A part that a value leaves out shows itself by differing between these. Both are leap years, with months of 31 days.
_DEFAULTS = (datetime.fromisoformat("1904-01-01"), datetime.fromisoformat("1908-03-02"))
_NOT_A_DATE = "is not a date; write it like 2026-11-03, or with a time like 2026-11-03T20:00:00-05:00"


def day_comes_first(texts: Iterable[str]) -> bool | None:
    """What values like 25/06/2026 prove about the rest; None if nothing, or both."""
    orders = set()
    for text in texts:
        for first, mark, second in _NUMERIC_DATE.findall(text):
            if int(second) > 12:
                orders.add(False)
            elif int(first) > 12 or mark == ".":
                orders.add(True)
    return orders.pop() if len(orders) == 1 else None


def parse_time(text: str, day_first: bool | None = None, zone: tzinfo = UTC) -> datetime:
    """The moment in UTC. `zone` is that of a time that names none."""
    try:
        time = _as_written(text, day_first)
        return (time if time.tzinfo else time.replace(tzinfo=zone)).astimezone(UTC)
    except OverflowError as error:
        raise ValueError(_NOT_A_DATE) from error


def parse_last_day(text: str, day_first: bool | None = None, year: str = "") -> date:
    """A date, or the end of a range such as `June 18–25, 2026`. `year` serves a date that has none."""
    text = without_footnotes(text)
    if text.count("-") == 1 and not re.search(r"\d:\d", text):
        text = text.replace("-", "–")
    *start, end = _RANGE_MARK.split(text)
    if start and re.fullmatch(r"\d{1,2}(st|nd|rd|th)?(,? \d{4})?", end):
        month = re.search(r"[^\W\d]{3,}\.? ?|^\d{1,2}/", start[0])
        end = (month[0] if month else "") + end
    if year and not re.search(r"\d{4}|\d+([/.-])\w+\1\d+", end):
        end += f"/{year}" if "/" in end else f" {year}"
    return _as_written(end, day_first).date()


def _as_written(text: str, day_first: bool | None) -> datetime:
    if _SPREADSHEET_DAYS.fullmatch(text):
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    if _UNIX_TIME.fullmatch(text):
        return datetime.fromtimestamp(float(text) / (1000 if text.isdecimal() and len(text) == 13 else 1), UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _spelt_out(text, _settle_order(text, day_first))


def _settle_order(text: str, day_first: bool | None) -> bool:
    numeric = _NUMERIC_DATE.search(text)
    if numeric is None:
        return False
    order = day_comes_first([text]) if day_first is None else day_first
    if order is None and int(numeric[1]) != int(numeric[3]):
        raise ValueError("could be day/month or month/day; write dates like 2026-11-03")
    return bool(order)


@lru_cache(1 << 12)
def _spelt_out(text: str, day_first: bool) -> datetime:
    text = re.sub(r"\b(?:UTC|GMT) ?(?=[-+]\d)", "", text)  # dateutil would read UTC-5 as five hours ahead
    try:
        one, other = (parser.parse(text, default=day, dayfirst=day_first, tzinfos=_zone) for day in _DEFAULTS)
    except (ValueError, ArithmeticError) as error:
        raise ValueError(_NOT_A_DATE) from error
    except LookupError as error:
        raise ValueError("names an unknown time zone; give its offset, like 2026-11-03T20:00:00-05:00") from error
    for part in ("year", "month", "day"):
        if getattr(one, part) != getattr(other, part):
            raise ValueError(f"has no {part}; write dates like 2026-11-03")
    return one


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if name is None and offset is None:
        return None
    if name in _PLACES:
        return ZoneInfo(_PLACES[name])
    return timezone(timedelta(hours=_HOURS[name or "UTC"]) if offset is None else timedelta(seconds=offset))


def parse_closing_time(text: str, day_first: bool | None = None) -> datetime:
    """Reads a closing time, which must name its zone, into UTC.

    Elsewhere a time with no zone is UTC, but nobody who types a closing time means that.
    """
    text = text.strip()
    local, _, position = text.rpartition(" ")
    if not _PLACE.fullmatch(position):
        local, position = text, ""
    if not _TIME_OF_DAY.search(local):
        raise ValueError(f"has no time of day; {_EXAMPLE}")
    time = parse_time(local, day_first, UTC)
    has_zone = time == parse_time(local, day_first, _ANOTHER_ZONE)
    if has_zone == bool(position):
        raise ValueError(f"has {'two time zones' if position else 'no time zone'}; {_EXAMPLE}")
    try:
        zone = ZoneInfo(position) if position else UTC
    except (ZoneInfoNotFoundError, OSError):
        raise ValueError(f"names an unknown time zone; {_EXAMPLE}") from None
    return parse_time(local, day_first, zone)
