"""What has been taken from the store, saved beside it so that a start need not screen the whole night again.

A checkpoint is only ever a short cut. One that is damaged, or not of this code and this night, is ignored.
"""

import os
import pickle
import sys
from contextlib import suppress
from datetime import datetime
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Generic, TypeVar
from zipfile import ZipFile

import numpy as np
import pydantic
from sqlalchemy import Connection, func, select

from forecaster.store.counts import Change
from forecaster.store.database import lineage
from forecaster.store.decisions import RECEIPT
from forecaster.store.tables import decisions, fetches, moves, reports, sayings

LEAST_WORK = 100_000  # rows, which take about half a second to screen
_ROWS_A_REPORT = 200  # that cost as much as a report's own overhead
_BYTES_A_ROW = 600  # a larger checkpoint waits for more work, so that saving stays a small part of it
_STATE = "state"

State = TypeVar("State")


class Checkpoint(Generic[State]):
    def __init__(self, database: Path, name: str) -> None:
        self._database, self._path = database, database.with_name(f"{database.name}-{name}")
        self._work = 0  # in rows, that a start would have to screen again
        self._size = 0
        _code()

    def load(self, connection: Connection, until: datetime | None = None) -> State | None:
        """The saved state, if it is sound and was not saved after `until`."""
        # Whatever is wrong with the file, screening again is the cure.
        with suppress(Exception), self._path.open("rb") as file, ZipFile(file) as archive:
            about = os.fstat(file.fileno())
            time = datetime.fromisoformat(archive.comment.decode().partition(" ")[0])
            # A pickle can run code, so it must be this user's own, and made for this very file.
            is_ours = about.st_uid == os.geteuid() and archive.comment == self._seal(connection, time)
            if is_ours and (until is None or time <= until):
                state: State = pickle.loads(archive.read(_STATE))  # the archive checks its CRC first
                self._size = about.st_size
                return state
        return None

    def count(self, change: Change) -> Change:
        """Notes the work of screening it."""
        self._work += _ROWS_A_REPORT + len(change.counts)
        return change

    @property
    def is_due(self) -> bool:
        return self._work >= max(LEAST_WORK, self._size / _BYTES_A_ROW)

    def save(self, connection: Connection, time: datetime, state: State) -> None:
        """Saves the state of all that was stored up to `time`, and nothing later. A full disk leaves the older one."""
        self._work, draft = 0, self._path.with_name(f"{self._path.name}.tmp")
        with suppress(OSError):
            try:
                draft.unlink(missing_ok=True)
                draft.touch(0o600, exist_ok=False)
                with ZipFile(draft, "w") as archive, archive.open(_STATE, "w", force_zip64=True) as file:
                    archive.comment = self._seal(connection, time)
                    pickle.dump(state, file, pickle.HIGHEST_PROTOCOL)
                self._size = draft.replace(self._path).stat().st_size
            finally:
                draft.unlink(missing_ok=True)

    def _seal(self, connection: Connection, time: datetime) -> bytes:
        """A digest of the code and the store up to a time. The store only appends, so equal digests mean equal rows."""
        replies = select(reports.c.time, reports.c.feed, fetches.c.hash, fetches.c.rest).outerjoin(fetches)
        receipts = select(decisions.c.time, decisions.c.id).where(decisions.c.kind == RECEIPT)
        digest = sha256(f"{_code()} {self._database.stat().st_ino} {lineage(connection)}".encode())
        for events in (replies, select(sayings.c.time, sayings.c.feed), select(moves), receipts):
            so_far = events.where(events.selected_columns.time <= time).subquery()
            digest.update(repr(connection.execute(select(*map(func.group_concat, so_far.c))).one()).encode())
        return f"{time.isoformat()} {digest.hexdigest()}".encode()


@cache
def _code() -> str:
    """A digest of the source. It is first asked as the process starts, as an upgrade may replace the files."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    versions = f"{sys.version} {np.__version__} {pydantic.VERSION}"
    return sha256(b"\0".join([versions.encode(), *map(Path.read_bytes, sources)])).hexdigest()
