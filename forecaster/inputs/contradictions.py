"""contradictions.csv: what a night folder keeps of the feeds that its races did not stand on."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import TextIO

import numpy as np

from forecaster.election.contradiction import Contradiction
from forecaster.election.times import format_time
from forecaster.inputs.tables.reader import read_table
from forecaster.inputs.writing import write_rows

CONTRADICTIONS_FILE = "contradictions.csv"
_COLUMNS = ("time", "race", "feed", "candidate", "votes")


def parse_contradictions(data: bytes, source: str) -> tuple[Contradiction, ...]:
    """In time order. A row with no candidate ends one."""
    table = read_table(data, source, dict.fromkeys(_COLUMNS, ()), _COLUMNS)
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
    write_rows(_COLUMNS, rows, file)
