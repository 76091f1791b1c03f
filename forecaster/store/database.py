"""Opens the night's SQLite file for one daemon, brings its schema up to date, keeps it whole, and copies it."""

import glob
import secrets
import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import URL, Connection, create_engine, func, insert, inspect, select
from sqlalchemy.exc import DBAPIError

from forecaster.election.errors import ForecasterError
from forecaster.privacy import create_private, shut_out_others
from forecaster.resources import resource_folder
from forecaster.store import tables
from forecaster.store.decisions import RECEIPT

_LONGEST_LOG = 4_000_000  # bytes, about SQLite's own limit
_SETTINGS = (
    *("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"),
    *("wal_autocheckpoint=0", f"journal_size_limit={_LONGEST_LOG}"),  # see `_empty_log`
)
DAMAGED = "it is damaged; stop the daemon and restore a backup"
_CAUSES = {
    sqlite3.SQLITE_BUSY: "another program has it locked",
    sqlite3.SQLITE_FULL: "its disk is full",
    sqlite3.SQLITE_IOERR: "its disk is full or failing",
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_NOTADB: "it is damaged, or is no database; restore a backup or name a new file",
}
_PARSED = (tables.reports, tables.lines, tables.counts, tables.sayings)
_MIGRATING = threading.Lock()  # Alembic keeps its state in its modules
_ROWS_AT_ONCE = 20  # a row may hold a whole reply


