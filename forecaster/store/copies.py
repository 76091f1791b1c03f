"""Copies of the database: a backup, and one that is ready for its replies to be parsed again."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, insert, select

from forecaster.election.errors import ForecasterError
from forecaster.store import tables
from forecaster.store.database import require_database, unusable, write_copy

_PARSED = (tables.reports, tables.lines, tables.counts, tables.sayings)
_ROWS_AT_ONCE = 20  # a row may hold a whole reply


def back_up(path: Path, backup: Path) -> None:
    """Copies one moment of the database, whatever a daemon writes meanwhile."""
    require_database(path)
    if backup.exists():
        raise ForecasterError(f"{backup} already exists; name a new file, so that nothing is overwritten.")
    try:
        with closing(sqlite3.connect(path)) as source:
            write_copy(source, path, backup)
    except sqlite3.Error as error:
        raise unusable(path, error) from error


def copy_all_but_parsed(source: Connection, copy: Connection) -> None:
    for table in tables.metadata.sorted_tables:
        if table not in _PARSED:
            for rows in source.execute(select(table)).yield_per(_ROWS_AT_ONCE).partitions():
                copy.execute(insert(table), [row._asdict() for row in rows])
