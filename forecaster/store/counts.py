"""Count snapshots, as the lines that each report changed."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice, repeat
from sys import intern
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Table, bindparam, func, insert, select

from forecaster.election.arrays import Bools, Ints, Texts
from forecaster.election.report import Counts
from forecaster.store.tables import counts, lines, reports

KEYS = ("race", "unit", "mode", "candidate")
VALUES = ("party", "votes", "expected_votes", "precincts_reporting", "precincts_total", "status", "stamp", "test")

_LAST_LINE = select(func.coalesce(func.max(lines.c.line), -1)).where(lines.c.feed == bindparam("feed"))
_REPORTS = select(reports.c.id, reports.c.time, reports.c.feed).order_by(reports.c.time)
# Rows pass straight between the driver and arrays, several times faster than through SQLAlchemy's own.
_NEW_LINES = f"SELECT {', '.join(KEYS)} FROM lines WHERE feed = ? AND line >= ? ORDER BY line"
_ROWS = f"SELECT line, {', '.join(VALUES)} FROM counts WHERE report_id = ? AND line BETWEEN ? AND ? ORDER BY line"
_ROW = np.dtype([("line", np.int64), *((name, getattr(Counts.of(votes=[]), name).dtype) for name in VALUES)])
_ROWS_A_STATEMENT = 96  # within the 999 values that every SQLite allows
_WIDEST_GAP = 200  # in lines, that is quicker read through than skipped


@dataclass(frozen=True, slots=True, eq=False)
class Change:
    """What one report of one feed changed."""

    time: datetime
    feed: str
    counts: Counts
    lines: Ints  # the feed's number for each row's race, unit, mode and candidate


def add_change(connection: Connection, change: Change, fetch_id: int) -> None:
    report = {"time": change.time, "feed": change.feed, "fetch_id": fetch_id}
    report_id = connection.execute(insert(reports), report).lastrowid
    is_new_line = change.lines > connection.execute(_LAST_LINE, {"feed": change.feed}).scalar_one()
    if is_new_line.any():
        keys = (getattr(change.counts, name)[is_new_line] for name in KEYS)
        _insert(connection, lines, change.feed, [change.lines[is_new_line], *keys])
    values = {name: getattr(change.counts, name) for name in VALUES}  # SQLite stores NaN as NULL
    values["test"] = values["test"].view(np.uint8)  # the driver looks for an adapter for each bool
    _insert(connection, counts, report_id, [change.lines, *values.values()])


def _insert(connection: Connection, table: Table, owner: object, columns: Sequence[NDArray[Any]]) -> None:
    """Inserts rows whose first value is `owner`. Many go in one statement, which halves the time."""
    cursor, marks = connection.connection.cursor(), f"({', '.join('?' * len(table.c))})"
    rows = zip(repeat(owner), *(column.tolist() for column in columns))
    while batch := list(islice(rows, _ROWS_A_STATEMENT)):
        statement = f"INSERT INTO {table.name} VALUES {', '.join([marks] * len(batch))}"
        cursor.execute(statement, list(chain.from_iterable(batch)))


class ChangeReader:
    """Reads stored changes. It keeps the names of the lines that it has met, so that each is read once."""

    def __init__(self) -> None:
        self._keys: dict[str, Texts] = {}  # by feed: (lines, KEYS)

    def read(
        self, connection: Connection, after: datetime | None = None, only: Collection[tuple[str, str]] | None = None
    ) -> Iterator[Change]:
        """The changes, oldest first. `only` names races, each by its feed and that feed's id for it."""
        found = connection.execute(_REPORTS.where(reports.c.time > after) if after else _REPORTS).all()
        keys = {feed: self._keys_of(connection, feed) for feed in {report.feed for report in found}}
        wanted = {feed: _wanted(keys[feed], feed, only) for feed in keys}
        spans = {feed: _spans(wanted[feed]) for feed in keys}
        cursor = connection.connection.cursor()
        for number, time, feed in found:
            fetched = chain.from_iterable(cursor.execute(_ROWS, (number, *span)) for span in spans[feed])
            rows = np.fromiter(fetched, _ROW)
            if len(rows := rows if only is None else rows[wanted[feed][rows["line"]]]):
                names = dict(zip(KEYS, keys[feed].take(rows["line"], axis=0).T, strict=True))
                yield Change(time, feed, Counts(**names, **{name: rows[name] for name in VALUES}), rows["line"])

    def _keys_of(self, connection: Connection, feed: str) -> Texts:
        known = self._keys.setdefault(feed, np.empty((0, len(KEYS)), object))
        texts = chain.from_iterable(connection.connection.cursor().execute(_NEW_LINES, (feed, len(known))))
        if len(new := np.fromiter(map(intern, texts), object)):
            self._keys[feed] = np.concatenate([known, new.reshape(-1, len(KEYS))])
        return self._keys[feed]


def _wanted(keys: Texts, feed: str, only: Collection[tuple[str, str]] | None) -> Bools:
    if only is None:
        return np.ones(len(keys), bool)
    races = {race for own_feed, race in only if own_feed == feed}
    return np.fromiter(map(races.__contains__, keys[:, KEYS.index("race")].tolist()), bool)


def _spans(wanted: Bools) -> list[tuple[int, int]]:
    """The first and last of each stretch of lines that is worth a query."""
    numbers = wanted.nonzero()[0]
    stretches = np.split(numbers, (np.diff(numbers) > _WIDEST_GAP).nonzero()[0] + 1)
    return [(int(stretch[0]), int(stretch[-1])) for stretch in stretches if len(stretch)]
