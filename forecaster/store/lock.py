"""One daemon for each database."""

import sqlite3
from pathlib import Path

from forecaster.election.errors import ForecasterError
from forecaster.privacy import create_private


class DaemonLock:
    """SQLite's lock on a file beside the database, which the system frees however the process ends."""

    def __init__(self, database: Path) -> None:
        self._database, self._path = database, Path(f"{database}-lock")
        self._connection = self._take()

    def renew(self) -> None:
        """A lock on a deleted file keeps no second daemon out."""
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
