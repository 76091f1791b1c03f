"""The units of each race: their names, electorates and covariates."""

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.election.election import Units
from forecaster.inputs import spellings
from forecaster.inputs.tables.columns import Table, runs
from forecaster.inputs.tables.reader import header_key, near_misses, read_table
from forecaster.inputs.tables.values import bare_number, looks_numeric
from forecaster.matching.names import fold

UNIT_COLUMNS = {
    "race": spellings.RACE,
    "unit": spellings.UNIT,
    "name": ("unit name", "precinct name", "county name"),
    "group": ("region",),
    "electorate": ("registered voters", "registered", "eligible voters"),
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
            {fold(table.headers[position]).replace(" ", "_"): column[own] for position, column in covariates.items()},
        )
        for own in (rows[run] for run in runs(race.codes[rows]))
    }
    return units, (*near_misses(table, UNIT_COLUMNS), *notes)


def _covariates(table: Table) -> tuple[dict[int, Floats], list[str]]:
    """The extra columns that hold mostly numbers. A stray word in one of them is an unknown value."""
    covariates, notes = {}, []
    for position in sorted(table.unnamed(), key=lambda position: header_key(table.headers[position])):
        header, column = table.headers[position], table.column(position).map(bare_number)
        numeric = column.where(looks_numeric)
        stray = column.where(bool) & ~numeric
        if numeric.sum() > 2 * stray.sum() and header_key(header) not in _IDENTIFIERS:
            covariates[position] = np.full(len(table), np.nan)
            covariates[position][numeric] = table.select(numeric).numbers(position)
            notes += [
                f"{table.source}, row {row}: {header} is not a number, and is taken as unknown."
                for row in table.rows[stray][:3]
            ]
    return covariates, notes
