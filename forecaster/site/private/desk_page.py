"""The newsroom's own page, kept out of the public site, and the files from which editors' commands learn names."""

import logging
import os
import shlex
import socket
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from forecaster.desk.editorial import RACES_FILE, TROUBLES_FILE, UNITS_FILE, Doubted, RaceLookup, editors_calls
from forecaster.desk.featured import featured_races
from forecaster.desk.figures import chance
from forecaster.desk.standing import Standing
from forecaster.election.alert import Alert, CountCheck, FeedHealth, NightCheck
from forecaster.election.decision import EDITORS, Decision, undone
from forecaster.election.forecast import Flag, NightForecast, RaceForecast
from forecaster.election.race import Race, Stake
from forecaster.inputs.config import FOLDER_NAME
from forecaster.screening.rules import Fault
from forecaster.site.alerts import feed_notices
from forecaster.site.files import File, replacing_privately
from forecaster.site.heartbeat import HEARTBEAT_FILE, heartbeat, new_edition
from forecaster.site.status import status
from forecaster.site.theme import Theme
from forecaster.text import LONG_AGO, count_of, first_few, format_time, json_text

MOST_ROWS = 200  # in any list, as a whole ballot, a rehearsal or a wrong file can make thousands
_NAMED = 3  # races that share a note
log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class DeskState:
    time: datetime
    forecast: NightForecast
    feeds: Sequence[FeedHealth]
    alerts: Sequence[Alert]
    checks: NightCheck
    decisions: Sequence[Decision]
    fallbacks: Mapping[str, tuple[str, str]]  # by race: the backup that it stands on, and the preferred feed
    problems: Sequence[str] = ()  # the daemon's own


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
    return standing.contested and not set(standing.projected) <= set(editors_calls(standing.race.calls))


def _count_rows(state: DeskState) -> list[CountRow]:
    """The desk's row for each race: open ones first, and among them the one that has waited longest."""
    order = ("Counting", "No votes yet", "Projected", "Polls open", "All but complete", "Complete", "Certified")
    rows = []
    for race, forecast in state.forecast.races.items():
        standing = Standing(forecast)
        counted = chance(standing.part_counted) if standing.counted else "none"
        last_count = state.checks.races.get(race, CountCheck()).last_count if standing.counted else None
        rows.append(CountRow(forecast.race.name, _state(standing, state.forecast.time), counted, last_count, standing))
    rank, never = {name: at for at, name in enumerate(order)}, LONG_AGO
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


class DeskPage:
    """Writes the desk's files. A folder that cannot be written is logged, and does not hold up the public site.

    What changes with the clock alone travels with the heartbeat, and the page's script fills it in.
    """

    def __init__(self, folder: Path, theme: Theme, config: Path | None = None) -> None:
        """With no `config` to name, the page shows no commands."""
        self._folder, self._render, self._config = folder, theme.render, config
        self._edition, self._is_failing = new_edition(), False
        self._render_keys: dict[str, object] = {}  # by file: what it was last drawn from
        self._clocks: dict[str, object] = {}

    def publish(self, state: DeskState) -> None:
        forecast, checks = state.forecast, state.checks
        self._clocks = {"now": state.time, "read": {feed.name: feed.last_good for feed in state.feeds}}
        notices = feed_notices(state.alerts, state.feeds)
        troubles = [*(feed.problem for feed in notices["failing"]), *map(_silence, notices["silent"]), *state.problems]
        feeds = [feed if feed.failures else replace(feed, last_good=None) for feed in state.feeds]
        render_key = forecast, feeds, len(state.alerts), checks, len(state.decisions), state.fallbacks
        units = [check.units for check in checks.races.values()]
        view = cache(partial(desk_view, state, self._config))
        self._keep(
            File(RACES_FILE, forecast, partial(races_json, forecast, checks.races, checks.awaited)),
            File(UNITS_FILE, (list(checks.races), units), partial(units_json, checks.races)),
            File(TROUBLES_FILE, troubles, partial(json_text, troubles)),
            File("live.js", None, partial(self._render, "live.js")),
            File("desk.js", None, partial(self._render, "desk.js")),
            File("index.html", render_key, lambda: self._page(view())),
        )
        if len(forecast.races) > MOST_ROWS:
            self._keep(File("races.html", forecast, lambda: self._render("desk/races.html.j2", **view())))

    def _page(self, view: dict[str, object]) -> str:
        self._edition = new_edition()
        return self._render("desk.html.j2", **view)

    def beat(self, wall_time: datetime, finished: bool = False) -> None:
        if not self._is_failing:
            beat = heartbeat(
                wall_time, finished, self._edition, **self._clocks, pid=os.getpid(), host=socket.gethostname()
            )
            # A page that is opened from the disk can fetch nothing, but can load a script.
            self._keep(
                File(HEARTBEAT_FILE, beat, lambda: beat), File("heartbeat.js", beat, lambda: f"hearBeat({beat});")
            )

    def _keep(self, *files: File) -> None:
        try:
            for name, render_key, draw, *_ in files:
                if (
                    name not in self._render_keys
                    or self._render_keys[name] != render_key
                    or not (self._folder / name).exists()
                ):
                    with replacing_privately(self._folder / name) as file:
                        file.write(draw())
                    self._render_keys[name] = render_key
            self._is_failing = False
        except OSError as error:
            if not self._is_failing:
                log.error("%s: the desk page cannot be written (%s).", self._folder, error.strerror)
            self._is_failing = True


