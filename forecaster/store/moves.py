"""Each move of a race from one feed to another. It turns on the feeds' health, so it cannot be worked out again."""

from collections.abc import Mapping
from datetime import datetime

from sqlalchemy import Connection, func, insert, select, union

from forecaster.store import tables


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
