"""Reads a folder of an election's files, and makes them agree on the ids of races and units."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from functools import partial, reduce
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np

from forecaster.election.election import Election
from forecaster.election.errors import ForecasterError
from forecaster.election.report import Report
from forecaster.inputs.counts import parse_reports
from forecaster.inputs.exported import OVERRIDES_FILE, parse_contradictions, parse_decisions, parse_overrides
from forecaster.inputs.files import as_utf8, read_file
from forecaster.inputs.past_results import parse_baselines, parse_chambers, parse_history
from forecaster.inputs.polls.reader import NO_ALIASES, parse_polls
from forecaster.inputs.races import parse_races, parse_units
from forecaster.inputs.rounds import parse_rounds
from forecaster.inputs.tables.values import day_comes_first, parse_time
from forecaster.matching.ids import id_notes, likely_match, match_ids
from forecaster.matching.names import fold
from forecaster.matching.overrides import with_overrides

_Parsed = TypeVar("_Parsed")

_TABLES = ("races", "units", "baseline", "history", "chambers", "rounds", "polls", "decisions", "contradictions")
_OTHER_NAMES = {"baselines": "baseline", "poll": "polls", "race": "races", "unit": "units", "chamber": "chambers"}
_SUFFIXES = ("csv", "tsv", "txt", "xlsx", "xls", "html", "htm", "csv.gz", "tsv.gz", "csv.csv", "csv.txt")
_Value = TypeVar("_Value")
_MOST_NOTES = 20  # of one kind; more are nearly always the same fault again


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
    return files | {path.name: read_file(path) for path in folder.glob(OVERRIDES_FILE)}


def parse_election(files: Mapping[str, bytes], name: str = "", aliases: Mapping[str, str] = NO_ALIASES) -> Election:
    def parsed(table: str, parse: Callable[[bytes, str], _Parsed]) -> _Parsed | None:
        return next((parse(data, file) for file, data in files.items() if table_of(file) == table), None)

    races, race_notes = parsed("races", parse_races) or ({}, ())
    units, unit_notes = parsed("units", parse_units) or ({}, ())
    seats = {race.id: race.seats for race in races.values()}
    polls, poll_notes = parsed("polls", partial(parse_polls, aliases=aliases, seats=seats)) or ((), ())
    holdovers, last_seats = parsed("chambers", parse_chambers) or ({}, {})
    election = Election(
        name=name,
        races=races,
        units=units,
        baselines=parsed("baseline", parse_baselines) or {},
        history=parsed("history", parse_history) or {},
        polls=polls,
        holdovers=holdovers,
        last_seats=last_seats,
        rounds=parsed("rounds", parse_rounds) or {},
        decisions=parsed("decisions", parse_decisions) or (),
        contradictions=parsed("contradictions", parse_contradictions) or (),
        notes=(*race_notes, *unit_notes, *poll_notes),
    )
    return reduce(with_overrides, parse_overrides(files.get(OVERRIDES_FILE, b"")), reconciled(election))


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


def reconciled(election: Election) -> Election:
    """The election with ids spelt as its lists of races and of units spell them, and notes on what they lack."""
    ids, race_notes, unit_notes = list(election.races or election.units), list[str](), list[str]()
    chambers = {fold(race.chamber) for race in election.races.values()}
    listed = "the list of races" if election.races else "the list of units"

    def respelt(by_race: Mapping[str, _Value], name: str) -> dict[str, _Value]:
        found = match_ids(list(by_race), ids)
        race_notes.extend(
            id_notes(
                [race for race in by_race if fold(race) not in chambers], found, ids, "race", f"the {name}", listed
            )
        )
        return {found.get(race, race): value for race, value in by_race.items()}

    units, baselines = respelt(election.units, "list of units"), respelt(election.baselines, "baseline")
    history, rounds = respelt(election.history, "history"), respelt(election.rounds, "rounds")
    for race in sorted(baselines.keys() & units.keys()):
        earlier, known = baselines[race].unit.tolist(), units[race].id.tolist()
        if not set(earlier).issubset(known):
            found = match_ids(sorted(set(earlier)), known, units[race].name.tolist())
            unit_notes += id_notes(earlier, found, known, "unit", f"the baseline of '{race}'", "the list of units")
            baselines[race] = replace(baselines[race], unit=np.array([found.get(own, own) for own in earlier], object))
    notes = (note for kind in (race_notes, unit_notes, _chamber_notes(election)) for note in islice(kind, _MOST_NOTES))
    return replace(
        election, units=units, baselines=baselines, history=history, rounds=rounds, notes=(*election.notes, *notes)
    )


def _chamber_notes(election: Election) -> Iterator[str]:
    chambers = sorted({race.chamber for race in election.races.values()} - {""})
    for chamber in sorted(election.holdovers.keys() - set(chambers)):
        yield f"No race is in chamber '{chamber}'{likely_match(chamber, chambers)}, so its other seats are not used."
