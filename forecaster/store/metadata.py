"""What each reply added to a feed's word on its races, and each move of a race to another feed."""

import zlib
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import NamedTuple

from pydantic import TypeAdapter
from sqlalchemy import Connection, func, insert, select, union

from forecaster.election.metadata import Descriptions
from forecaster.store import tables
from forecaster.store.tables import sayings

_JSON = TypeAdapter(Descriptions)


class Metadata(NamedTuple):
    time: datetime
    feed: str
    races: Descriptions


def add_metadata(connection: Connection, said: Metadata) -> None:
    races = zlib.compress(_JSON.dump_json(said.races, exclude_defaults=True), 1)
    connection.execute(insert(sayings), said._asdict() | {"races": races})


def read_metadata(
    connection: Connection, after: datetime | None = None, until: datetime | None = None
) -> Iterator[Metadata]:
    wanted = select(sayings).where(sayings.c.time > after) if after else select(sayings)
    wanted = wanted.where(sayings.c.time <= until) if until else wanted
    for row in connection.execute(wanted.order_by(sayings.c.time)).all():
        yield Metadata(row.time, row.feed, _JSON.validate_json(zlib.decompress(row.races)))


def add_moves(connection: Connection, time: datetime, moves: Mapping[str, str]) -> None:
    connection.execute(insert(tables.moves), [{"time": time, "race": race, "feed": moves[race]} for race in moves])


def read_moves(connection: Connection, until: datetime | None = None) -> dict[str, str]:
    """The feed to which each race was last moved."""
    last = select(tables.moves.c.race, tables.moves.c.feed, func.max(tables.moves.c.id)).group_by(tables.moves.c.race)
    return {
        race: feed for race, feed, _ in connection.execute(last.where(tables.moves.c.time <= until) if until else last)
    }


def plan_times(connection: Connection) -> list[datetime]:
    """Each time at which an input, a feed's description or a move may have changed where counts go."""
    timed = (select(table.c.time) for table in (tables.inputs, tables.sayings, tables.moves))
    return sorted(connection.scalars(union(*timed)))
