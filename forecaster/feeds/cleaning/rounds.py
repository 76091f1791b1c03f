"""Keeps a ranked-choice count's later rounds and later choices apart from its first, which is the race's count."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from forecaster.election.race import Race, Rule, is_statistic
from forecaster.election.report import VoteTable
from forecaster.election.titles import is_later_choice, round_named, with_named_rules
from forecaster.feeds.cleaning.rows import Rows
from forecaster.inputs.rounds import fault_in_rounds, in_order, round_number
from forecaster.inputs.tables.columns import Column, combined


def in_rounds(race: Column, rounds: Column) -> Column:
    """The races' ids, with "Round N" added in the later rounds of any race that also lists its first."""
    rounds = rounds.map(round_number)
    listed = set(race[rounds.where(lambda text: text in ("", "1"))].distinct())

    def titled(name: str, number: str) -> str:
        return f"{name} Round {number}" if name in listed and number.isdecimal() and int(number) > 1 else name

    return combined(titled, race, rounds)


def without_later_rounds(rows: Rows, races: Mapping[str, Race]) -> tuple[Rows, dict[str, Race], list[str]]:
    """Moves each contest titled as a later round into its race. Rounds that make no sense get a sentence instead.

    A lone second round may be a runoff, so it also stays a race unless its first is known to be ranked.
    """
    ids = [*dict.fromkeys((*races, *rows.race.distinct()))]
    first = {round_named(race)[0]: race for race in ids if round_named(race)[1] == 1}
    later = {
        race: first[title] for race in ids if (title := round_named(race)[0]) in first and round_named(race)[1] > 1
    }
    gone = {*later, *(race for race in ids if is_later_choice(races[race].name if race in races else race))}
    kept, damage = {key: race for key, race in races.items() if key not in gone}, list[str]()
    if not gone:
        return rows, kept, damage
    found: defaultdict[str, dict[int, dict[str, int]]] = defaultdict(dict)
    for race in sorted({*later, *later.values()}):
        if votes := _totals(rows[rows.race.where(race.__eq__)]):
            found[later.get(race, race)][round_named(race)[1]] = votes
    for race in sorted(set(later.values())):
        own, seconds = (
            with_named_rules(kept.get(race) or Race(race, race)),
            [each for each in later if later[each] == race],
        )
        cause = fault_in_rounds(found[race]) if len(found[race]) > 1 else ""
        rounds = in_order(found[race]) if len(found[race]) > 1 and not cause else ()
        if own.rule is Rule.RANKED_CHOICE or len(seconds) > 1:
            damage += [f"The rounds of race {race!r} are left out, as {cause}."] if cause else []
            own = replace(own, rule=own.rule or Rule.RANKED_CHOICE)
        else:
            gone.remove(seconds[0])
            kept |= {each: races[each] for each in seconds if each in races}
        kept[race] = replace(own, rounds=rounds)
    return rows[~rows.race.where(gone.__contains__)], kept, damage


def _totals(rows: Rows) -> dict[str, int]:
    """Each continuing candidate's votes; nothing if any cannot be read."""
    rows = rows[~rows.candidate.where(is_statistic)]
    if np.isinf(rows.votes).any():
        return {}
    keys = (column.texts().tolist() for column in (rows.unit, rows.mode, rows.candidate))
    whole = VoteTable(zip(*keys, rows.counted.tolist(), strict=True)).whole
    return {name: round(votes) for name, votes in whole.items() if votes > 0}
