"""Which race and unit each row of a flat file is in. A name alone can stand for one a district, county or party."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from forecaster.election.arrays import Bools, Floats
from forecaster.election.election import precinct_id
from forecaster.election.race import is_person
from forecaster.feeds.cleaning.rounds import in_rounds
from forecaster.feeds.cleaning.steps import separate_slates
from forecaster.feeds.readers.flat.lines import Lines
from forecaster.inputs import spellings
from forecaster.inputs.settings.feeds import Columns
from forecaster.inputs.tables.columns import Column, Table, combined, groups
from forecaster.matching.ids import NO_PRECINCT
from forecaster.matching.names import fold, is_common_party, party_key

_NO_DISTRICT = {"", "statewide", "na", "n a", "none"}
_NUMBER = re.compile(r"[1-9]\d*(?:[A-Z]\b)?")
_FRACTION = re.compile(r"[01]?\.\d+([eE]-\d+)?|1")
_WHOLE = re.compile(r"(grand |state |statewide )?totals?|total votes|all( precincts| counties)?|(state|county)wide")
_SUBTOTAL = re.compile(r"(.* )?(sub)?totals?|totals? for .*|cumulative")


@dataclass(frozen=True, slots=True, eq=False)
class FlatRaces:
    """The race of each row of the table."""

    id: Column
    local: Bools  # its county is all of it
    area: Column  # the district whose part of a statewide race the row holds

    @classmethod
    def of(cls, table: Table, columns: Columns, county: Column, lines: Lines) -> Self:
        name = first_spelling(table.column("race").map(lambda text: columns.race_name or text))
        local, statewide = (_matching(name, pattern) for pattern in (columns.county_races, columns.statewide_races))
        race = combined(_in_district, name, table.column("district"))
        race = _told_apart(race, only(county, local))
        race = _told_apart(race, only(table.column("candidate"), lines.question))
        race = in_rounds(race, table.column("round")) if "round" in table else race
        marks = [table.column(f"[{header}]") for header in columns.tell_apart]
        for mark in marks:
            race = _told_apart(race, only(mark, ~statewide).map(lambda text: text.lstrip("0")))
        race = _told_apart(race, table.column("race_id"))
        party = table.column("party").map(lambda text: party_key(text).upper())
        race = _told_apart(race, only(party, _in_primary(table, columns, race, party, lines)))
        if "listing" in table:  # one title may head several contests
            race = _told_apart(race, _slate_marks(race, table.column("listing"), lines))
        for place in (county, table.column("unit").map(spellings.optional_text)):
            mark = _slate_marks(race, place, lines)
            if (split := mark.where(bool)).any():
                race, local = _told_apart(race, mark), local | split
        return cls(race, local, only(marks[0] if marks else name, statewide & bool(marks)))


def only(column: Column, rows: Bools) -> Column:
    """The column in the chosen rows, and empty in every other."""
    return Column([*column.values, ""], np.where(rows, column.codes, len(column.values)).astype(np.int32))


def first_spelling(column: Column) -> Column:
    """Gives texts that differ only in case and punctuation the first spelling, which new rows do not change."""
    firsts: dict[str, str] = {}
    for code in column.codes[np.sort(groups(column.codes)[0])]:
        firsts.setdefault(fold(column.values[code]), column.values[code])
    return column.map(lambda text: firsts.get(fold(text), text))


def _matching(name: Column, pattern: str | None) -> Bools:
    return name.where(lambda text: pattern and re.search(pattern, text, re.IGNORECASE))


def _in_district(name: str, district: str) -> str:
    district = re.sub(r"^0+(?=\d)|(?<=\d)\.0$", "", district)
    if (
        fold(district) in _NO_DISTRICT
        or f" {fold(district)} " in f" {fold(name)} "
        or district in _NUMBER.findall(name)
    ):
        return name
    return f"{name}, District {district}" if len(district) < 4 else f"{name}, {district}"


def _told_apart(race: Column, mark: Column) -> Column:
    """Adds the mark to the names that have more than one."""
    mark = mark.map(str)
    if len(mark.used()) < 2:
        return race
    pairs = groups(race.codes, mark.codes)[0]
    shared = (np.bincount(race.codes[pairs], minlength=len(race.values)) > 1)[race.codes]
    return combined(lambda name, text: f"{name} ({text})" if text else name, race, only(mark, shared))


def _slate_marks(race: Column, place: Column, lines: Lines) -> Column:
    """Where a race's places fall into groups with no candidate in common, each group's first place.

    Lone names prove nothing, as a file may list only those who have votes.
    """
    marks = np.full(len(race.codes), len(place.values), np.int32)
    for code, slates in separate_slates(race[lines.row], place[lines.row], lines.candidate).items():
        rows = np.flatnonzero(race.codes == code)
        if any(len(names) > 1 for _, names in slates) and place[rows].where(bool).all():
            for places, _ in slates:
                marks[rows[np.isin(place.codes[rows], places)]] = places[0]
    return Column([*place.values, ""], marks)


def _in_primary(table: Table, columns: Columns, race: Column, party: Column, lines: Lines) -> Bools:
    if columns.primary is not None:
        return np.full(len(table), columns.primary)
    if "share" in table:
        return _primaries_by_shares(table, race, party, lines)
    if not columns.one_nominee:
        return table.column("election").where(lambda text: "primary" in text.lower())
    return _has_rivals(table, race, party, lines)


def _primaries_by_shares(table: Table, race: Column, party: Column, lines: Lines) -> Bools:
    """Each party's shares come to the whole in a primary. A race with too few votes to show it is like the others."""
    share = table.parsed("share", lambda text: float(text) if _FRACTION.fullmatch(text) else 0, float)
    place = groups(race.codes, table.column("county").codes, table.column("unit").codes)[1]
    voted = np.flatnonzero((share > 0) & party.where(bool))
    parties = np.bincount(place[voted][groups(place[voted], party.codes[voted])[0]], minlength=len(table))[place]
    is_split = np.bincount(place, share)[place] > 1.5
    split, shared = (np.isin(race.codes, race.codes[(parties > 1) & rows]) for rows in (is_split, ~is_split))
    is_primary = split.any() or (not shared.any() and _has_rivals(table, race, party, lines).any())
    return np.asarray(split | (~shared & is_primary))


