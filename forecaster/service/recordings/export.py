"""Writes what the database holds as a night folder, from which a backtest gives the live numbers again."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import chain, takewhile
from pathlib import Path

from sqlalchemy import Connection

from forecaster.election.contradiction import Contradiction
from forecaster.election.decision import Act, Decision
from forecaster.election.overlay import Overlay
from forecaster.election.poll import Poll
from forecaster.election.race import Call
from forecaster.election.report import Report
from forecaster.election.times import format_time
from forecaster.feeds.formats import FORMATS
from forecaster.inputs.config import read_config
from forecaster.inputs.contradictions import CONTRADICTIONS_FILE, write_contradictions
from forecaster.inputs.decisions import DECISIONS_FILE, write_decisions
from forecaster.inputs.night import find_table
from forecaster.inputs.writing import write_counts, write_rows
from forecaster.service.folders import make_empty_folder, write_election
from forecaster.service.intake.inputs import Inputs, choices_in, tables_but_polls
from forecaster.service.joining.catalogue import Catalogue
from forecaster.service.joining.contradictions import Contradictions
from forecaster.service.joining.plan import Plan
from forecaster.service.joining.router import Router
from forecaster.service.recordings.eras import era_folder
from forecaster.site.files import replacing
from forecaster.site.table import made_safe, write_header
from forecaster.store.counts import ChangeReader
from forecaster.store.database import Database, latest_time, require_database
from forecaster.store.decisions import read_decisions
from forecaster.store.inputs import Files, latest_version
from forecaster.store.moves import plan_times
from forecaster.store.published import read_forecasts


@dataclass(frozen=True, slots=True)
class _State:
    """What a forecast stood on from some time, apart from the counts."""

    time: datetime
    tables: Files
    first_seen: dict[Poll, datetime]
    plan: Plan
    overlay: Overlay  # without the calls, which a replay would show from its first moment
    decisions: tuple[Decision, ...]  # those in the data folder, as a replay has
    contradictions: tuple[Contradiction, ...]  # likewise

    def polls(self) -> Iterator[Poll]:
        return (replace(poll, known_at=max(seen, poll.known_at or seen)) for poll, seen in self.first_seen.items())

    def only_adds_to(self, earlier: "_State") -> bool:
        """Its files also give the earlier forecasts, or there were none."""
        same = (self.tables, self.overlay) == (earlier.tables, earlier.overlay) and not self.plan.rerouted(earlier.plan)
        kept = [poll for poll in self.first_seen if poll in earlier.first_seen] == [*earlier.first_seen]
        return (same and kept) or not (earlier.first_seen or earlier.plan.routes)


def export_night(config_path: Path, night: Path, private: bool = False) -> None:
    """With `private` it holds editors' names, reasons and notes, and only its owner can open it."""
    path = read_config(config_path, FORMATS).election.database
    require_database(path)
    with closing(Database(path)) as database, database.reading() as connection:
        make_empty_folder(night)
        if private:
            night.chmod(0o700)
        _write_eras(connection, night, private)
        _write_published(connection, night)


def _write_eras(connection: Connection, night: Path, private: bool) -> None:
    """An era has counts of its own only if a race was then moved or renamed."""
    earlier: _State | None = None
    latest = latest_time(connection)
    decisions = read_decisions(connection, rest_at=latest and latest + timedelta.resolution)
    calls: list[tuple[datetime, str, Call, bool]] = []
    sharing: dict[Path, _State] = {}  # the eras that stand on the next counts to be written
    for state in _states(connection):
        calls += _changed_calls(earlier, state)
        if earlier and not state.only_adds_to(earlier):
            _write_inputs(folder := era_folder(night, state.time), earlier, decisions, private)
            sharing[folder] = earlier
            if state.plan.rerouted(earlier.plan):
                _write_contradictions(sharing, _write_counts(connection, folder, earlier.plan, state.time))
                sharing = {}
        earlier = state
    if earlier:
        _write_inputs(night, earlier, decisions, private)
        _write_contradictions(sharing | {night: earlier}, _write_counts(connection, night, earlier.plan, None))
    if calls:
        _write_calls(night, calls)


def _states(connection: Connection) -> Iterator[_State]:
    catalogue, inputs, first_seen = Catalogue(), None, dict[Poll, datetime]()
    for time in plan_times(connection):
        catalogue.catch_up(connection, time)
        files = latest_version(connection, time)
        inputs = inputs if inputs and inputs.files == files else Inputs.of(files)
        election, plan = inputs.election, catalogue.plan(choices_in(files), inputs.election)
        first_seen = {poll: first_seen.get(poll, time) for poll in election.polls}
        races = {race.id: replace(race, calls=()) for race in plan.overlay.races.values()}
        overlay = replace(plan.overlay, races=races, notes=())
        yield _State(
            time, tables_but_polls(files), first_seen, plan, overlay, election.decisions, election.contradictions
        )


def _write_inputs(folder: Path, state: _State, stored: list[Decision], private: bool) -> None:
    write_election(folder, state.tables, state.overlay, list(state.polls()))
    decisions = [*state.decisions, *stored]
    if not private:
        decisions = [each._replace(editor="", reason="") for each in decisions if each.kind is not Act.NOTE]
    _remove_table(folder, "decisions")
    if decisions:
        with replacing(folder / DECISIONS_FILE) as file:
            write_decisions(decisions, file)


def _remove_table(folder: Path, table: str) -> None:
    if given := find_table(folder, table):
        given.unlink()


def _write_counts(connection: Connection, folder: Path, plan: Plan, until: datetime | None) -> list[Contradiction]:
    """Gives what the other feeds said against them."""
    router, contradictions, found = Router(plan), Contradictions(), list[Contradiction]()

    def routed() -> Iterator[Report]:
        for change in takewhile(lambda change: until is None or change.time < until, ChangeReader().read(connection)):
            if report := router.report(change):
                yield report
            found.extend(contradictions.update(router, change.time))

    reports = routed()
    if (first := next(reports, None)) or until:
        with replacing(folder / "counts.csv") as file:
            write_counts(chain([first] if first else [], reports), file)
    return found


def _write_contradictions(eras: dict[Path, _State], found: list[Contradiction]) -> None:
    for folder, state in eras.items() if found else ():
        _remove_table(folder, "contradictions")
        with replacing(folder / CONTRADICTIONS_FILE) as file:
            write_contradictions([*state.contradictions, *found], file)


def _changed_calls(earlier: _State | None, state: _State) -> Iterator[tuple[datetime, str, Call, bool]]:
    """Each with whether it was withdrawn."""
    for race in state.plan.overlay.races.values():
        before = earlier.plan.overlay.races.get(race.id) if earlier else None
        known = before.calls if before else ()
        yield from ((state.time, race.id, call, True) for call in known if call not in race.calls)
        yield from ((state.time, race.id, call, False) for call in race.calls if call not in known)


def _write_calls(night: Path, calls: list[tuple[datetime, str, Call, bool]]) -> None:
    rows = []
    for time, race, call, withdrawn in calls:
        word = "withdrawn" if withdrawn else "advances" if call.advances else "wins"
        rows.append((format_time(time), race, call.candidate, call.by, word))
    with replacing(night / "calls.csv") as file:
        write_rows(("time", "race", "candidate", "by", "call"), rows, file)


def _write_published(connection: Connection, night: Path) -> None:
    with replacing(night / "published.csv") as table, replacing(night / "times.txt") as times:
        write_header(table)
        for time, rows in read_forecasts(connection):
            table.write(made_safe(rows))
            times.write(f"{format_time(time)}\n")
