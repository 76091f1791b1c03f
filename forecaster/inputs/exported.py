"""The files that an export adds to a night folder: decisions, contradictions and overrides."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from functools import cache
from math import isnan
from typing import TextIO

import numpy as np
from pydantic import TypeAdapter, ValidationError

from forecaster.election.decision import Act, Decision
from forecaster.election.errors import ForecasterError
from forecaster.election.metadata import Overrides
from forecaster.election.report import Contradiction
from forecaster.inputs.tables.reader import read_table
from forecaster.inputs.writing import write_rows
from forecaster.text import format_time

DECISIONS_FILE = "decisions.csv"
MOST_BALLOTS = 10**9
CONTRADICTIONS_FILE = "contradictions.csv"
_CONTRADICTION_COLUMNS = ("time", "race", "feed", "candidate", "votes")
OVERRIDES_FILE = "described.jsonl"  # an overrides a line, as an export may be the data folder of another night


def parse_decisions(data: bytes, source: str) -> tuple[Decision, ...]:
    """Reads decisions.csv, in time order, and in the file's order within one time."""
    table = read_table(data, source, dict.fromkeys(Decision._fields, ()), ("time", "kind", "race"))
    table.require("time", "kind")
    table.refuse(np.isnan(table.seconds("time")), "is not a time", "time")
    kinds = table.column("kind").map(str.lower)
    table.refuse(kinds.where(lambda kind: kind not in list(Act)), f"is none of {', '.join(Act)}", "kind")
    numbers = table.whole_numbers("number", 0, 10 * MOST_BALLOTS)
    unnamed = ~table.column("candidate").where(bool)
    for kind, name, blank in ((Act.CALL, "candidate", unnamed), (Act.LEFT, "number", np.isnan(numbers))):
        table.refuse(kinds.where(kind.value.__eq__) & blank, f"needs a {name}", "kind")
    columns = (
        table.times("time"),
        map(Act, kinds.texts()),
        *(table.column(name).texts() for name in ("race", "unit", "mode", "candidate")),
        (None if isnan(number) else number for number in numbers.tolist()),
        *(table.column(name).texts() for name in ("editor", "reason")),
        table.times("made"),
        table.texts("words"),
    )
    return tuple(sorted(map(Decision._make, zip(*columns, strict=True)), key=lambda decision: decision.time))


def write_decisions(decisions: Iterable[Decision], file: TextIO) -> None:
    write_rows(Decision._fields, ([*map(_cell, decision)] for decision in decisions), file)


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return format_time(value)
    return round(value) if isinstance(value, float) else value


def parse_contradictions(data: bytes, source: str) -> tuple[Contradiction, ...]:
    """Reads contradictions.csv, in time order. A row with no candidate ends one."""
    table = read_table(data, source, dict.fromkeys(_CONTRADICTION_COLUMNS, ()), _CONTRADICTION_COLUMNS)
    table.require("race", "feed")
    table.refuse(np.isnan(table.seconds("time")), "is not a time", "time")
    counts = table.whole_numbers("votes", required=True).tolist()
    found: dict[tuple[datetime, str, str], list[tuple[str, int]]] = defaultdict(list)
    texts = map(table.texts, ("race", "feed", "candidate"))
    for time, race, feed, name, count in zip(filter(None, table.times("time")), *texts, counts, strict=True):
        found[time, race, feed] += [(name, int(count))] if name else []
    return tuple(sorted(Contradiction(*key, tuple(votes)) for key, votes in found.items()))


def write_contradictions(contradictions: Iterable[Contradiction], file: TextIO) -> None:
    rows = (
        (format_time(time), race, feed, *line)
        for time, race, feed, votes in contradictions
        for line in votes or [("", 0)]
    )
    write_rows(_CONTRADICTION_COLUMNS, rows, file)


def parse_overrides(data: bytes) -> list[Overrides]:
    try:
        return [_adapter().validate_json(line) for line in data.splitlines() if line.strip()]
    except ValidationError as error:
        cause = error.errors()[0]["msg"].lower()
        raise ForecasterError(f"{OVERRIDES_FILE} is not as `forecaster export` wrote it: {cause}.") from error


def overrides_line(overrides: Overrides) -> bytes:
    return _adapter().dump_json(overrides, exclude_defaults=True) + b"\n"


@cache
def _adapter() -> TypeAdapter[Overrides]:
    return TypeAdapter(Overrides)
