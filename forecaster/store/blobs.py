"""Bytes kept once, by their hash."""

import zlib
from hashlib import sha256
from typing import NamedTuple, Self

from sqlalchemy import Connection, select
from sqlalchemy.dialects.sqlite import insert

from forecaster.store.tables import blobs


class Blob(NamedTuple):
    hash: str
    data: bytes  # compressed

    @classmethod
    def of(cls, content: bytes) -> Self:
        # The quickest level, as no count is shown until its reply is on disk.
        return cls(sha256(content).hexdigest(), zlib.compress(content, 1))

    def content(self) -> bytes:
        return zlib.decompress(self.data)


def add_blob(connection: Connection, blob: Blob) -> str:
    connection.execute(insert(blobs).on_conflict_do_nothing(), blob._asdict())
    return blob.hash


def stored_blob(connection: Connection, digest: str) -> Blob:
    return Blob(*connection.execute(select(blobs).where(blobs.c.hash == digest)).one())


def read_blob(connection: Connection, digest: str) -> bytes:
    return stored_blob(connection, digest).content()
