"""What editors have decided.

A command cannot know what a running daemon has already forecast, so a decision has no effect until the daemon adds a
receipt after it. The receipt's time, which is on the night's own timeline, is that of the decisions before it.
"""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import Connection, insert, select

from forecaster.election.decision import Act, Decision
from forecaster.store.tables import decisions

RECEIPT = "receipt"
_BLANK = {column.name: "" for column in decisions.c if column.name not in ("id", "time", "number")}


def add_decisions(connection: Connection, new: Iterable[Decision]) -> None:
    for decision in new:
        connection.execute(insert(decisions), {name: getattr(decision, name) for name in (*_BLANK, "time", "number")})


def awaits_receipt(connection: Connection) -> bool:
    return connection.scalar(select(decisions.c.kind).order_by(decisions.c.id.desc()).limit(1)) not in (None, RECEIPT)


def add_receipt(connection: Connection, time: datetime) -> None:
    connection.execute(insert(decisions), _BLANK | {"time": time, "kind": RECEIPT})


def read_decisions(connection: Connection, rest_at: datetime | None = None) -> list[Decision]:
    """The decisions in effect, oldest first; with `rest_at`, also those that await a receipt, as of then or later."""
    taken: list[Decision] = []
    waiting: list[Decision] = []
    for _, time, kind, *rest, words in connection.execute(select(decisions).order_by(decisions.c.id)):
        if kind == RECEIPT:
            taken += (decision._replace(time=time) for decision in waiting)
            waiting = []
        else:
            waiting.append(Decision(time, Act(kind), *rest)._replace(made=time, words=words))
    if rest_at and waiting:
        time = max(rest_at, *(decision.time for decision in waiting))
        taken += (decision._replace(time=time) for decision in waiting)
    return taken
