"""Writes what the database holds as a night folder, from which a backtest gives the live numbers again."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import chain, takewhile
from pathlib import Path

from sqlalchemy import Connection

from forecaster.election.decision import BY_PHONE, Act, Decision
from forecaster.election.errors import ForecasterError
from forecaster.election.metadata import Overrides
from forecaster.election.polls import Poll
from forecaster.election.race import Call
from forecaster.election.report import Contradiction, Report
from forecaster.feeds.formats import FORMATS
from forecaster.ingest.input_versions import Inputs, race_config_in, tables_but_polls
from forecaster.inputs.config import read_config
from forecaster.inputs.exported import (
    CONTRADICTIONS_FILE,
    DECISIONS_FILE,
    OVERRIDES_FILE,
    overrides_line,
    write_contradictions,
    write_decisions,
)
from forecaster.inputs.night import find_table
from forecaster.inputs.writing import write_counts, write_polls, write_rows
from forecaster.reconcile.failover import Contradictions
from forecaster.reconcile.plan import Catalogue, Plan
from forecaster.reconcile.router import Router
from forecaster.site.files import replacing
from forecaster.site.table import made_safe, write_header
from forecaster.store.counts import ChangeReader
from forecaster.store.database import Database, latest_time, require_database
from forecaster.store.decisions import read_decisions
from forecaster.store.inputs import Files, latest_version
from forecaster.store.metadata import plan_times
from forecaster.store.published import read_forecasts
from forecaster.text import format_time

_FOLDER = "earlier"
_NAME = "until-%Y%m%dT%H%M%S.%fZ"


@dataclass(frozen=True, slots=True)
class _Period:
    """What a forecast stood on from some time, apart from the counts."""

    time: datetime
    tables: Files
    first_seen: dict[Poll, datetime]
    plan: Plan
    overrides: Overrides  # without the calls, which a replay would show from its first moment
    decisions: tuple[Decision, ...]  # those in the data folder, as a replay has
    contradictions: tuple[Contradiction, ...]  # likewise

    def polls(self) -> Iterator[Poll]:
        return (replace(poll, known_at=max(seen, poll.known_at or seen)) for poll, seen in self.first_seen.items())

    def only_adds_to(self, earlier: "_Period") -> bool:
        """Whether this period's files also give the earlier one's forecasts, or there were none."""
        same = (self.tables, self.overrides) == (earlier.tables, earlier.overrides) and not self.plan.rerouted(
            earlier.plan
        )
        kept = [poll for poll in self.first_seen if poll in earlier.first_seen] == [*earlier.first_seen]
        return (same and kept) or not (earlier.first_seen or earlier.plan.routes)


def export_night(config_path: Path, night: Path, private: bool = False) -> None:
    """Writes the night folder. With `private` it holds editors' names, reasons and notes, and is its owner's alone."""
    path = read_config(config_path, FORMATS).election.database
    require_database(path)
    with closing(Database(path)) as database, database.reading() as connection:
        make_empty_folder(night)
        if private:
            night.chmod(0o700)
        _write_eras(connection, night, private)
        _write_published(connection, night)


def _write_eras(connection: Connection, night: Path, private: bool) -> None:
    """Writes the inputs of each period. One has counts of its own only if a race was then moved or renamed."""
    earlier: _Period | None = None
    latest = latest_time(connection)
    decisions = read_decisions(connection, rest_at=latest and latest + timedelta.resolution)
    calls: list[tuple[datetime, str, Call, bool]] = []
    sharing: dict[Path, _Period] = {}  # the eras that stand on the next counts to be written
    for period in _periods(connection):
        calls += _changed_calls(earlier, period)
        if earlier and not period.only_adds_to(earlier):
            _write_inputs(folder := era_folder(night, period.time), earlier, decisions, private)
            sharing[folder] = earlier
            if period.plan.rerouted(earlier.plan):
                _write_contradictions(sharing, _write_counts(connection, folder, earlier.plan, period.time))
                sharing = {}
        earlier = period
    if earlier:
        _write_inputs(night, earlier, decisions, private)
        _write_contradictions(sharing | {night: earlier}, _write_counts(connection, night, earlier.plan, None))
    if calls:
        _write_calls(night, calls)


def _periods(connection: Connection) -> Iterator[_Period]:
    catalogue, inputs, first_seen = Catalogue(), None, dict[Poll, datetime]()
    for time in plan_times(connection):
        catalogue.catch_up(connection, time)
        files = latest_version(connection, time)
        inputs = inputs if inputs and inputs.files == files else Inputs.of(files)
        election, plan = inputs.election, catalogue.plan(race_config_in(files), inputs.election)
        first_seen = {poll: first_seen.get(poll, time) for poll in election.polls}
        races = {race.id: replace(race, calls=()) for race in plan.overrides.races.values()}
        overrides = replace(plan.overrides, races=races, notes=())
        yield _Period(
            time, tables_but_polls(files), first_seen, plan, overrides, election.decisions, election.contradictions
        )


def _write_inputs(folder: Path, period: _Period, stored: list[Decision], private: bool) -> None:
    write_election(folder, period.tables, period.overrides, list(period.polls()))
    # The counts already show what was entered or renamed.
    done = (*BY_PHONE, Act.RENAME)
    decisions = [
        each
        for each in (*period.decisions, *stored)
        if (each.candidate if each.kind is Act.UNDO else each.kind) not in done
    ]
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


def _write_contradictions(eras: dict[Path, _Period], found: list[Contradiction]) -> None:
    for folder, period in eras.items() if found else ():
        _remove_table(folder, "contradictions")
        with replacing(folder / CONTRADICTIONS_FILE) as file:
            write_contradictions([*period.contradictions, *found], file)


def _changed_calls(earlier: _Period | None, period: _Period) -> Iterator[tuple[datetime, str, Call, bool]]:
    """The wires' calls that changed between two periods, each with whether it was withdrawn."""
    for race in period.plan.overrides.races.values():
        before = earlier.plan.overrides.races.get(race.id) if earlier else None
        known = before.calls if before else ()
        yield from ((period.time, race.id, call, True) for call in known if call not in race.calls)
        yield from ((period.time, race.id, call, False) for call in race.calls if call not in known)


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


def make_empty_folder(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise ForecasterError(f"{folder} is not empty; name a new folder, so that nothing is overwritten.")


def write_election(folder: Path, tables: Files, overrides: Overrides, polls: Sequence[Poll]) -> None:
    """Writes the user's tables as they are, what the feeds and the config add to them, and the polls."""
    folder.mkdir(parents=True, exist_ok=True)
    added = (
        {OVERRIDES_FILE: tables.get(OVERRIDES_FILE, b"") + overrides_line(overrides)}
        if overrides != Overrides()
        else {}
    )
    for name, data in {**tables, **added}.items():
        (folder / name).write_bytes(data)
    if polls:
        with replacing(folder / "polls.csv") as file:
            write_polls(polls, file)


def era_folder(night: Path, until: datetime) -> Path:
    return night / _FOLDER / until.strftime(_NAME)


def read_eras(night: Path) -> list[tuple[datetime, Path]]:
    """Each folder of inputs and the time that it gave way, in order. The last is the night folder itself."""
    eras = []
    for folder in (night / _FOLDER).glob("until-*"):
        try:
            eras.append((datetime.strptime(folder.name, _NAME).replace(tzinfo=UTC), folder))
        except ValueError:
            raise ForecasterError(f"{folder} is not named like until-20301106T011236.000000Z.") from None
    return [*sorted(eras), (datetime.max.replace(tzinfo=UTC), night)]
