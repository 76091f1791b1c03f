"""Fetches and their raw replies, whose bytes are kept once, by their hash."""

import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from http import HTTPStatus
from typing import Any, NamedTuple, Self

from sqlalchemy import Connection, Row, delete, func, select, update
from sqlalchemy.dialects.sqlite import insert

from forecaster.election.alert import FeedHealth
from forecaster.store.tables import blobs, fetches, inbox, reports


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


@dataclass(frozen=True, slots=True)
class Fetch:
    time: datetime
    feed: str
    format: str
    status: int | None
    reply: Blob | None
    rest: tuple[Blob, ...] = ()  # mostly the same from one fetch to the next, so they go straight to `blobs`

    def parts(self) -> tuple[bytes, ...]:
        return tuple(blob.content() if blob else b"" for blob in (self.reply, *self.rest))


def _columns(connection: Connection, fetch: Fetch) -> dict[str, object]:
    rest = " ".join(add_blob(connection, blob) for blob in fetch.rest)
    return {"time": fetch.time, "feed": fetch.feed, "format": fetch.format, "status": fetch.status, "rest": rest}


def add_to_inbox(connection: Connection, fetch: Fetch) -> int:
    assert fetch.reply
    row = _columns(connection, fetch) | fetch.reply._asdict() | {"restarts": 0}
    return connection.execute(insert(inbox), row).lastrowid


def remove_from_inbox(connection: Connection, ticket: int, feed: str) -> None:
    """Removes a reply. The feed is checked, as a new intake may have given its ticket to another feed's."""
    connection.execute(delete(inbox).where(inbox.c.id == ticket, inbox.c.feed == feed))


def reopen_inbox(connection: Connection) -> list[tuple[int, Fetch, int]]:
    """What an earlier run left unparsed, oldest first: each ticket, its fetch, and how many restarts it has seen."""
    connection.execute(update(inbox).values(restarts=inbox.c.restarts + 1))
    rows = connection.execute(select(inbox).order_by(inbox.c.id)).all()
    return [(row.id, _fetch(connection, row, Blob(row.hash, row.data)), row.restarts) for row in rows]


class StoredReply(NamedTuple):
    id: int
    fetch: Fetch
    reported: datetime | None  # the time of the counts that it changed


def read_replies(connection: Connection, feeds: Collection[str]) -> Iterator[StoredReply]:
    """Every reply that these feeds gave, but for their error pages, oldest first."""
    is_reply = fetches.c.hash.is_not(None) & (func.coalesce(fetches.c.status, HTTPStatus.OK) == HTTPStatus.OK)
    wanted = select(fetches).where(is_reply, fetches.c.feed.in_(feeds)).order_by(fetches.c.id)
    reported = {row.fetch_id: row.time for row in connection.execute(select(reports))}
    for row in connection.execute(wanted).all():
        yield StoredReply(row.id, _fetch(connection, row, stored_blob(connection, row.hash)), reported.get(row.id))


def _fetch(connection: Connection, row: Row[*tuple[Any, ...]], reply: Blob) -> Fetch:
    rest = tuple(stored_blob(connection, digest) for digest in row.rest.split())
    return Fetch(row.time, row.feed, row.format, row.status, reply, rest)


def add_fetch(connection: Connection, fetch: Fetch, changed: bool, problem: str) -> int:
    digest = add_blob(connection, fetch.reply) if fetch.reply else None
    row = _columns(connection, fetch) | {"hash": digest, "changed": changed, "problem": problem}
    return connection.execute(insert(fetches), row).lastrowid


def read_health(connection: Connection, feed: str) -> FeedHealth:
    newest_first = select(fetches).where(fetches.c.feed == feed).order_by(fetches.c.id.desc()).limit(1)
    last = connection.execute(newest_first).first()
    good = connection.execute(newest_first.where(fetches.c.problem == "")).first()
    change = connection.execute(newest_first.where(fetches.c.changed)).first()
    since_good = select(func.count()).where(fetches.c.feed == feed, fetches.c.id > (good.id if good else 0))
    return FeedHealth(
        feed,
        last_good=good.time if good else None,
        last_change=change.time if change else None,
        failures=connection.execute(since_good).scalar_one(),
        problem=last.problem if last else "",
    )
