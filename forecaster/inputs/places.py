"""The units of each race, and how they voted last time."""

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.election.election import Baseline, Units
from forecaster.inputs import spellings
from forecaster.inputs.tables.columns import Table, runs, starts_of_runs
from forecaster.inputs.tables.numbers import bare_number, looks_numeric
from forecaster.inputs.tables.reader import header_key, near_misses, read_table
from forecaster.matching.names import fold

UNIT_COLUMNS = {
    "race": spellings.RACE,
    "unit": spellings.UNIT,
    "name": ("unit name", "precinct name", "county name"),
    "group": ("region",),
    "electorate": ("registered voters", "registered", "eligible voters"),
}
BASELINE_COLUMNS = {
    "race": spellings.RACE,
    "unit": spellings.UNIT,
    "mode": spellings.MODE,
    "party": spellings.PARTY,
    "votes": spellings.VOTES,
    "candidate": ("candidate name",),
}
_IDENTIFIERS = {"id", "index", "row", "unnamed0", *map(header_key, (*spellings.RACE, *spellings.UNIT))}


def parse_units(data: bytes, source: str) -> tuple[dict[str, Units], tuple[str, ...]]:
    """Each race's units, and sentences on cells and columns that are not used."""
    table = read_table(data, source, UNIT_COLUMNS, ("race", "unit"))
    table.require("race")
    race, unit = spellings.one_spelling(table.column("race")), spellings.unit_ids(table.column("unit"))
    name, group = (table.parsed(key, spellings.optional_text) for key in ("name", "group"))
    electorate = table.numbers("electorate", 0, counts=True)
    electorate[electorate == 0] = np.nan
    covariates, notes = _covariates(table)
    values = {"name": name, "group": group, "electorate": electorate}
    rows = table.distinct_rows([race.codes, unit.codes], {**values, **covariates}, "race and unit")
    ids = unit.texts()
    units = {
        race.values[race.codes[own[0]]]: Units(
            ids[own],
            name[own],
            group[own],
            electorate[own],
            {fold(table.headers[place]).replace(" ", "_"): column[own] for place, column in covariates.items()},
        )
        for own in (rows[run] for run in runs(race.codes[rows]))
    }
    return units, (*near_misses(table, UNIT_COLUMNS), *notes)


def _covariates(table: Table) -> tuple[dict[int, Floats], list[str]]:
    """The extra columns that hold mostly numbers. A stray word in one of them is an unknown value."""
    covariates, notes = {}, []
    for place in sorted(table.unnamed(), key=lambda place: header_key(table.headers[place])):
        header, column = table.headers[place], table.column(place).map(bare_number)
        numeric = column.where(looks_numeric)
        stray = column.where(bool) & ~numeric
        if numeric.sum() > 2 * stray.sum() and header_key(header) not in _IDENTIFIERS:
            covariates[place] = np.full(len(table), np.nan)
            covariates[place][numeric] = table.select(numeric).numbers(place)
            notes += [
                f"{table.source}, row {row}: {header} is not a number, and is taken as unknown."
                for row in table.rows[stray][:3]
            ]
    return covariates, notes


def parse_baselines(data: bytes, source: str) -> dict[str, Baseline]:
    """Where the file names candidates, those of one party are added together."""
    table = read_table(data, source, BASELINE_COLUMNS, ("race", "party", "votes"))
    table.require("race")
    race = spellings.one_spelling(table.column("race"))
    keys = [
        spellings.unit_ids(table.column("unit")),
        table.column("mode").map(spellings.mode_name),
        table.column("party").map(spellings.party_name),
    ]
    codes = [race.codes, *(key.codes for key in keys)]
    votes = table.numbers("votes", 0, 1e10, counts=True, required=True)
    lines = [table.column(key).map(str.lower).codes for key in ("party", "candidate")]
    rows = table.distinct_rows([*codes, *lines], {"votes": votes}, "race, unit, mode and party")
    starts = np.flatnonzero(starts_of_runs([column[rows] for column in codes]))
    rows, votes = rows[starts], np.add.reduceat(votes[rows], starts)
    unit, mode, party = (key.texts()[rows] for key in keys)
    return {
        race.values[race.codes[rows[run.start]]]: Baseline(unit[run], mode[run], party[run], votes[run])
        for run in runs(race.codes[rows])
    }
