"""decisions.csv: editors' decisions in a night folder."""

from collections.abc import Iterable
from datetime import datetime
from math import isnan
from typing import TextIO

import numpy as np

from forecaster.election.decision import Act, Decision
from forecaster.election.times import format_time
from forecaster.inputs.tables.reader import read_table
from forecaster.inputs.writing import write_rows

DECISIONS_FILE = "decisions.csv"
MOST_BALLOTS = 10**9


def parse_decisions(data: bytes, source: str) -> tuple[Decision, ...]:
    """In time order, and in the file's order within one time."""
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
    )
    return tuple(sorted(map(Decision._make, zip(*columns, strict=True)), key=lambda decision: decision.time))


def write_decisions(decisions: Iterable[Decision], file: TextIO) -> None:
    write_rows(Decision._fields, ([*map(_cell, decision)] for decision in decisions), file)


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return format_time(value)
    return round(value) if isinstance(value, float) else value
