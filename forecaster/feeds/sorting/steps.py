"""From a reader's rows to a Reading, by the same rules for every format."""

import re
from dataclasses import replace

import numpy as np

from forecaster.election.arrays import Bools
from forecaster.election.election import Units
from forecaster.election.lines import is_no_vote, is_person, is_pool, is_statistic, is_statistic_contest
from forecaster.election.race import MERGED_PRIMARIES, Race
from forecaster.election.report import UNREADABLE, Counts
from forecaster.feeds.reading import Options, Reading
from forecaster.feeds.sorting import summing_lines, summing_places
from forecaster.feeds.sorting.mixed_races import mixed_places, mixed_primaries
from forecaster.feeds.sorting.rows import Rows, half_filled
from forecaster.inputs.tables.columns import Column, groups

_ANSWER = re.compile(r"(?i)(yes|no|for|against)\b")
_APPROVED = re.compile(r"(?i)approved?|accepted|adopted")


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


def sorted_reading(
    rows: Rows, said: Reading, ambiguities: dict[str, str], options: Options, crowded: int = 0
) -> Reading:
    """`said` is all that the reader found but the counts.

    A race looks like merged primaries if `crowded` major parties have rivals in it; zero where the format keeps
    contests apart itself. With `options["as_listed"]`, overvotes and spellings stay, for checking a publisher's totals.
    """
    answered = rows.race[rows.candidate.where(_ANSWER.match)].distinct()
    titles = {race.id: said.labels.get(race.id, race.name) for race in said.races}
    no_races = {race for race in {*rows.race.values, *titles} if is_statistic_contest(titles.get(race, race))}
    no_races.difference_update(answered)
    rows = rows[~rows.race.where(no_races.__contains__)]

    referendums = rows.race.codes[rows.candidate.where(_APPROVED.fullmatch)]
    rows = rows[~rows.candidate.where(lambda name: name.lower() == "rejected") | np.isin(rows.race.codes, referendums)]

    is_total, may_be_total = summing_lines.totals_among(rows)
    is_sum_of_places = summing_places.totals_among(rows, rows.detail("precincts_total"))
    summing_names, summing_units = (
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
    votes = summing_lines.without_write_in_parts(rows)
    ambiguities |= mixed_places(rows, 1 if said.is_whole else 2) | (mixed_primaries(rows, crowded) if crowded else {})

    races = {race.id: race for race in said.races if race.id not in no_races}
    for race, sentence in ambiguities.items():
        own = races.get(race) or Race(race, race)
        if own.seats == 1 or sentence != MERGED_PRIMARIES:
            races[race] = replace(own, ambiguity=sentence)
    units = {race: own for race, own in said.units.items() if race not in no_races}
    for race in {race for race, _ in summing_units} & units.keys():
        units[race] = without_units(units[race], {unit for own, unit in summing_units if own == race})
    kept = np.isfinite(votes) | ~rows.candidate.where(lambda name: is_pool(name) or is_statistic(name))
    return replace(
        said,
        counts=_counts(replace(rows, votes=votes)[kept]),
        races=list(races.values()),
        units=units,
        summing_lines=summing_names,
        summing_units=summing_units,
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
