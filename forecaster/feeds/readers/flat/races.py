"""Which race each row of a flat file is in. A name alone can stand for many: one a district, county or party."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from forecaster.election.arrays import Bools
from forecaster.election.lines import is_person
from forecaster.feeds.readers.flat.lines import Lines
from forecaster.feeds.sorting.mixed_races import separate_slates
from forecaster.inputs import spellings
from forecaster.inputs.settings.columns import Columns
from forecaster.inputs.tables.columns import Column, Table, combined, groups
from forecaster.matching.names import fold, is_common_party, party_key

_NO_DISTRICT = {"", "statewide", "na", "n a", "none"}
_NUMBER = re.compile(r"[1-9]\d*(?:[A-Z]\b)?")


@dataclass(frozen=True, slots=True, eq=False)
class Races:
    """By row of the table."""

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
        marks = [table.column(f"[{header}]") for header in columns.tell_apart]
        for mark in marks:
            race = _told_apart(race, only(mark, ~statewide).map(lambda text: text.lstrip("0")))
        party = table.column("party").map(lambda text: party_key(text).upper())
        race = _told_apart(race, only(party, _in_primary(table, columns, race, party, lines)))
        for place in (county, table.column("unit").map(spellings.optional_text)):
            mark = _slate_marks(race, place, lines)
            if (split := mark.where(bool)).any():
                race, local = _told_apart(race, mark), local | split
        return cls(race, local, only(marks[0] if marks else name, statewide & bool(marks)))


def only(column: Column, rows: Bools) -> Column:
    """Empty in every other row."""
    return Column([*column.values, ""], np.where(rows, column.codes, len(column.values)).astype(np.int32))


def first_spelling(column: Column) -> Column:
    """Texts that differ only in case and punctuation take the first spelling, which new rows do not change."""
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
    if not columns.one_nominee:
        return table.column("election").where(lambda text: "primary" in text.lower())
    nominated = party.where(lambda text: is_common_party(text) and text not in ("IND", "OTHER"))[lines.row]
    nominated &= lines.candidate.where(is_person)
    rows = lines.row[nominated]
    # Rivals are in one place, or else a name that one county misspells would make a primary.
    slate = groups(race.codes, party.codes, table.column("county").codes, table.column("unit").codes)[1]
    nominees = rows[groups(slate[rows], lines.candidate.codes[nominated])[0]]
    return np.isin(race.codes, race.codes[nominees[np.bincount(slate[nominees])[slate[nominees]] > 1]])