def _silence(feed: FeedHealth) -> str:
    return f"The feed “{feed.name}” answers, but with no new counts."


def races_json(forecast: NightForecast, checks: Mapping[str, CountCheck], awaited: Sequence[Race]) -> str:
    lookups = {race.id: RaceLookup(race.name, {}) for race in (*awaited, *(race for race, _ in forecast.unfitted))}
    featured = featured_races(forecast.races.values())
    lookups |= {
        race: race_lookup(each, checks.get(race, CountCheck()), race in featured)
        for race, each in forecast.races.items()
    }
    return json_text(lookups)


def units_json(checks: Mapping[str, CountCheck]) -> str:
    return json_text({race: check.units for race, check in checks.items()})


def settling_command(config: Path, verb: str, race: str, flag: Flag) -> str:
    """The command that accepts or rejects a count, safe to paste into a shell whatever its unit is called."""
    options = [f"--unit={flag.unit_id}", *([f"--mode={flag.mode}"] if flag.mode else [])]
    if flag.is_one_figure and flag.figures and (figure := flag.figures[0]).now is not None:
        options += [f"--candidate={figure.candidate}", f"--votes={figure.now}"]
    else:
        options.append(f"--votes={flag.votes}")
    return _command(config, verb, race, options)


def undo_command(config: Path, decision: Decision) -> str:
    return _command(config, "undo", "", [f"--made={format_time(decision.made or decision.time)}"])


def _command(config: Path, verb: str, race: str, options: list[str]) -> str:
    words = [*options, "--", race] if race.startswith("-") else [*filter(None, [race]), *options]
    return shlex.join(["forecaster", verb, str(config), *words])


def race_lookup(forecast: RaceForecast, check: CountCheck, featured: bool = False) -> RaceLookup:
    standing, race = Standing(forecast), forecast.race
    outcome = standing.outcome if standing.counted and race.stake is not Stake.FIRST else None
    chances = standing.contenders if standing.contested and standing.informed else ()
    return RaceLookup(
        name=forecast.race.name,
        parties={row.candidate: row.party for row in standing.contenders},
        counted=standing.counted,
        leader=standing.ahead,
        placed=(*outcome.elected, *outcome.advances, *outcome.tied) if outcome else (),
        places=race.places if race.stake is Stake.PLACES else race.seats,
        has_runoff=race.stake is Stake.MAJORITY,
        answers=race.answers,
        held=forecast.held,
        lines=[row.candidate for row in forecast.candidates if row not in standing.contenders],
        called=editors_calls(forecast.race.calls),
        doubted=[_doubted(flag) for flag in check.flags],
        votes=dict(sorted(forecast.votes.items(), key=lambda line: -line[1])),
        status=status(standing),
        part_counted=standing.part_counted,
        chances={row.candidate: row.outcome_probability for row in chances if row.outcome_probability is not None},
        projected=standing.projected if standing.contested else (),
        obstacles=forecast.obstacles,
        slice_of=race.slice_of,
        featured=featured,
        is_certified=forecast.is_certified,
        wire_calls=[f"{call.by}: {call.candidate}" for call in race.calls if call.by != EDITORS],
    )


def _doubted(flag: Flag) -> Doubted:
    now, before = ({each.candidate: getattr(each, when) for each in flag.figures} for when in ("now", "before"))
    return Doubted(
        flag.unit_id, flag.unit, flag.mode, flag.votes, now, before, flag.reason, flag.held, flag.is_one_figure
    )
