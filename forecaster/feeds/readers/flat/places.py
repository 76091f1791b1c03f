"""Where each row of a flat file belongs: in a unit, in its county but no precinct, or among the totals."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from forecaster.election.arrays import Bools, Floats
from forecaster.feeds.readers.flat.races import Races, first_spelling, only
from forecaster.inputs import spellings
from forecaster.inputs.settings.columns import Columns
from forecaster.inputs.tables.columns import Column, Table, combined, groups
from forecaster.matching.ids import NO_PRECINCT, precinct_id
from forecaster.matching.names import fold

_WHOLE = re.compile(r"(grand |state |statewide )?totals?|total votes|all( precincts| counties)?|(state|county)wide")
_SUBTOTAL = re.compile(r"(.* )?(sub)?totals?|totals? for .*|cumulative")


@dataclass(frozen=True, slots=True, eq=False)
class Places:
    """By row of the table."""

    county: Column
    listed: Column  # the precinct or town as the file has it
    unit: Column  # empty for the whole race
    name: Column
    group: Column
    subtotal: Bools  # repeats other rows of its county
    bucket: Bools  # no place, but votes of the whole county
    bucket_mode: Column

    @classmethod
    def of(cls, table: Table, columns: Columns, county: Column, races: Races, votes: Floats) -> Self:
        listed = table.column("unit").map(spellings.optional_text)
        nowhere = ~county.where(bool) & ~listed.where(bool)
        listed = combined(lambda text, area: text or (area and f"District {area}"), listed, only(races.area, nowhere))
        whole = listed.where(lambda text: _WHOLE.fullmatch(fold(text)))
        whole &= ~county.where(bool) | _misfiled(whole, county, races.id, votes)
        county, listed = only(county, ~whole).map(str), only(listed, ~whole).map(str)

        mode = listed.map(spellings.bucket_mode)
        bucket = mode.where(bool) | table.column("real_unit").where(lambda text: text.upper() in ("N", "NO", "FALSE"))
        summing = listed.where(lambda text: not text or _is_total(text)) & ~bucket
        cell = groups(races.id.codes, county.codes)[1]
        # Some counties call their central count cumulative.
        cumulative = listed.where(lambda text: "cumulative" in fold(text))
        own_votes, parts = (np.bincount(cell, votes * rows)[cell] for rows in (cumulative, ~summing & ~cumulative))
        summing &= ~(cumulative & (own_votes > 0) & (2 * own_votes < parts))
        subtotal = summing & np.isin(cell, cell[~summing]) & (county.where(bool) | listed.where(bool))
        own = combined(lambda text, pooled: pooled or text, listed, only(listed.map(lambda _: NO_PRECINCT), bucket))
        own = only(own, ~summing & ((columns.level == "unit") | ~county.where(bool)))
        named = county_names(county, columns)
        unit, name = (combined(precinct_id, place, own) for place in (county, named))
        unit = only(unit, ~subtotal).map(str)  # so that the empty id is always its first value
        return cls(county, listed, unit, name, only(named, own.where(bool)), subtotal, bucket, mode)


def counties(table: Table, columns: Columns) -> Column:
    digits = len(str(len(columns.county_names)))  # a spreadsheet drops the zero of a numbered county

    def county(text: str) -> str:
        return "" if _WHOLE.fullmatch(fold(text)) else text.zfill(digits) if text.isdecimal() else text

    return first_spelling(table.column("county").map(spellings.optional_text).map(county))


def county_names(county: Column, columns: Columns) -> Column:
    names = {str(number): name for number, name in enumerate(columns.county_names, 1)}
    return county.map(lambda text: names.get(text.lstrip("0"), text))


def _is_total(text: str) -> bool:
    return bool(_WHOLE.fullmatch(fold(text)) or _SUBTOTAL.fullmatch(fold(text)))


def _misfiled(total: Bools, county: Column, race: Column, votes: Floats) -> Bools:
    """Some files put a race's one total under its last county. It is then nearer the sum of every county's rows."""
    cell = groups(race.codes, county.codes)[1]
    filed = np.isin(cell, cell[total])
    counties_filed = np.bincount(race.codes[total][groups(cell[total])[0]], minlength=len(race.values))
    stated, everywhere, there = (
        np.bincount(race.codes, votes * rows, len(race.values)) for rows in (total, ~total, ~total & filed)
    )
    miss = abs(stated - everywhere)
    misfiled = (counties_filed == 1) & (miss < abs(stated - there)) & ((there > 0) | (miss <= 0.05 * everywhere))
    return np.asarray(misfiled[race.codes])
