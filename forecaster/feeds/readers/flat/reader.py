"""Reads a table by a mapping of its columns. The states' formats are mappings in presets.toml.

The steps, a file each: `lines` finds the columns and unfolds a wide layout, `keys` says where each row belongs,
`counts` adds the lines up, and `races` says what is at stake.
"""

import re
import tomllib
from dataclasses import replace
from importlib.resources import files
from typing import Any

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.election import Units, precinct_id
from forecaster.election.race import is_person, is_pool, is_statistic, is_statistic_contest
from forecaster.election.report import Counts
from forecaster.feeds.cleaning import sums
from forecaster.feeds.cleaning.rows import Rows, half_filled, people_of
from forecaster.feeds.cleaning.steps import cleaned_reading
from forecaster.feeds.decoding import only_file
from forecaster.feeds.readers.flat.counts import FlatVotes, reduced, rows_of
from forecaster.feeds.readers.flat.keys import FlatRaces, FlatUnits, counties, county_names, only
from forecaster.feeds.readers.flat.lines import Lines, open_table
from forecaster.feeds.readers.flat.races import described_races
from forecaster.feeds.reading import Options, Parts, Reading
from forecaster.inputs import spellings
from forecaster.inputs.settings.feeds import Columns
from forecaster.inputs.tables.columns import Table, combined, groups, runs
from forecaster.inputs.tables.damage import BLANK_AMONG_VOTES, Damage
from forecaster.matching.names import fold, party_key, party_of, without_marks

PRESETS: dict[str, dict[str, Any]] = tomllib.loads(files(__package__).joinpath("presets.toml").read_text("utf-8"))

_REGISTERED = re.compile(r"(total )?(registered( voters)?|registration|reg voters)( total)?")


def read(preset: str, parts: Parts, source: str, options: Options) -> Reading:
    given = options.get("columns") or {}
    columns = Columns.model_validate(PRESETS[preset] | given)
    damage = Damage()
    table = open_table(only_file(parts, source), source, columns, set(given), damage)
    return reading_of(table, columns, damage, options)


def reading_of(table: Table, columns: Columns, damage: Damage, options: Options) -> Reading:
    county, lines = counties(table, columns), Lines.of(table, columns, damage)
    damage.refuse_if_mostly_unreadable()
    races = FlatRaces.of(table, columns, county_names(county, columns), lines)
    places = FlatUnits.of(table, columns, county, races, np.bincount(lines.row, lines.sizes, len(table)).astype(float))
    votes = _placed(table, columns, lines, races, places, damage)
    options = {**options, "fusion": columns.fusion} if options.get("fusion") is None else options
    people = people_of(_by_precinct(votes), _namesakes(table, votes), options)
    votes = replace(votes, candidate=people.name, party=people.party)[people.name.where(bool)]
    if columns.level == "county":  # a precinct that sums others must go before they are added up
        votes = votes[~sums.summing_units(_by_precinct(votes), np.full(len(votes.row), np.nan))]
    rows = rows_of(table, columns, places, votes, lines.modes, damage)
    said = Reading(
        Counts.of(votes=[]),
        described_races(table, columns, races, votes, county_names(county, columns), damage),
        _units(places, votes, _electorates(table, places, races, lines, damage)),
        _labels(table, lines, races),
        damage.sentences,
        is_whole=not damage.has_broken_rows,
        notes=damage.notes,
    )
    return cleaned_reading(rows, said, people.ambiguities, options, crowded=int(columns.primary is None))


