"""Reads a table by a mapping of its columns. The states' formats are mappings in presets.toml.

The steps, a file each: `table` finds the columns, `lines` unfolds a wide layout, `races` and `places` say where each
row belongs, and `counts` adds the lines up.
"""

import re
import tomllib
from dataclasses import replace
from importlib.resources import files
from typing import Any

import numpy as np

from forecaster.election.arrays import Bools, Floats
from forecaster.election.election import Units
from forecaster.election.lines import is_no_vote, is_statistic
from forecaster.election.race import Race
from forecaster.feeds.decoding import only_file
from forecaster.feeds.readers.flat.counts import Votes, counts_of, reduced
from forecaster.feeds.readers.flat.lines import Lines
from forecaster.feeds.readers.flat.places import Places, counties, county_names
from forecaster.feeds.readers.flat.races import Races
from forecaster.feeds.readers.flat.table import open_table
from forecaster.feeds.reading import Options, Parts, Reading
from forecaster.inputs import spellings
from forecaster.inputs.settings.columns import Columns
from forecaster.inputs.tables.columns import Column, Table, combined, groups, runs
from forecaster.matching.names import candidate_name, fold, is_incumbent, without_marks

PRESETS: dict[str, dict[str, Any]] = tomllib.loads(files(__package__).joinpath("presets.toml").read_text("utf-8"))

_REGISTERED = re.compile(r"(total )?(registered( voters)?|registration|reg voters)( total)?")
_TURNOUT = re.compile(
    rf"{_REGISTERED.pattern}|(registered voters|(total )?(ballots|cards|votes) cast|voter turnout|total ballots)\b.*"
    r"|(contest |grand )?totals?( votes)?|turnout|times (cast|counted)|ballots"
)
_SEATS = re.compile(r"(?i)\((?:elect|vote for) ([1-9]\d?)\)")


def read(preset: str, parts: Parts, source: str, options: Options) -> Reading:
    given = options.get("columns") or {}
    columns = Columns.model_validate(PRESETS[preset] | given)
    table = open_table(only_file(parts, source), source, columns, set(given))
    if columns.blank_is_unknown and "race" in table:
        table = table.select(table.column("race").where(bool))
    # A publisher works its blanks out by subtraction, so they can be negative.
    negative = table.column("votes").where(lambda text: text.startswith("-"))
    table = table.select(~(negative & table.column("candidate").where(is_statistic)))
    county, lines = counties(table, columns), Lines.of(table, columns)
    races = Races.of(table, columns, county_names(county, columns), lines)
    places = Places.of(table, columns, county, races, np.bincount(lines.row, lines.sizes, len(table)).astype(float))
    listed = _placed(table, columns, lines, races, places)
    votes = listed[~listed.candidate.where(is_no_vote)]
    votes = replace(votes, candidate=_one_name(votes.race, votes.candidate))
    tidied = not np.array_equal(votes.candidate.texts(), listed.candidate.texts())
    return Reading(
        counts_of(table, columns, places, votes, lines.modes),
        _races(table, races, votes, county_names(county, columns)),
        _units(places, votes, _electorates(table, places, lines)),
        _labels(table, lines, races),
        as_listed=counts_of(table, columns, places, listed, lines.modes) if tidied else None,
    )


def _placed(table: Table, columns: Columns, lines: Lines, races: Races, places: Places) -> Votes:
    """Without the lines on turnout."""
    row, party = lines.row, table.column("party").map(spellings.optional_text)[lines.row]
    name, turnout = lines.candidate, _says(_TURNOUT, table, lines)
    turnout |= name.where(lambda text: is_statistic(text) and not is_no_vote(text))
    if columns.blank_is_unknown:
        name = combined(lambda name, party: name or party, name, party)  # a straight-party vote has no name
    else:
        nameless = ~name.where(bool) & ~turnout & (lines.sizes > 0)
        table.select(row).refuse(nameless, "there are votes but no candidate; fill it in or remove the row")
    mode = table.column("mode").map(spellings.mode_name)
    where = (races.id[row], places.county[row], places.listed[row], places.unit[row], mode[row])
    return Votes(row, *where, name, party, lines.votes)[name.where(bool) & ~turnout]


def _says(pattern: re.Pattern[str], table: Table, lines: Lines) -> Bools:
    def says(text: str) -> object:
        return pattern.fullmatch(fold(text))

    return table.column("race").where(says)[lines.row] | lines.candidate.where(says)


def _one_name(race: Column, name: Column) -> Column:
    """In each race, a name that comes again in other case or with other marks keeps its first spelling."""
    name = name.map(candidate_name)
    plain = name.map(lambda text: fold(without_marks(text)) or text)
    firsts, person = groups(race.codes, plain.codes)
    return name[firsts[person]]


def _races(table: Table, races: Races, votes: Votes, county: Column) -> list[Race]:
    seats = reduced(table.whole_numbers("seats", 0, 10_000), races.id.codes.astype(np.int64), np.fmax)
    named = list(filter(None, county.distinct()))
    incumbents: dict[int, list[str]] = {}
    marked = votes[votes.candidate.where(is_incumbent)]
    for line in groups(marked.race.codes, marked.candidate.codes)[0]:
        incumbents.setdefault(marked.race.codes[line], []).append(marked.candidate.values[marked.candidate.codes[line]])
    found = []
    for row in votes.row[np.sort(groups(votes.race.codes)[0])]:
        code = races.id.codes[row]
        name = races.id.values[code]
        elected = int(seats[code]) if seats[code] > 0 else int(said[1]) if (said := _SEATS.search(name)) else 1
        slice_of = named[0] if len(named) == 1 and not races.local[row] else ""
        found.append(Race(name, name, seats=elected, slice_of=slice_of, incumbents=tuple(incumbents.get(code, ()))))
    return found


def _labels(table: Table, lines: Lines, races: Races) -> dict[str, str]:
    """A name that was put together from two cells is checked against the file as those cells, with a bar between."""
    labels = {}
    made = (
        (races.id, np.arange(len(table)), "race", "district"),
        (lines.candidate, lines.row, "first_name", "candidate"),
    )
    for name, rows, *keys in made:
        if all(key in table for key in keys):
            firsts = groups(name.codes)[0]
            for own, *cells in zip(
                name[firsts].texts(), *(table.column(key)[rows[firsts]].texts() for key in keys), strict=True
            ):
                if all(cells) and own not in cells and not own.endswith(")"):  # a bracket tells races apart
                    labels[own] = "|".join(cells)
    return labels


def _electorates(table: Table, places: Places, lines: Lines) -> Floats:
    """By unit, from a column or from rows of registered voters; these come again for each race or party."""
    voters = table.numbers("electorate", 0, counts=True)
    registered = _says(_REGISTERED, table, lines)
    np.fmax.at(voters, lines.row[registered], lines.sizes[registered])
    firsts, listed = groups(places.unit.codes, places.listed.codes)
    return np.bincount(places.unit.codes[firsts], np.nan_to_num(reduced(voters, listed, np.fmax))).astype(float)


def _units(places: Places, votes: Votes, electorate: Floats) -> dict[str, Units]:
    placed = votes[votes.unit.where(bool)]
    lines = groups(placed.race.codes, placed.unit.codes)[0]
    race, rows = placed.race[lines], placed.row[lines]
    ids, names, counties = (column[rows].texts() for column in (places.unit, places.name, places.group))
    voters = np.where(electorate > 0, electorate, np.nan)[places.unit.codes[rows]]
    return {
        race.values[race.codes[run.start]]: Units(ids[run], names[run], counties[run], voters[run])
        for run in runs(race.codes)
    }
