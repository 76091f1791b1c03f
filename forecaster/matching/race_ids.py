"""Respells the inputs' race ids as a feed spells them, such as 07 where a spreadsheet left 7."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from forecaster.election.election import Election
from forecaster.matching.ids import match_units

Value = TypeVar("Value")


def race_ids(election: Election) -> list[str]:
    tables = (election.races, election.units, election.baselines, election.history)
    return sorted({race for table in tables for race in table} | {poll.race for poll in election.polls} - {""})


def as_feed_spells(election: Election, feed_races: Iterable[str]) -> Election:
    """The same election if nothing needs respelling."""
    known, listed = race_ids(election), sorted(feed_races)
    matches = zip(listed, match_units(listed, known), strict=True)
    return with_race_ids(election, {known[at]: race for race, at in matches if at is not None and known[at] != race})


def with_race_ids(election: Election, new: Mapping[str, str]) -> Election:
    if not new:
        return election

    def respelt(table: Mapping[str, Value]) -> dict[str, Value]:
        return {new.get(race, race): value for race, value in table.items()}

    return replace(
        election,
        races={race: replace(value, id=race) for race, value in respelt(election.races).items()},
        units=respelt(election.units),
        baselines=respelt(election.baselines),
        history=respelt(election.history),
        polls=tuple(replace(poll, race=new.get(poll.race, poll.race)) for poll in election.polls),
    )
