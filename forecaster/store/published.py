"""What readers were told: alerts, forecasts, and the thinned history that the pages draw."""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from itertools import groupby
from operator import itemgetter

import msgspec
import numpy as np
from sqlalchemy import Connection, bindparam, delete, insert, select, update

from forecaster.election.alert import Alert, AlertKind, Rank
from forecaster.election.history import FIGURES, RaceHistory
from forecaster.phrases import as_data, from_data
from forecaster.store.tables import alerts, fetches, forecasts, moments
from forecaster.text import json_text

_STORED = [column.name for column in alerts.c if column.name not in ("id", "phrase")]
_FLOATS = "<f8"


def add_alerts(connection: Connection, new: Iterable[Alert]) -> None:
    if rows := [
        {name: getattr(one, name) for name in _STORED} | {"phrase": json_text(as_data(one.text))} for one in new
    ]:
        connection.execute(insert(alerts), rows)


def read_alerts(connection: Connection) -> list[Alert]:
    rows = connection.execute(select(alerts).order_by(alerts.c.id))
    return [
        Alert(
            time,
            AlertKind(kind),
            subject,
            who,
            from_data(msgspec.json.decode(made)) if made else text,
            Rank(rank),
            *rest,
        )
        for _, time, kind, subject, who, text, rank, *rest, made in rows
    ]


def add_forecast(connection: Connection, time: datetime, changes: str) -> None:
    connection.execute(insert(forecasts), {"time": time, "changes": zlib.compress(changes.encode())})


def read_forecasts(connection: Connection) -> Iterator[tuple[datetime, str]]:
    for row in connection.execute(select(forecasts).order_by(forecasts.c.time)):
        yield row.time, zlib.decompress(row.changes).decode()


def was_fetched_as(connection: Connection, format_name: str) -> bool:
    return connection.execute(select(fetches.c.id).where(fetches.c.format == format_name).limit(1)).first() is not None


def add_moments(connection: Connection, histories: Mapping[str, RaceHistory]) -> None:
    """Stores the newest moment of each."""
    rows = [
        {
            "race": race,
            "seconds": history.times[-1],
            "remaining": history.remaining[-1],
            "names": json_text(history.names),
            "source": history.sources[-1],
            "figures": history.figures[-1].astype(_FLOATS).tobytes(),
        }
        for race, history in histories.items()
    ]
    if rows:
        connection.execute(insert(moments), rows)


def remove_moments(connection: Connection, times: Mapping[str, float]) -> None:
    if times:
        one = delete(moments).where(moments.c.race == bindparam("of"), moments.c.seconds == bindparam("at"))
        connection.execute(one, [{"of": race, "at": time} for race, time in times.items()])


def rename_races(connection: Connection, new_ids: Mapping[str, str]) -> None:
    for race, new in new_ids.items():
        connection.execute(update(moments).where(moments.c.race == race), {"race": new})


def rename_candidates(connection: Connection, renamed: Mapping[str, Mapping[str, str]]) -> None:
    """Renames candidates in the stored histories, given each earlier name's new one by race."""
    for race, new in renamed.items():
        for spelt in connection.scalars(select(moments.c.names).where(moments.c.race == race).distinct()).all():
            names = json_text([new.get(name, name) for name in msgspec.json.decode(spelt)])
            alike = update(moments).where(moments.c.race == race, moments.c.names == spelt)
            connection.execute(alike, {"names": names})


def read_histories(connection: Connection) -> dict[str, RaceHistory]:
    rows = connection.execute(select(moments).order_by(moments.c.race, moments.c.seconds))
    parts: dict[str, list[RaceHistory]] = {}
    for (race, spelt), alike in groupby(rows, itemgetter(0, 3)):
        _, times, remaining, _, sources, figures = zip(*alike, strict=True)
        names = tuple(msgspec.json.decode(spelt))
        table = np.frombuffer(b"".join(figures), _FLOATS).reshape(len(times), len(names), len(FIGURES))
        stretch = RaceHistory(names, np.array(times), np.array(remaining), np.array(sources, object), table)
        parts.setdefault(race, []).append(stretch)
    return {race: RaceHistory.joined(stretches) for race, stretches in parts.items()}
