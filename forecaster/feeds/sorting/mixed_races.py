"""Notices several races under one name: places with no candidate in common, or two parties' primaries."""

import re
from collections import defaultdict
from difflib import SequenceMatcher
from itertools import combinations

import numpy as np

from forecaster.election.arrays import Bools, Ints
from forecaster.election.lines import is_person
from forecaster.election.race import MERGED_PRIMARIES
from forecaster.feeds.sorting.people import are_written_in
from forecaster.feeds.sorting.rows import Rows
from forecaster.inputs.tables.columns import Column, groups, runs
from forecaster.matching.names import fold, likeness, party_key

_OPEN_TO_ALL = re.compile(r"(?i)special|top.?(two|2|four|4)|non.?partisan|open primary|jungle|ranked")
_MOST_NAMES = 300  # that are compared in pairs for a misspelling

Slate = tuple[list[int], set[str]]  # places in the file's order, and the candidates who run only there


def separate_slates(race: Column, place: Column, name: Column) -> dict[int, list[Slate]]:
    """By the code of each race whose places fall into groups that share no candidate."""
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
