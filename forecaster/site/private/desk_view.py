"""Gathers what the desk page shows."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from forecaster.desk.figures import chance
from forecaster.desk.rulings import editors_calls
from forecaster.desk.standing import Standing
from forecaster.election.alert import Alert, CountCheck, FeedHealth, NightCheck
from forecaster.election.decision import Decision, undone
from forecaster.election.forecast import NightForecast
from forecaster.inputs.config import FOLDER_NAME
from forecaster.screening.verdicts import Fault
from forecaster.site.alerts.items import feed_notices
from forecaster.site.private.directory import settling_command, undo_command
from forecaster.wording import count_of, first_few

MOST_ROWS = 200  # in any list, as a whole ballot, a rehearsal or a wrong file can make thousands
_NAMED = 3  # races that share a note


@dataclass(frozen=True, slots=True)
class DeskState:
    time: datetime
    forecast: NightForecast
    feeds: Sequence[FeedHealth]
    alerts: Sequence[Alert]
    checks: NightCheck
    decisions: Sequence[Decision]
    fallbacks: Mapping[str, tuple[str, str]]  # by race: the backup that it stands on, and the preferred feed


class CountRow(NamedTuple):
    name: str
    state: str
    counted: str
    last_count: datetime | None
    standing: Standing


def desk_view(state: DeskState, config: Path | None) -> dict[str, object]:
    names = {race: each.race.name for race, each in state.forecast.races.items()}
    names |= {race.id: race.name for race in state.checks.awaited}
    flags = [(race, flag) for race, check in state.checks.races.items() for flag in check.flags]
    blocked = defaultdict(list)
    for race, forecast in state.forecast.races.items():
        for obstacle in forecast.obstacles:
            blocked[obstacle].append(names[race])
    # Those that stand in a projection's way come first, and those that an editor has dealt with come last.
    is_urgent = {race: bool(forecast.obstacles) for race, forecast in state.forecast.races.items()}
    flags.sort(
        key=lambda pair: (pair[1].reason != Fault.REJECTED.value, is_urgent.get(pair[0], False), pair[1].since),
        reverse=True,
    )
    noted = defaultdict(list)
    for race, check in state.checks.races.items():
        for note in check.notes:
            noted[note].append(names[race])
    notes = [*state.checks.notes, *(f"{first_few(races, _NAMED, str)}: {note}" for note, races in noted.items())]
    disputes = [(feed.name, each) for feed in state.feeds for each in feed.disagreements]
    troubled = feed_notices(state.alerts, state.feeds)
    worries = {
        "failing feed": len(troubled["failing"]),
        "silent feed": len(troubled["silent"]),
        "disputed race": len(disputes),
        "doubtful count": sum(flag.reason != Fault.REJECTED.value for _, flag in flags),
        "blocked race": sum(is_urgent.values()),
        "note": len(notes),
    }
    return {
        "state": state,
        "names": names,
        "silent": troubled["silent"],
        "worries": [count_of(number, thing) for thing, number in worries.items() if number],
        "disputes": disputes,
        "flags": flags,
        "rejected": Fault.REJECTED.value,
        "unreadable": Fault.UNREADABLE.value,
        "command": config and partial(settling_command, config),
        "undo": config and partial(undo_command, config),
        "blocked": sorted(blocked.items(), key=lambda pair: len(pair[1])),
        "undone": set(undone(state.decisions).values()),
        "uncalled": [each for each in map(Standing, state.forecast.races.values()) if _awaits_call(each)],
        "notes": notes,
        "counts": _count_rows(state),
        "folder": FOLDER_NAME,
        "most": MOST_ROWS,
    }


def _awaits_call(standing: Standing) -> bool:
    return standing.contested and standing.favourite.projected and not editors_calls(standing.race.calls)


def _count_rows(state: DeskState) -> list[CountRow]:
    """Open races come first, and among them the one that has waited longest."""
    order = ("Counting", "No votes yet", "Projected", "Polls open", "All but complete", "Complete", "Certified")
    rows = []
    for race, forecast in state.forecast.races.items():
        standing = Standing(forecast)
        counted = chance(standing.part_counted) if standing.counted else "none"
        last_count = state.checks.races.get(race, CountCheck()).last_count if standing.counted else None
        rows.append(CountRow(forecast.race.name, _state(standing, state.forecast.time), counted, last_count, standing))
    rank, never = {name: at for at, name in enumerate(order)}, datetime.min.replace(tzinfo=UTC)
    return sorted(rows, key=lambda row: (rank.get(row.state, len(order)), row.last_count or never))


def _state(standing: Standing, now: datetime) -> str:
    if not standing.contested:
        return "Uncontested"
    if not standing.counted:
        return "Polls open" if now < (standing.race.polls_close or now) else "No votes yet"
    if status := standing.forecast.count.status:
        return status.capitalize()
    if standing.complete:
        return "All but complete"
    return "Projected" if standing.settled else "Counting"
