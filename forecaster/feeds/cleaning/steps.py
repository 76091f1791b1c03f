"""From a reader's rows to a Reading, by the same rules for every format, noting races that may be several."""

import re
from collections import defaultdict
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import combinations

import numpy as np

from forecaster.election.arrays import Bools, Ints
from forecaster.election.election import Units
from forecaster.election.race import (
    MERGED_PRIMARIES,
    Race,
    is_no_vote,
    is_person,
    is_pool,
    is_statistic,
    is_statistic_contest,
)
from forecaster.election.report import UNREADABLE, Counts
from forecaster.election.titles import with_named_rules
from forecaster.feeds.cleaning.rounds import without_later_rounds
from forecaster.feeds.cleaning.rows import Rows, are_written_in, half_filled
from forecaster.feeds.cleaning.sums import summing_lines, summing_units, without_write_in_parts
from forecaster.feeds.reading import Options, Reading
from forecaster.inputs.tables.columns import Column, groups, runs
from forecaster.matching.names import fold, likeness, party_key

_ANSWER = re.compile(r"(?i)(yes|no|for|against)\b")
_APPROVED = re.compile(r"(?i)approved?|accepted|adopted")
_OPEN_TO_ALL = re.compile(r"(?i)special|top.?(two|2|four|4)|non.?partisan|open primary|jungle|ranked|first choice|rcv")
_MOST_NAMES = 300  # that are compared in pairs for a misspelling

Slate = tuple[list[int], set[str]]  # places in the file's order, and the candidates who run only there


def with_lines_added(rows: Rows) -> Rows:
    """One row a cell and name, where a person was on several lines. Rows with no name go."""
    rows = rows[rows.candidate.where(bool)]
    if np.isnan(rows.votes).any():
        unknown = half_filled(rows.votes, rows.cell, rows.line, rows.is_final) & rows.candidate.where(is_person)
        rows = replace(rows, votes=np.where(unknown, np.inf, np.where(np.isnan(rows.votes), 0, rows.votes)))
    firsts, person = groups(rows.cell, rows.candidate.codes)
    if len(firsts) == len(person):
        return rows
    order = np.argsort(firsts)
    return replace(rows[firsts[order]], votes=np.bincount(person, rows.votes).astype(float)[order])


def cleaned_reading(
    rows: Rows, said: Reading, ambiguities: dict[str, str], options: Options, crowded: int = 0
) -> Reading:
    """Drops totals and statistics, and notes ambiguous races. `said` is all that the reader found but the counts.

    A race looks like merged primaries if `crowded` major parties have rivals in it; zero where the format keeps
    contests apart itself. With `options["as_listed"]`, overvotes and spellings stay, for checking a publisher's totals.
    """
    rows, described, faults = without_later_rounds(rows, {race.id: race for race in said.races})
    listed = {*described, *rows.race.distinct()}
    ambiguities = {race: sentence for race, sentence in ambiguities.items() if race in listed}
    units = {race: own for race, own in said.units.items() if race in listed}
    said = replace(said, races=list(described.values()), units=units, damage=[*said.damage, *faults])
    answered = rows.race[rows.candidate.where(_ANSWER.match)].distinct()
    titles = {race.id: said.labels.get(race.id, race.name) for race in said.races}
    no_races = {race for race in {*rows.race.values, *titles} if is_statistic_contest(titles.get(race, race))}
    no_races.difference_update(answered)
    rows = rows[~rows.race.where(no_races.__contains__)]

    referendums = rows.race.codes[rows.candidate.where(_APPROVED.fullmatch)]
    rows = rows[~rows.candidate.where(lambda name: name.lower() == "rejected") | np.isin(rows.race.codes, referendums)]

    is_total, may_be_total = summing_lines(rows)
    is_sum_of_places = summing_units(rows, rows.detail("precincts_total"))
    summing_names, summing_ids = (
        _pairs(rows.race, rows.candidate, is_total),
        _pairs(rows.race, rows.unit, is_sum_of_places),
    )
    ambiguities = ambiguities | {
        race: f"{name!r} has just as many votes as the others together, or nearly, so it may be their total. "
        "If it is a candidate, set `confirmed = true` on the race."
        for race, name in _pairs(rows.race, rows.candidate, may_be_total)
    }
    as_listed = options.get("as_listed", False)
    figure = rows.candidate.where(lambda name: is_statistic(name) and not (as_listed and is_no_vote(name)))
    rows = rows[~(is_total | is_sum_of_places | figure)]
    votes = without_write_in_parts(rows)
    ambiguities |= mixed_places(rows, 1 if said.is_whole else 2) | (mixed_primaries(rows, crowded) if crowded else {})

    races = {race.id: with_named_rules(race) for race in said.races if race.id not in no_races}
    for race, sentence in ambiguities.items():
        own = races.get(race) or Race(race, race)
        if own.seats == 1 or sentence != MERGED_PRIMARIES:
            races[race] = replace(own, ambiguity=sentence)
    units = {race: own for race, own in said.units.items() if race not in no_races}
    for race in {race for race, _ in summing_ids} & units.keys():
        units[race] = without_units(units[race], {unit for own, unit in summing_ids if own == race})
    kept = np.isfinite(votes) | ~rows.candidate.where(lambda name: is_pool(name) or is_statistic(name))
    return replace(
        said,
        counts=_counts(replace(rows, votes=votes)[kept]),
        races=list(races.values()),
        units=units,
        summing_lines=summing_names,
        summing_units=summing_ids,
    )


