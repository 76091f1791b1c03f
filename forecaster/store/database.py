"""Opens the night's SQLite file, and brings its schema up to date."""

import secrets
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, create_engine, event, func, inspect, select
from sqlalchemy.exc import DBAPIError

from forecaster.election.errors import ForecasterError
from forecaster.resources import resource_folder
from forecaster.store import tables
from forecaster.store.decisions import RECEIPT

DAMAGED = "it is damaged; stop the daemon and restore a backup"
_CAUSES = {
    sqlite3.SQLITE_BUSY: "another program has it locked",
    sqlite3.SQLITE_FULL: "its disk is full",
    sqlite3.SQLITE_IOERR: "its disk is full or failing",
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_NOTADB: "it is damaged, or is no database; restore a backup or name a new file",
}


def unusable(path: Path, error: BaseException | None) -> ForecasterError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # the higher bits only refine it
    cause = DAMAGED if isinstance(error, zlib.error) else _CAUSES.get(code, error)
    return ForecasterError(f"The database {path} cannot be used: {cause}.")


def require_database(path: Path) -> None:
    if not path.is_file():
        raise ForecasterError(f"{path} does not exist yet; `forecaster run` makes it.")


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._engine = create_engine(URL.create("sqlite", database=str(path)), hide_parameters=True)
        event.listen(self._engine, "connect", _configure)
        with self.reading() as connection:
            self._migrate(connection)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Sees one moment of the database, whatever a daemon writes meanwhile."""
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """All of the block is on disk when it ends, or none of it."""
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(begin)
                yield connection
        except DBAPIError as error:
            raise unusable(self.path, error.orig) from error
        except (sqlite3.Error, zlib.error) as error:
            raise unusable(self.path, error) from error

    def _migrate(self, connection: Connection) -> None:
        found = inspect(connection).get_table_names()
        if found and "alembic_version" not in found:
            raise ForecasterError(f"{self.path} is another program's database; name a new file for this election.")
        if not found:
            connection.exec_driver_sql(f"PRAGMA user_version = {secrets.randbits(31)}")
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(resource_folder("migrations")).replace("%", "%%"))
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise ForecasterError(f"{self.path} was not written by this version of forecaster: {error}.") from error


def _configure(connection: sqlite3.Connection, _: Any) -> None:
    connection.isolation_level = None  # we say BEGIN ourselves, as the driver would not before DDL or a SELECT
    for setting in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {setting}")


@contextmanager
def daemon_lock(path: Path) -> Iterator[None]:
    """Holds SQLite's lock on a file beside the database, which the system frees however the process ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = sqlite3.connect(f"{path}-lock", timeout=0, isolation_level=None)
        lock.executescript("PRAGMA journal_mode=OFF; BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        cause = "another daemon is running on it" if error.sqlite_errorname == "SQLITE_BUSY" else error
        raise ForecasterError(f"The database {path} cannot be used: {cause}.") from error
    with closing(lock):
        yield


@contextmanager
def open_as_only_daemon(path: Path) -> Iterator[Database]:
    with daemon_lock(path), closing(Database(path)) as database:
        yield database


def lineage(connection: Connection) -> int:
    """Drawn when the file was made. A backup has its original's, and a file that was parsed again has a new one."""
    return int(connection.exec_driver_sql("PRAGMA user_version").scalar_one())


def latest_time(connection: Connection) -> datetime | None:
    """The last moment that a forecast stands on or speaks for."""
    timed = (tables.reports, tables.sayings, tables.moves, tables.inputs, tables.forecasts)
    lasts = [select(func.max(table.c.time)) for table in timed]
    lasts.append(select(func.max(tables.decisions.c.time)).where(tables.decisions.c.kind == RECEIPT))
    return max(filter(None, map(connection.scalar, lasts)), default=None)
