"""Numbers as people write them. A column's decimal mark is decided once, from all of its values."""

import math
import re
from collections.abc import Iterable

MOST_VOTES = 10**10
BLANKS = frozenset({"", "na", "n/a", "#n/a", "n.a.", "nan", "null", "none", "-", "--", "–", "—", "?", "unknown", "\\n"})
_FOOTNOTE = re.compile(r"\[[^\[\]]*\]|[*†‡]+$")
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
_EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{2})*(,\d{3})+(\.\d*)?")
_SPACED = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_SWAP_MARKS = str.maketrans(",.", ".,")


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
    """NaN if the text says that there is no value."""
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