def _pairs(race: Column, other: Column, rows: Bools) -> frozenset[tuple[str, str]]:
    return frozenset(zip(race[rows].texts().tolist(), other[rows].texts().tolist(), strict=True))


def without_units(units: Units, ids: set[str]) -> Units:
    kept = ~np.isin(units.id, list(ids))
    return Units(units.id[kept], units.name[kept], units.group[kept], units.electorate[kept])


def _counts(rows: Rows) -> Counts:
    details = {name: rows.detail(name) for name in rows.details}
    details["status"][np.isinf(rows.votes)] = UNREADABLE
    keys = {name: getattr(rows, name).texts() for name in ("race", "unit", "mode", "candidate", "party")}
    return Counts.of(votes=rows.counted, **keys, **details)


def separate_slates(race: Column, place: Column, name: Column) -> dict[int, list[Slate]]:
    """Finds the races whose units fall into groups that share no candidate, by each race's code."""
    if len(place.used()) < 2:
        return {}
    rows = np.flatnonzero(place.where(bool) & name.where(is_person))
    rows = rows[groups(race.codes[rows], place.codes[rows], name.codes[rows])[0]]
    # A race is one if somebody runs in all its places, as nearly always.
    places = np.bincount(race.codes[rows][groups(race.codes[rows], place.codes[rows])[0]])
    firsts, line = groups(race.codes[rows], name.codes[rows])
    own = race.codes[rows][firsts]
    rows = rows[~np.isin(race.codes[rows], own[np.bincount(line) == places[own]])]
    rows = rows[np.lexsort((rows, race.codes[rows].astype(np.int64)))]
    found = {
        int(race.codes[rows[run.start]]): _slates(place[rows[run]], name[rows[run]]) for run in runs(race.codes[rows])
    }
    return {code: slates for code, slates in found.items() if len(slates) > 1}


def mixed_places(rows: Rows, least: int) -> dict[str, str]:
    """A sentence by race, where each group of places has at least so many candidates."""
    return {
        rows.race.values[code]: (
            "{!r} and {!r} have no candidate in common, so these may be several races. Give each its own name in the "
            "file, or set `confirmed = true` on the race if it is one."
        ).format(*(rows.unit.values[places[0]] for places, _ in slates[:2]))
        for code, slates in separate_slates(rows.race, rows.unit, rows.candidate).items()
        if all(len(names) >= least for _, names in slates)
    }


def mixed_primaries(rows: Rows, crowded_parties: int) -> dict[str, str]:
    """A sentence by race, where several parties run and so many of the major ones have rivals within them."""
    party = rows.party.map(party_key)
    written = are_written_in(rows)
    running = party.where(lambda key: key not in ("", "ind", "other")) & rows.candidate.where(is_person) & ~written
    own, party = rows[running], party[running]
    major = party.where(lambda key: key in ("dem", "rep"))
    # Rivals are in one place, or else a name that one county misspells would make a primary.
    slate: Ints = groups(own.cell, party.codes)[1]
    crowded = (np.bincount(slate)[slate] > 1) & major

    def parties(among: Bools) -> Ints:
        race = own.race.codes[among]
        return np.bincount(race[groups(race, party.codes[among])[0]], minlength=len(own.race.values))

    codes = np.flatnonzero((parties(crowded) >= crowded_parties) & (parties(np.ones(len(slate), bool)) > 1))
    return {race: MERGED_PRIMARIES for code in codes if not _OPEN_TO_ALL.search(race := rows.race.values[code])}


def _slates(place: Column, name: Column) -> list[Slate]:
    ballots: defaultdict[int, set[str]] = defaultdict(set)
    for code, text in zip(place.codes.tolist(), name.texts().tolist(), strict=True):
        ballots[code].add(text)
    slates: list[Slate] = []
    for code, names in ballots.items():
        slates.append(([code], set(names)))
        _join(slates, names)
    if len(slates) > 1 and len(everyone := name.distinct()) <= _MOST_NAMES:
        for one, other in combinations(everyone, 2):
            if likeness(one, other) > 1 or SequenceMatcher(None, fold(one), fold(other)).ratio() >= 0.8:
                _join(slates, {one, other})
    return slates


def _join(slates: list[Slate], names: set[str]) -> None:
    first, *rest = (slate for slate in slates if not names.isdisjoint(slate[1]))
    for slate in rest:
        first[0].extend(slate[0])
        first[1].update(slate[1])
        slates.remove(slate)
