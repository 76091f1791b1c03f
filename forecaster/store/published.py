"""What readers were told: alerts and forecasts."""

import zlib
from collections.abc import Iterable, Iterator
from datetime import datetime

from sqlalchemy import Connection, insert, select

from forecaster.election.alert import Alert, AlertKind, Rank
from forecaster.store.tables import alerts, fetches, forecasts

_STORED = [column.name for column in alerts.c if column.name != "id"]


def add_alerts(connection: Connection, new: Iterable[Alert]) -> None:
    if rows := [{name: getattr(alert, name) for name in _STORED} for alert in new]:
        connection.execute(insert(alerts), rows)


def read_alerts(connection: Connection) -> list[Alert]:
    rows = connection.execute(select(alerts).order_by(alerts.c.id))
    return [
        Alert(row.time, AlertKind(row.kind), row.subject, row.candidate, row.text, Rank(row.rank), row.mark)
        for row in rows
    ]


def add_forecast(connection: Connection, time: datetime, changes: str) -> None:
    connection.execute(insert(forecasts), {"time": time, "changes": zlib.compress(changes.encode())})


def read_forecasts(connection: Connection) -> Iterator[tuple[datetime, str]]:
    for row in connection.execute(select(forecasts).order_by(forecasts.c.time)):
        yield row.time, zlib.decompress(row.changes).decode()


def was_fetched_as(connection: Connection, format_name: str) -> bool:
    return connection.execute(select(fetches.c.id).where(fetches.c.format == format_name).limit(1)).first() is not None
