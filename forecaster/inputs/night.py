"""A folder of an election's files."""

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from functools import partial, reduce
from pathlib import Path
from typing import TypeVar

from forecaster.election.election import Election
from forecaster.election.errors import ForecasterError
from forecaster.election.report import Report
from forecaster.inputs.agreement import reconciled
from forecaster.inputs.baseline import parse_baselines
from forecaster.inputs.chambers import parse_chambers
from forecaster.inputs.contradictions import parse_contradictions
from forecaster.inputs.counts import parse_reports
from forecaster.inputs.decisions import parse_decisions
from forecaster.inputs.files import as_utf8, read_file
from forecaster.inputs.history import parse_history
from forecaster.inputs.overlays import OVERLAYS_FILE, parse_overlays
from forecaster.inputs.polls.reader import NO_ALIASES, parse_polls
from forecaster.inputs.races import parse_races
from forecaster.inputs.tables.dates import day_comes_first, parse_time
from forecaster.inputs.units import parse_units
from forecaster.matching.overlaying import overlaid

_Parsed = TypeVar("_Parsed")

_TABLES = ("races", "units", "baseline", "history", "chambers", "polls", "decisions", "contradictions")
_OTHER_NAMES = {"baselines": "baseline", "poll": "polls", "race": "races", "unit": "units", "chamber": "chambers"}
_SUFFIXES = ("csv", "tsv", "txt", "xlsx", "xls", "html", "htm", "csv.gz", "tsv.gz", "csv.csv", "csv.txt")


def read_election(folder: Path | None, name: str = "", aliases: Mapping[str, str] = NO_ALIASES) -> Election:
    """Everything in the folder but the counts. Every file is optional."""
    files = election_files(folder) if folder else {}
    try:
        return parse_election(files, name, aliases)
    except ForecasterError as error:
        raise ForecasterError(f"In {folder}: {error}") from error


def election_files(folder: Path) -> dict[str, bytes]:
    """The files that `read_election` reads, by name."""
    files = {path.name: read_file(path) for table in _TABLES if (path := find_table(folder, table))}
    return files | {path.name: read_file(path) for path in folder.glob(OVERLAYS_FILE)}


def parse_election(files: Mapping[str, bytes], name: str = "", aliases: Mapping[str, str] = NO_ALIASES) -> Election:
    def parsed(table: str, parse: Callable[[bytes, str], _Parsed]) -> _Parsed | None:
        return next((parse(data, file) for file, data in files.items() if table_of(file) == table), None)

    races, race_notes = parsed("races", parse_races) or ({}, ())
    units, unit_notes = parsed("units", parse_units) or ({}, ())
    seats = {race.id: race.seats for race in races.values()}
    polls, poll_notes = parsed("polls", partial(parse_polls, aliases=aliases, seats=seats)) or ((), ())
    election = Election(
        name=name,
        races=races,
        units=units,
        baselines=parsed("baseline", parse_baselines) or {},
        history=parsed("history", parse_history) or {},
        polls=polls,
        holdovers=parsed("chambers", parse_chambers) or {},
        decisions=parsed("decisions", parse_decisions) or (),
        contradictions=parsed("contradictions", parse_contradictions) or (),
        notes=(*race_notes, *unit_notes, *poll_notes),
    )
    return reduce(overlaid, parse_overlays(files.get(OVERLAYS_FILE, b"")), reconciled(election))


def read_reports(folder: Path) -> Iterator[Report]:
    """The folder's counts, one report for each time, in order; none if it has no counts."""
    path = find_table(folder, "counts")
    return parse_reports(read_file(path), str(path)) if path else iter(())


def read_times(path: Path) -> list[tuple[str, datetime]]:
    """A file of one time a line: each as typed, and parsed."""
    lines = [line.strip() for line in as_utf8(read_file(path), str(path)).decode().splitlines()]
    day_first = day_comes_first(lines)
    times = []
    for number, line in enumerate(lines, 1):
        if line and not line.startswith("#") and line.lower() != "time":
            try:
                times.append((line, parse_time(line, day_first)))
            except ValueError as error:
                raise ForecasterError(f"{path}, line {number}: {line[:60]!r} {error}.") from error
    return times


def table_of(file_name: str) -> str | None:
    stem, _, suffix = file_name.lower().partition(".")
    return _OTHER_NAMES.get(stem, stem) if suffix in _SUFFIXES else None


def find_table(folder: Path, table: str) -> Path | None:
    try:
        paths = sorted(path for path in folder.iterdir() if table_of(path.name) == table)
    except OSError as error:
        raise ForecasterError(f"{folder} cannot be read as a folder: {error.strerror}.") from error
    if len(paths) > 1:
        raise ForecasterError(f"{folder} holds both {paths[0].name} and {paths[1].name}; keep only the one to read.")
    return paths[0] if paths else None
