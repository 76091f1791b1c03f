"""What the feeds said of their races, units and candidates, as what each reply added."""

import zlib
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Connection, insert, select

from forecaster.election.description import Descriptions
from forecaster.store.tables import sayings

_JSON = TypeAdapter(Descriptions)


class Said(NamedTuple):
    time: datetime
    feed: str
    races: Descriptions


def add_saying(connection: Connection, said: Said) -> None:
    races = zlib.compress(_JSON.dump_json(said.races, exclude_defaults=True), 1)
    connection.execute(insert(sayings), said._asdict() | {"races": races})


def read_sayings(
    connection: Connection, after: datetime | None = None, until: datetime | None = None
) -> Iterator[Said]:
    wanted = select(sayings).where(sayings.c.time > after) if after else select(sayings)
    wanted = wanted.where(sayings.c.time <= until) if until else wanted
    for row in connection.execute(wanted.order_by(sayings.c.time)).all():
        yield Said(row.time, row.feed, _JSON.validate_json(zlib.decompress(row.races)))