def _has_rivals(table: Table, race: Column, party: Column, lines: Lines) -> Bools:
    """Whether a party has more candidates in a row's race than it has seats."""
    seats = table.parsed("seats", lambda text: int(text[:5]) if text.isdecimal() else 1, np.int64).clip(1)
    nominated = party.where(lambda text: is_common_party(text) and text not in ("IND", "OTHER"))[lines.row]
    nominated &= lines.candidate.where(is_person)
    rows = lines.row[nominated]
    # Rivals are in one place, or else a name that one county misspells would make a primary.
    slate = groups(race.codes, party.codes, table.column("county").codes, table.column("unit").codes)[1]
    nominees = rows[groups(slate[rows], lines.candidate.codes[nominated])[0]]
    return np.isin(race.codes, race.codes[nominees[np.bincount(slate[nominees])[slate[nominees]] > seats[nominees]]])


@dataclass(frozen=True, slots=True, eq=False)
class FlatUnits:
    """The unit and county of each row of the table."""

    county: Column
    listed: Column  # the precinct or town as the file has it
    unit: Column  # empty for the whole race
    name: Column
    group: Column
    subtotal: Bools  # repeats other rows of its county
    bucket: Bools  # no place, but votes of the whole county
    bucket_mode: Column

    @classmethod
    def of(cls, table: Table, columns: Columns, county: Column, races: FlatRaces, votes: Floats) -> Self:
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
    """Finds a race's one total where a file puts it under its last county: it is nearer the sum of all their rows."""
    cell = groups(race.codes, county.codes)[1]
    filed = np.isin(cell, cell[total])
    counties_filed = np.bincount(race.codes[total][groups(cell[total])[0]], minlength=len(race.values))
    stated, everywhere, there = (
        np.bincount(race.codes, votes * rows, len(race.values)) for rows in (total, ~total, ~total & filed)
    )
    miss = abs(stated - everywhere)
    misfiled = (counties_filed == 1) & (miss < abs(stated - there)) & ((there > 0) | (miss <= 0.05 * everywhere))
    return np.asarray(misfiled[race.codes])
