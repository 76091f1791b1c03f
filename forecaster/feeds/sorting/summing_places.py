"""Finds the places that add other places up, by their arithmetic: all the rest of the race, or a run beside them.

A place's votes are folded into one number, such that the numbers add up when every candidate's votes do.
"""

import re
from collections.abc import Iterator

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.lines import hints_at_a_sum, is_person
from forecaster.feeds.sorting.rows import Rows
from forecaster.inputs.tables.columns import groups

# Bits of evidence, as for lines, beyond those that it takes to say which places are meant.
_OF_THE_REST, _OF_A_RUN, _NAMED_SO = 10, 12, 6
_EVERYWHERE = re.compile(r"(?i)^all\b|wide$")  # says nothing of a run, as of All Saints and the precinct before it
_LEVELS = 3  # wards in towns in a county


def totals_among(rows: Rows, precincts: Floats) -> Bools:
    """The rows of such places. `precincts` is each row's place's number of them, or NaN."""
    people = rows.candidate.where(is_person)
    firsts, place = groups(rows.race.codes, rows.unit.codes)
    order = np.lexsort((firsts, rows.race.codes[firsts].astype(np.int64)))
    firsts, place = firsts[order], np.argsort(order)[place]
    has_total = np.bincount(place, ~rows.mode.where(bool)) > 0
    votes = rows.counted * (people & (rows.mode.where(bool) != has_total[place]))
    weights = np.random.default_rng(0).integers(1, 2**64, len(rows.candidate.values), np.uint64)
    folded = np.zeros(len(firsts), np.uint64)
    np.add.at(folded, place, votes.astype(np.uint64) * weights[rows.candidate.codes])
    bits, sizes = np.bincount(place, np.log2(votes + 1)), np.bincount(place, votes)
    mix = np.bincount(place, votes * (weights / 2.0**64)[rows.candidate.codes])
    race, names, precincts = rows.race.codes[firsts].astype(np.int64), rows.unit[firsts].texts(), precincts[firsts]
    is_place, is_total = rows.unit[firsts].where(bool), np.zeros(len(firsts), bool)
    places = np.bincount(race, is_place)[race]
    for _ in range(_LEVELS):
        left, before = np.flatnonzero(is_place & ~is_total), is_total.sum()
        for at, run, is_the_rest in _sums(folded[left], race[left]):
            whole, parts = left[at], left[run[run != at]]
            counted = parts[sizes[parts] > 0]
            # Places that all vote alike add up as soon as their sizes do.
            differ = np.ptp(mix[counted] / sizes[counted]) > 1e-9
            needed = np.log2(places[whole]) + (_OF_THE_REST if is_the_rest else _OF_A_RUN + np.log2(places[whole]))
            is_proven = differ and bits[whole] >= needed
            has_their_precincts = is_the_rest and len(parts) > 1 and precincts[whole] == precincts[parts].sum()
            is_named_so = hints_at_a_sum(names[whole]) or bool(is_the_rest and _EVERYWHERE.search(names[whole]))
            is_total[whole] |= not is_total[parts].any() and (
                is_proven
                or (is_named_so and bits[whole] >= _NAMED_SO)
                or (has_their_precincts and len(counted) == 1 and bits[whole] >= needed)
            )
        if is_total.sum() == before:
            break
    return is_total[place]


def _sums(folded: np.ndarray, race: Ints) -> Iterator[tuple[int, Ints, bool]]:
    """Each place that equals the sum of a run, that run, and whether it is all the rest of the race."""
    ends = np.r_[np.uint64(0), np.cumsum(folded)]
    start, stop = np.searchsorted(race, race), np.searchsorted(race, race, "right")
    is_the_rest = (folded != 0) & (ends[stop] - ends[start] - folded == folded)
    by_value = np.argsort(ends, kind="stable")
    for wanted, is_before in ((ends[:-1] - folded, True), (ends[1:] + folded, False)):
        edge = by_value[np.searchsorted(ends[by_value], wanted).clip(max=len(folded))]
        for at in np.flatnonzero((ends[edge] == wanted) & (folded != 0) & ~is_the_rest).tolist():
            first, last = (max(edge[at], start[at]), at) if is_before else (at + 1, edge[at])
            if last <= stop[at] and folded[first:last].sum() == folded[at]:
                yield at, np.arange(first, last), False
    for at in np.flatnonzero(is_the_rest).tolist()[::-1]:
        yield at, np.arange(start[at], stop[at]), True
