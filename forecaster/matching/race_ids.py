"""Respells the inputs' race ids as a feed spells them, such as 07 where a spreadsheet left 7."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from forecaster.election.election import Election
from forecaster.matching.ids import match_ids

Value = TypeVar("Value")


def race_ids(election: Election) -> list[str]:
    tables = (election.races, election.units, election.baselines, election.history)
    return sorted({race for table in tables for race in table} | {poll.race for poll in election.polls} - {""})


def feed_race_ids(election: Election, feed_races: Iterable[str]) -> dict[str, str]:
    """For each race of the inputs that a feed lists, the feed's id."""
    return {known: race for race, known in match_ids(sorted(feed_races), race_ids(election)).items()}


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