def _placed(
    table: Table, columns: Columns, lines: Lines, races: FlatRaces, places: FlatUnits, damage: Damage
) -> FlatVotes:
    """The lines, without those that have no name, and pools and statistics that cannot be read."""
    row, party = lines.row, table.column("party").map(spellings.optional_text)[lines.row]
    name, race, mode = lines.candidate, races.id[row], table.column("mode").map(spellings.mode_name)[row]
    where = (race, places.county[row], places.listed[row], places.unit[row], mode)
    kept, by_mode = ~np.isinf(lines.votes).any(axis=1), lines.votes.copy()
    kept |= name.where(lambda text: not is_pool(text) and not is_statistic(text))
    if columns.blank_is_unknown:
        name = combined(lambda name, party: name or party, name, party)  # a straight-party vote has no name
    else:
        place = groups(race.codes, where[1].codes, where[2].codes, mode.codes)[1]
        person, own = name.where(is_person), table.select(row)
        nameless = ~name.where(bool) & (lines.sizes > 0) & ~race.where(is_statistic_contest)
        named = lines.sizes * (name.where(bool) & ~name.where(is_statistic))
        has_parts = np.bincount(place, named > 0)[place] > 1
        nameless &= ~(has_parts & (lines.sizes == np.bincount(place, named)[place]))  # the place's total
        damage.note(own, nameless, "there are votes but no candidate; fill it in or remove the row")
        if 2 * nameless.sum() > len(nameless):
            own.refuse(nameless, "there are votes but no candidate, here and in most rows")
        if columns.candidates:  # a column serves only the races that it has figures for
            runs_here = np.isin(pair := groups(race.codes, name.codes)[1], pair[~lines.blank])
            kept &= runs_here | ~np.isin(name.codes, name.codes[runs_here])
        figures = np.where(lines.blank, np.nan, lines.sizes * ~name.where(is_statistic))
        is_final = own.column("status").where(spellings.status_name)
        blank = (
            half_filled(figures, place, groups(race.codes, name.codes)[1], is_final)
            & person
            & kept
            & ~places.subtotal[row]
        )
        damage.note(own, blank, BLANK_AMONG_VOTES)
        unknown = blank | (person & np.isin(place, place[nameless]))
        by_mode[unknown[:, None] & ~np.isnan(by_mode)] = np.inf
    printed = combined(
        lambda name, party: f"{fold(without_marks(name))}|{party_key(party_of(name, party))}", name, party
    )
    return FlatVotes(row, *where, name, party, printed, by_mode)[kept & name.where(bool)]


def _namesakes(table: Table, votes: FlatVotes) -> Ints:
    """For each line, how many of its name and party in its place have a lower candidate's id."""
    if "candidate_id" not in table:
        return np.zeros(len(votes.row), np.int64)
    name = groups(*(key.codes for key in (votes.race, votes.county, votes.listed, votes.printed)))[1]
    firsts, person = groups(name, table.column("candidate_id").map(str).codes[votes.row])
    return np.asarray(person - np.searchsorted(name[firsts], name))


def _by_precinct(votes: FlatVotes) -> Rows:
    place = only(combined(precinct_id, votes.county, votes.listed), votes.unit.where(bool))
    return Rows(votes.race, place, votes.mode, votes.candidate, votes.party, votes.totalled().by_mode[:, 0], votes.row)


def _says(pattern: re.Pattern[str], table: Table, lines: Lines) -> Bools:
    def says(text: str) -> object:
        return pattern.fullmatch(fold(text))

    return table.column("race").where(says)[lines.row] | lines.candidate.where(says)


def _labels(table: Table, lines: Lines, races: FlatRaces) -> dict[str, str]:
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


def _electorates(table: Table, places: FlatUnits, races: FlatRaces, lines: Lines, damage: Damage) -> Floats:
    """By row, its unit's electorate: from a column, or from rows of registered voters, which recur for each race."""
    voters = damage.number(table, "electorate")
    registered = _says(_REGISTERED, table, lines)
    np.fmax.at(voters, lines.row[registered], lines.sizes[registered])
    is_whole = ~places.unit.where(bool)
    unit = groups(places.unit.codes, races.id.codes * is_whole)[1]
    firsts, listed = groups(unit, places.listed.codes)
    voters[is_whole & (places.county.where(bool) | places.listed.where(bool))] = np.nan  # a subtotal's
    return np.bincount(unit[firsts], np.nan_to_num(reduced(voters, listed, np.fmax))).astype(float)[unit]


def _units(places: FlatUnits, votes: FlatVotes, electorate: Floats) -> dict[str, Units]:
    has_units = np.isin(votes.race.codes, votes.race.codes[is_placed := votes.unit.where(bool)])
    placed = votes[is_placed | (~has_units & (electorate[votes.row] > 0))]
    lines = groups(placed.race.codes, placed.unit.codes)[0]
    race, rows = placed.race[lines], placed.row[lines]
    ids, names, counties = (column[rows].texts() for column in (places.unit, places.name, places.group))
    voters = np.where(electorate > 0, electorate, np.nan)[rows]
    return {
        race.values[race.codes[run.start]]: Units(ids[run], names[run], counties[run], voters[run])
        for run in runs(race.codes)
    }
