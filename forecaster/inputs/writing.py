"""Writes tables that read back exactly, with no cell that a spreadsheet or a terminal would run."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from itertools import chain
from math import isnan, nan
from typing import TextIO

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.election.polls import Poll
from forecaster.election.report import Report
from forecaster.inputs.tables.values import reads_either_way
from forecaster.text import CONTROLS, escape_of, format_time

# A spreadsheet would take such text for a formula, also with full-width signs, or for a number.
_NEEDS_APOSTROPHE = re.compile(r"'*(\s*[-=+@\uff0d\uff1d\uff0b\uff20]|\d+$)")
_ESCAPE = re.compile(r"\\u(00[0189][0-9a-f]|007f|005c|202[89a-e]|206[6-9])")
# A tab or newline may stay, unless the reader would trim it or take it for an unclosed quotation mark.
_NEEDS_ESCAPE = re.compile(rf"[{CONTROLS}]|^[\t\n]|[\t\n]\Z|\n(?=[^,]*,)|(?={_ESCAPE.pattern})\\")
_COUNT_HEADER = (
    "time,race,unit,mode,candidate,party,votes,expected_votes,precincts_reporting,precincts_total,status,stamp,test\n"
)
_POLL_HEADER = (
    "poll_id,race,pollster,end_date,sample_size,population,partisan,candidate,party,pct,known_at,contest,question_id\n"
)


@lru_cache(1 << 16)
def safe_text(text: str) -> str:
    """A formula gets an apostrophe, and a control character is spelt out as JSON would."""
    text = _NEEDS_ESCAPE.sub(escape_of, text)
    return f"'{text}" if _NEEDS_APOSTROPHE.match(text) and not text.isdecimal() else text


def text_in(cell: str) -> str:
    """Undoes `safe_text`."""
    if cell.startswith("'") and _NEEDS_APOSTROPHE.match(cell, 1):
        cell = cell[1:]
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), cell) if "\\" in cell else cell


def write_counts(reports: Iterable[Report], file: TextIO) -> None:
    writer = csv.writer(file, lineterminator="\n")
    file.write(_COUNT_HEADER)
    for report in reports:
        counts = report.counts
        texts = (counts.race, counts.unit, counts.mode, counts.candidate, counts.party)
        numbers = (counts.expected_votes, counts.precincts_reporting, counts.precincts_total)
        columns = [
            [format_time(report.time)] * len(counts),
            *(map(safe_text, column) for column in texts),
            counts.votes.tolist(),
            *(_spelt(column, _number) for column in numbers),
            counts.status,
            _spelt(counts.stamp, _stamp),
            ["true" if test else "" for test in counts.test.tolist()],
        ]
        writer.writerows(zip(*columns, strict=True))


def write_rows(header: Sequence[str], rows: Iterable[Sequence[object]], file: TextIO) -> None:
    cells = ([safe_text(cell) if isinstance(cell, str) else cell for cell in row] for row in chain([header], rows))
    csv.writer(file, lineterminator="\n").writerows(cells)


def write_polls(polls: Iterable[Poll], file: TextIO) -> None:
    writer = csv.writer(file, lineterminator="\n")
    file.write(_POLL_HEADER)
    for question, poll in enumerate(polls, 1):
        size, known_at = _number(poll.sample_size or nan), format_time(poll.known_at) if poll.known_at else ""
        who = (
            *map(safe_text, (poll.id, poll.race, poll.pollster)),
            poll.end_date,
            size,
            safe_text(poll.population),
            safe_text(poll.partisan),
        )
        rest = (known_at, safe_text(poll.contest), question)
        writer.writerows((*who, *map(safe_text, candidate), share, *rest) for candidate, share in poll.answers)


def _spelt(column: Floats, spell: Callable[[float], str]) -> Iterator[str]:
    """Each distinct value is spelt once."""
    values, rows = np.unique(column, return_inverse=True)
    return map(list(map(spell, values.tolist())).__getitem__, rows.tolist())


def _number(value: float) -> str:
    text = "" if isnan(value) else repr(value).removesuffix(".0")
    return f"{text}0" if "." in text and reads_either_way(text) else text


def _stamp(seconds: float) -> str:
    return "" if isnan(seconds) else format_time(datetime.fromtimestamp(seconds, UTC))