class DaemonLock:
    """SQLite's lock on a file beside the database, which the system frees however the process ends."""

    def __init__(self, database: Path) -> None:
        self._database, self._path = database, Path(f"{database}-lock")
        self._connection = self._take()

    def renew(self) -> None:
        """Takes the lock again if its file was deleted, as it would then keep no second daemon out."""
        if not self._path.exists():
            earlier, self._connection = self._connection, self._take()
            earlier.close()

    def close(self) -> None:
        self._connection.close()

    def _take(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        create_private(self._path)
        try:
            lock = sqlite3.connect(self._path, timeout=0, isolation_level=None, check_same_thread=False)
            lock.executescript("PRAGMA journal_mode=OFF; BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            cause = "another daemon is running on it" if error.sqlite_errorname == "SQLITE_BUSY" else error
            raise ForecasterError(f"The database {self._database} cannot be used: {cause}.") from error
        return lock


def unusable(path: Path, error: BaseException | None) -> ForecasterError:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # the higher bits only refine it
    cause = DAMAGED if isinstance(error, zlib.error) else _CAUSES.get(code, error)
    return ForecasterError(f"The database {path} cannot be used: {cause}.")


def require_database(path: Path) -> None:
    if not path.is_file():
        raise ForecasterError(f"{path} does not exist yet; `forecaster run` makes it.")


class Database:
    def __init__(self, path: Path, lock: DaemonLock | None = None) -> None:
        self.loss = ""  # a sentence, once its files have been taken from under it
        self._lock = lock
        self._leaves_log = not lock and Path(f"{path}-lock").exists()  # to a daemon that may be running
        create_private(path)
        for name in ("", "-wal", "-shm", "-lock", ".before-*"):  # SQLite gives a new log its database's mode
            for own in path.parent.glob(glob.escape(path.name) + name):
                shut_out_others(own)
        self._open(path)
        try:
            with self.reading() as connection:
                self._migrate(connection)
        except BaseException:
            self._disconnect()
            raise

    def _open(self, path: Path) -> None:
        self.path = path
        self._files: dict[Path, tuple[int, int] | None] = {}
        url = URL.create("sqlite", database=str(path))
        self._engine = create_engine(url, creator=self._connect, hide_parameters=True)
        try:
            # Outside the pool, so that the files stay open and can be saved whatever becomes of their names.
            self._keeper = self._connect()
            self._keeper.execute("PRAGMA schema_version").fetchall()
        except sqlite3.Error as error:
            raise unusable(path, error) from error
        self._files = {own: _identity(own) for own in (path, Path(f"{path}-wal"), Path(f"{path}-shm"))}
        self._modified = path.stat().st_mtime_ns

    def _connect(self) -> sqlite3.Connection:
        if not self._is_in_place:
            raise ForecasterError(f"The database {self.path} was deleted or replaced while it was in use.")
        # We say BEGIN ourselves, as the driver would not before DDL or a SELECT.
        connection = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
        for setting in _SETTINGS:
            connection.execute(f"PRAGMA {setting}")
        return connection

    def close(self) -> None:
        try:
            if self._lock:
                self.save_if_lost()
        finally:
            self._disconnect()
            self._files = {}

    def _disconnect(self) -> None:
        self._engine.dispose()
        self._keeper.close()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Sees one moment of the database, whatever a daemon writes meanwhile."""
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction. All of the block is on disk when it ends, or none of it."""
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection
        self._empty_log()

    def _empty_log(self) -> None:
        """Checkpoints a long log while holding the write lock. If that fails, the next write tries again.

        Before SQLite 3.51.3, a commit that resets the log just as another connection starts a checkpoint can lose
        transactions (sqlite.org/wal.html, "The WAL-Reset Bug"). SQLite's own checkpoints leave writers free, so they
        are off, but for the one on closing, which locks the whole file.
        """
        with suppress(OSError, sqlite3.Error, ForecasterError):
            if self._leaves_log or Path(f"{self.path}-wal").stat().st_size <= _LONGEST_LOG:
                return
            with self._transaction("BEGIN IMMEDIATE"):
                try:
                    self._keeper.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
                finally:
                    self._modified = self.path.stat().st_mtime_ns

    @property
    def _is_in_place(self) -> bool:
        return all(_identity(own) == identity for own, identity in self._files.items())

    def save_if_lost(self) -> None:
        """If its files were deleted or replaced, copies it from the open ones, and carries on in the copy.

        No transaction may be under way. The copy takes the old name, unless another file has that now.
        """
        if self._lock:
            self._lock.renew()
        # Only a checkpoint writes the main file, so any other change to it is a file copied over it.
        if self._is_in_place and not (self._lock and self.path.stat().st_mtime_ns != self._modified):
            return
        path = self.path
        saved = path.with_name(f"{path.name}.saved-{datetime.now(UTC):%Y%m%dT%H%M%S%fZ}")
        self.loss = f"The database {path} was deleted or replaced, and is not saved yet, so do not stop the daemon."
        write_copy(self._keeper, path, saved)
        self._disconnect()
        # A log that is left behind would be played into whichever file next has the name.
        for own, identity in self._files.items():
            if _identity(own) == identity:
                own.unlink(missing_ok=True)
        if any(own.exists() for own in self._files):
            self.loss = (
                f"The database {path} was replaced while the daemon ran. The night is saved in {saved} and goes on "
                f"there, where editors' commands cannot reach it; stop the daemon, move that file to {path.name}, "
                "and start it again."
            )
        else:
            saved = saved.replace(path)
            self.loss = (
                f"The database {path} was deleted or written over while the daemon ran. What the daemon had open is "
                "saved to a new file of that name; find out what did it, and restart the daemon."
            )
        self._open(saved)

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
        migrations = resource_folder("migrations")
        newest = max(path.name.partition("_")[0] for path in migrations.glob("versions/[0-9]*.py"))
        if found and connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() == newest:
            return  # Alembic takes a quarter of a start to load
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(migrations).replace("%", "%%"))
        try:
            with _MIGRATING:
                command.upgrade(config, "head")
        except CommandError as error:
            raise ForecasterError(f"{self.path} was not written by this version of forecaster: {error}.") from error


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        about = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return about.st_dev, about.st_ino


def write_copy(source: sqlite3.Connection, path: Path, copy: Path) -> None:
    """Copies one moment of the database at `path`. The copy is private, and appears only once it is found sound."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".backup-", dir=copy.parent) as folder:
        create_private(draft := Path(folder, copy.name))
        try:
            with closing(sqlite3.connect(draft)) as connection:
                source.backup(connection)
                is_sound = connection.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
        except sqlite3.Error as error:
            is_own = error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
            raise unusable(path if is_own else copy, error) from error
        if not is_sound:
            raise ForecasterError(f"The database {path} was not backed up: {DAMAGED}.")
        draft.replace(copy)


@contextmanager
def open_as_only_daemon(path: Path) -> Iterator[Database]:
    with closing(DaemonLock(path)) as lock, closing(Database(path, lock)) as database:
        yield database


def lineage(connection: Connection) -> int:
    """A number drawn when the file was made. A backup has its original's, and a reparsed file has a new one."""
    return int(connection.exec_driver_sql("PRAGMA user_version").scalar_one())


def latest_time(connection: Connection) -> datetime | None:
    """The last moment that a forecast stands on or speaks for."""
    timed = (tables.reports, tables.sayings, tables.moves, tables.inputs, tables.forecasts)
    lasts = [select(func.max(table.c.time)) for table in timed]
    lasts.append(select(func.max(tables.decisions.c.time)).where(tables.decisions.c.kind == RECEIPT))
    return max(filter(None, map(connection.scalar, lasts)), default=None)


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
