"""Counts and lists in the sentences that every layer writes."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")

# Characters that a terminal obeys, or that reorder or break a line; tabs and newlines aside.
CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069"
_CONTROL = re.compile(f"[{CONTROLS}]")


def count_of(number: float, noun: str) -> str:
    """`1 poll`, `1,200 polls`."""
    return f"{number:,.0f} {noun}{'s' * (number != 1)}"


def first_few(items: Sequence[_Item], most: int, spell: Callable[[_Item], str] = str) -> str:
    """`a, b, c and 7 more`."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(spell, items[:most])) + more


def escape_of(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"


def escaped(text: str) -> str:
    """With each control character spelt out, as JSON would."""
    return _CONTROL.sub(escape_of, text)


def printable(line: str) -> str:
    """Text from a feed or a file must not move a terminal's cursor or start a line of its own."""
    return line if line.isprintable() else "".join(letter if letter.isprintable() else " " for letter in line)
