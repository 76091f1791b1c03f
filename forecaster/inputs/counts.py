"""Tables of running vote totals: one reply of a feed, or a whole recorded night."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from forecaster.election.arrays import Bools, Floats
from forecaster.election.race import is_statistic
from forecaster.election.report import Counts, Report
from forecaster.inputs import spellings
from forecaster.inputs.tables.columns import Column, Table, runs, starts_of_runs
from forecaster.inputs.tables.reader import read_table
from forecaster.matching.names import candidate_name

COLUMNS = {
    "time": ("timestamp", "updated", "last updated", "updated at", "datetime"),
    "race": spellings.RACE,
    "unit": spellings.UNIT,
    "mode": spellings.MODE,
    "candidate": ("candidate name", "choice"),
    "party": spellings.PARTY,
    "votes": spellings.VOTES,
    "expected_votes": ("expected", "expected vote", "estimated votes"),
    "precincts_reporting": ("precincts reported", "precincts in"),
    "precincts_total": ("total precincts",),
    "status": (),
    "stamp": (),
    "test": (),
}
REQUIRED = ("race", "candidate", "votes")


def parse_counts(data: bytes, source: str) -> Counts:
    """A file of results, refused if any of it is wrong. Of a line's rows at several times, the newest stands."""
    table = read_table(data, source, COLUMNS, REQUIRED)
    stamp = table.seconds("time" if "time" in table else "stamp")
    counts, _ = _sorted_counts(table, np.nan_to_num(stamp, nan=-np.inf), stamp, newest_only=True)
    return counts


def parse_reports(data: bytes, source: str) -> Iterator[Report]:
    """A recorded night, as one report for each time, in order."""
    table = read_table(data, source, COLUMNS, ("time", *REQUIRED))
    times = table.seconds("time")
    table.refuse(np.isnan(times), "time is empty; every row of a recorded night needs one")
    counts, times = _sorted_counts(table, times, table.seconds("stamp"), newest_only=False)
    return (Report(datetime.fromtimestamp(times[rows.start], UTC), counts[rows]) for rows in runs(times))


def key_columns(table: Table, as_typed: Callable[[str], str] = str) -> dict[str, Column]:
    race = spellings.one_spelling(table.column("race"))
    candidate = table.column("candidate").map(lambda name: candidate_name(as_typed(name)))
    return {
        "race": race,
        "unit": spellings.unit_ids(table.column("unit")),
        "mode": table.column("mode").map(spellings.mode_name),
        "candidate": spellings.one_spelling(candidate, within=race),
    }


def _sorted_counts(table: Table, times: Floats, stamp: Floats, newest_only: bool) -> tuple[Counts, Floats]:
    table.require("race", "candidate")
    # Only a whole night can show that a name is always spelt one way; a reply must agree with the next one.
    as_typed = str if newest_only else table.column("candidate").restorer_of_spaces()
    keys = key_columns(table, as_typed)
    codes = [column.codes for column in keys.values()]
    values: dict[str, NDArray[Any]] = {
        "party": table.column("party").map(spellings.optional_text).texts(),
        "votes": table.whole_numbers("votes", required=True).astype(np.int64),
        "expected_votes": table.numbers("expected_votes", 0, counts=True),
        "precincts_reporting": table.numbers("precincts_reporting", 0, counts=True),
        "precincts_total": table.numbers("precincts_total", 0, counts=True),
        "status": table.parsed("status", spellings.status_name),
        "test": table.parsed("test", spellings.parse_flag, bool),
    }
    what = "time, race, unit, mode and candidate" if "time" in table else "race, unit, mode and candidate"
    rows = table.distinct_rows([*codes, -times] if newest_only else [times, *codes], values | {"stamp": stamp}, what)
    rows = rows[~keys["candidate"].where(is_statistic)[rows]]
    if newest_only:
        newest: Bools = starts_of_runs([column[rows] for column in codes])
        rows = rows[newest]
    values["stamp"] = stamp
    columns = {name: values.pop(name)[rows] for name in list(values)}  # popped, so that each is freed in turn
    columns |= {name: replace(column, codes=column.codes[rows]).texts() for name, column in keys.items()}
    return Counts(**columns), times[rows]
