"""Every version of the input files that a forecast has stood on."""

from collections.abc import Mapping
from datetime import datetime

from sqlalchemy import Connection, insert, select

from forecaster.inputs.night import table_of
from forecaster.inputs.races import without_refused_closings
from forecaster.store.fetches import Blob, add_blob, read_blob
from forecaster.store.tables import inputs

Files = Mapping[str, bytes]


def add_version(connection: Connection, time: datetime, before: Files, after: Files) -> None:
    for name in sorted({*before, *after}):
        if before.get(name) != after.get(name):
            digest = add_blob(connection, Blob.of(after[name])) if name in after else None
            connection.execute(insert(inputs), {"time": time, "name": name, "hash": digest})


def latest_version(connection: Connection, until: datetime | None = None) -> Files:
    versions = select(inputs).where(inputs.c.time <= until) if until else select(inputs)
    digests = {row.name: row.hash for row in connection.execute(versions.order_by(inputs.c.time))}
    return {name: _read_file(connection, name, digest) for name, digest in digests.items() if digest}


def _read_file(connection: Connection, name: str, digest: str) -> bytes:
    """A stored input. Closing times that an earlier release took with no zone are dropped: UTC could let tests in."""
    data = read_blob(connection, digest)
    return without_refused_closings(data, name) if table_of(name) == "races" else data
