"""The messages that are to be sent out, and how far each destination has got."""

from collections.abc import Collection, Iterable
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import Connection, func, insert, select

from forecaster.store.tables import outbox, sends


class Message(NamedTuple):
    time: datetime
    destination: str
    kind: str  # its alert's, as is the subject
    subject: str
    heading: str
    text: str
    link: str


class SendState(StrEnum):
    BEGUN = "begun"
    ARRIVED = "arrived"


def add_messages(connection: Connection, messages: Iterable[Message]) -> None:
    if rows := [message._asdict() for message in messages]:
        connection.execute(insert(outbox), rows)


def told_of(connection: Connection, kind: str, subjects: Collection[str]) -> set[str]:
    """The destinations that have had such an alert."""
    alike = select(outbox.c.destination).where(outbox.c.kind == kind, outbox.c.subject.in_(subjects))
    return set(connection.scalars(alike))


def last_message(connection: Connection, destination: str, state: SendState) -> int:
    own = select(func.max(sends.c.last_message)).where(sends.c.destination == destination, sends.c.state == state)
    return connection.scalar(own) or 0


def waiting_messages(connection: Connection, destination: str) -> dict[int, Message]:
    """Those that are not known to have arrived, by number, oldest first."""
    after = last_message(connection, destination, SendState.ARRIVED)
    rows = connection.execute(select(outbox).where(outbox.c.id > after, outbox.c.destination == destination))
    return {number: Message(*rest) for number, *rest in sorted(rows)}


def add_send(connection: Connection, time: datetime, destination: str, last: int, state: SendState) -> None:
    connection.execute(insert(sends), {"time": time, "destination": destination, "last_message": last, "state": state})
