"""Counts and lists in the sentences that every layer writes."""

from collections.abc import Callable, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")


def count_of(number: float, noun: str) -> str:
    """`1 poll`, `1,200 polls`."""
    return f"{number:,.0f} {noun}{'s' * (number != 1)}"


def first_few(items: Sequence[_Item], most: int, spell: Callable[[_Item], str] = str) -> str:
    """`a, b, c and 7 more`."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(spell, items[:most])) + more


def printable(line: str) -> str:
    """Text from a feed or a file must not move a terminal's cursor or start a line of its own."""
    return line if line.isprintable() else "".join(letter if letter.isprintable() else " " for letter in line)
