"""What a table says of each race: its seats, rule and incumbents, and whether it is only a slice."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from forecaster.election.race import Race, Rule, SeatMethod
from forecaster.feeds.readers.flat.counts import FlatVotes, reduced
from forecaster.feeds.readers.flat.keys import FlatRaces
from forecaster.inputs import spellings
from forecaster.inputs.races import contradiction, parse_rule, parse_seat_method, parse_threshold
from forecaster.inputs.settings.feeds import Columns
from forecaster.inputs.tables.columns import Column, Table, groups
from forecaster.inputs.tables.damage import Damage
from forecaster.matching.names import is_incumbent, is_state

_MOST_SEATS = 10_000
_AREA_NUMBER = re.compile(r" \((\d+)\)$")
_PARSERS: dict[str, Callable[[str], Any]] = {
    "rule": parse_rule,
    "threshold": partial(parse_threshold, of_majority=True),
    "seat_method": parse_seat_method,
    "slice_of": lambda name: "" if is_state(name) else name,
}


def described_races(
    table: Table, columns: Columns, races: FlatRaces, votes: FlatVotes, county: Column, damage: Damage
) -> list[Race]:
    seats, levelling = (
        reduced(damage.number(table, key), races.id.codes.astype(np.int64), np.fmax)
        for key in ("seats", "levelling_seats")
    )
    stated = {key: _stated(table, key, races.id, damage) for key in _PARSERS if key in table}
    named = [] if "slice_of" in table else list(filter(None, county.distinct()))
    incumbents = _incumbents(table, votes)
    in_county = _named_for_counties(races.id, county) if columns.tell_apart else {}
    found = []
    for row in votes.row[np.sort(groups(votes.race.codes)[0])]:
        code = races.id.codes[row]
        name = races.id.values[code]
        own: dict[str, Any] = {"slice_of": named[0]} if len(named) == 1 else {}
        own |= {key: values[code] for key, values in stated.items() if code in values}
        own |= {"slice_of": ""} if races.local[row] else {}
        race = Race(
            name,
            in_county.get(code, name),
            seats=int(seats[code]) if 0 < seats[code] <= _MOST_SEATS else 1,
            levelling_seats=int(levelling[code]) if 0 < levelling[code] <= _MOST_SEATS else 0,
            incumbents=tuple(incumbents.get(code, ())),
            partial_precincts=columns.precincts == "partial",
            **own,
        )
        found.append(_with_rule(race, table, row, damage) if own.keys() - {"slice_of"} else race)
    return found


def _named_for_counties(race: Column, county: Column) -> dict[int, str]:
    """Names for the races that only a number tells apart, where each lies in one county, by the race's code."""
    numbered = np.flatnonzero(race.where(_AREA_NUMBER.search) & county.where(bool))
    rows = numbered[groups(race.codes[numbered], county.codes[numbered])[0]]
    rows = rows[np.bincount(race.codes[rows])[race.codes[rows]] == 1]
    parts = [
        (_AREA_NUMBER.split(name), place) for name, place in zip(race[rows].texts(), county[rows].texts(), strict=True)
    ]
    alike = Counter((office, place) for (office, _, _), place in parts)
    names = (f"{office} ({place}{f', {number}' * (alike[office, place] > 1)})" for (office, number, _), place in parts)
    return dict(zip(race.codes[rows].tolist(), names, strict=True))


def _stated(table: Table, key: str, race: Column, damage: Damage) -> dict[int, Any]:
    """Each race's first value that can be read, by its code."""
    column, parsed = table.column(key), {}
    for text in filter(None, column.distinct()):
        try:
            parsed[text] = _PARSERS[key](text)
        except ValueError as error:
            bad = column.where(text.__eq__)
            damage.note(table, bad & (bad.cumsum() == 1), str(error), key)
    rows = np.flatnonzero(column.where(parsed.get))
    rows = rows[groups(race.codes[rows])[0]]
    return dict(zip(race.codes[rows].tolist(), map(parsed.get, column[rows].texts()), strict=True))


def _with_rule(race: Race, table: Table, row: int, damage: Damage) -> Race:
    """A seat method or a threshold implies its rule."""
    implied = Rule.PARTY_LIST if race.seat_method else Rule.SUPERMAJORITY if (race.threshold or 0) > 50 else None
    race = replace(race, rule=race.rule or implied or Rule.UNKNOWN)
    if not (cause := contradiction(race)):
        return race
    damage.sentences.append(table.sentence(row, f"its rule is left out, as {cause}"))
    return replace(race, rule=Rule.UNKNOWN, threshold=None, seat_method=SeatMethod.UNKNOWN)


def _incumbents(table: Table, votes: FlatVotes) -> dict[int, list[str]]:
    flagged = table.column("incumbent").where(lambda text: spellings.FLAGS.get(text.lower()))
    marked, found = votes[votes.candidate.where(is_incumbent) | flagged[votes.row]], dict[int, list[str]]()
    for line in groups(marked.race.codes, marked.candidate.codes)[0]:
        found.setdefault(marked.race.codes[line], []).append(marked.candidate.values[marked.candidate.codes[line]])
    return found
