"""How every layer writes counts, lists, times, JSON and text from outside."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeVar

import msgspec

LONG_AGO = datetime.min.replace(tzinfo=UTC)  # before any time that a night has
_Item = TypeVar("_Item")

# Characters that a terminal obeys, or that reorder or break a line; tabs and newlines aside.
CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069"
_CONTROL = re.compile(f"[{CONTROLS}]")


def count_of(number: float, noun: str) -> str:
    """A number with its noun: `1 poll`, `1,200 polls`."""
    return f"{number:,.0f} {noun}{'s' * (number != 1)}"


def first_few(items: Sequence[_Item], most: int, spell: Callable[[_Item], str] = str) -> str:
    """A list cut short: `a, b, c and 7 more`."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(spell, items[:most])) + more


def escape_of(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"


def escaped(text: str) -> str:
    """The text with each control character spelt out, as JSON would."""
    return _CONTROL.sub(escape_of, text)


def printable(line: str) -> str:
    """The line with spaces for whatever could move a terminal's cursor or start a line of its own."""
    return line if line.isprintable() else "".join(letter if letter.isprintable() else " " for letter in line)


def format_time(time: datetime) -> str:
    """ISO 8601 in UTC, with a fraction of a second only where there is one."""
    return time.astimezone(UTC).isoformat().replace("+00:00", "Z")


def _plain(value: Any) -> object:
    """NumPy's arrays and numbers, and subclasses of str, as types that the encoder knows."""
    return str.__str__(value) if isinstance(value, str) else value.tolist()


_ENCODER = msgspec.json.Encoder(enc_hook=_plain)


def json_text(value: object) -> str:
    return _ENCODER.encode(value).decode()


def json_part(value: object) -> msgspec.Raw:
    """A part of a large document, encoded at once so that its objects need not all be held."""
    return msgspec.Raw(_ENCODER.encode(value))


@cache
def in_name_order(name: str) -> str:
    """A sorting key under which District 2 comes before District 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), name.casefold())
