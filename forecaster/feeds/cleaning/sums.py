"""Finds the lines and the units that only add others up, by their arithmetic.

A true count of n votes equals a given sum about one time in n, so a match is worth log2(n) bits of evidence. Somebody
with just half the vote in one small place is common. The same in two large ones does not happen.

A place's votes are taken into one number, such that the numbers add up when every candidate's votes do.
"""

import re
from collections.abc import Iterator

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.race import hints_at_a_sum, is_candidate, is_no_vote, is_person, is_pool, is_statistic
from forecaster.feeds.cleaning.rows import Rows, are_written_in
from forecaster.inputs.tables.columns import groups
from forecaster.matching.names import party_key

# Bits that prove a line to be a total.
_ANYWHERE, _LISTED_LAST, _NAMED_SO = 24, 14, 4
_WORTH_ASKING = 9  # of a last line, where they come from one place
_NOT_LAST = 2  # more, of any other line
_NEARLY = 0.05
_OF_VOTES = re.compile(r"(?i)\b(votes|votos|voix|stimmen|ballots|voters)\b")  # and nobody's surname
_SHARE_OF_PLACES = 1 / 2  # a typed total can be wrong or late in the rest
# Bits of evidence, as for lines, beyond those that it takes to say which places are meant.
_OF_THE_REST, _OF_A_RUN, _UNIT_NAMED_SO = 10, 12, 6
_EVERYWHERE = re.compile(r"(?i)^all\b|wide$")  # says nothing of a run, as of All Saints and the precinct before it
_LEVELS = 3  # wards in towns in a county


def summing_lines(rows: Rows) -> tuple[Bools, Bools]:
    """The rows of lines that are totals or ballot counters, and of those that may be."""
    figure, line, votes = rows.candidate.where(is_statistic), rows.line, rows.counted
    name = rows.candidate.codes.astype(np.int64)  # a total has one name in all its races, and each is evidence
    person = rows.candidate.where(is_candidate) & ~figure
    valid = rows.in_cell(votes * ~figure)
    no_votes, pools = (rows.in_cell(votes * rows.candidate.where(kind)) for kind in (is_no_vote, is_pool))
    telling = _one_level(rows) & (valid > 0) & (rows.in_cell(np.isinf(rows.votes) & ~figure) == 0)
    labelled = rows.party.where(party_key) & person

    def equals(own: Floats, rest: Floats, beside: Floats | float = 0) -> Bools:
        return np.asarray(
            ((own + beside == rest) | (own + beside == rest + no_votes) | (own == rest - pools)) & (own > 0)
        )

    # In a primary, the party of a total is everybody's.
    parties = np.bincount(rows.race.codes[labelled][groups(*(c.codes[labelled] for c in (rows.race, rows.party)))[0]])
    is_partisan = np.isin(rows.race.codes, np.flatnonzero(parties > 1))
    suspects = person & ~(labelled & is_partisan)
    has_parts = rows.in_cell((votes > 0) & ~figure) > 2  # two equal lines are a tie, unless a name says otherwise
    equal = suspects & has_parts & (equals(votes, valid - votes) | _sums_first_lines(rows, votes * ~figure))
    bits, places = _evidence(name, votes, equal, telling & has_parts)
    is_last, ends_the_list = line == _last(rows, person), line == _last(rows, ~figure)
    is_likely = suspects & (places > 1) & (bits >= np.where(ends_the_list, _LISTED_LAST, _ANYWHERE))
    # Round figures are estimates or examples, which add up far more often than counts do.
    unrounded, _ = _evidence(name, _without_zeros(votes), equal, telling & has_parts)
    never_fails = (np.bincount(name, telling & has_parts & ~equal) == 0)[name]
    is_total = is_likely & ((places > 2) | (never_fails & (ends_the_list | (unrounded >= _LISTED_LAST))))
    if is_likely.any():
        is_told = is_last | _has_varied_shares(rows, votes * ~figure, telling)
        is_total, is_likely = is_total & is_told, is_likely & is_told

    is_named_so = suspects & rows.candidate.where(lambda text: hints_at_a_sum(text) or _OF_VOTES.search(text))
    plain = valid - rows.in_cell(votes * is_named_so)
    adds_up = is_named_so & (equals(votes, plain) | (equal & (plain > 0)))
    is_total |= _evidence(line, votes, adds_up, telling)[0] >= _NAMED_SO
    is_near = is_named_so & (votes > 0) & (abs(votes - plain) <= _NEARLY * plain) & has_parts
    is_likely |= _evidence(line, votes, is_near, telling)[0] >= _NAMED_SO
    if is_total.any():
        is_total |= suspects & _follows_and_exceeds(rows, is_total, telling)

    unlabelled = person & ~labelled & is_partisan & ~is_total
    if unlabelled.any():  # together they may count the ballots, by machine or by kind
        own = rows.in_cell(votes * unlabelled)
        for counters in (0, rows.in_cell(votes * (figure & ~rows.candidate.where(is_no_vote)))):
            together, matched = _evidence(line, own, unlabelled & equals(own, valid - own, counters), telling)
            is_total |= (matched > 1) & (together >= _LISTED_LAST)
    is_likely |= (
        ~labelled
        & (np.where(ends_the_list, bits, unrounded - _NOT_LAST) >= _WORTH_ASKING)
        & (2 * votes >= valid - pools)
    )
    return is_total, is_likely & ~is_total


def _sums_first_lines(rows: Rows, votes: Floats) -> Bools:
    """Finds a line equal to its unit's first two or more. Other counts, as of voters, may come before or after it."""
    order = np.lexsort((rows.line, rows.cell))
    cell, own = rows.cell[order], votes[order].astype(np.int64)
    start = np.searchsorted(cell, cell)
    ends, filled = np.r_[0, np.cumsum(own)], np.r_[0, np.cumsum(own > 0)]
    stop = np.searchsorted(ends, ends[start] + own).clip(max=len(own))
    found = np.zeros(len(own), bool)
    found[order] = (
        (ends[stop] - ends[start] == own) & (stop <= np.arange(len(own))) & (filled[stop] - filled[start] > 1)
    )
    return found


def _follows_and_exceeds(rows: Rows, is_total: Bools, telling: Bools) -> Bools:
    """A line below a total that is larger, and nowhere smaller, counts ballots or voters."""
    first = np.full(len(rows.race.values), len(rows.line))
    np.minimum.at(first, rows.race.codes[is_total], rows.line[is_total])
    first = first[rows.race.codes]
    excess = (rows.counted - rows.in_cell(rows.counted * (rows.line == first))) * telling
    larger, smaller = (np.bincount(rows.line, places)[rows.line] for places in (excess > 0, excess < 0))
    return np.asarray((rows.line > first) & (larger > 1) & (smaller == 0))


def _without_zeros(votes: Floats) -> Floats:
    for _ in range(4):
        votes = np.where(votes % 10 == 0, votes / 10, votes)
    return votes


def without_write_in_parts(rows: Rows) -> Floats:
    """The votes, with a pool that totals other write-ins cut down to those that are on no line of their own.

    It stays a line, as early in the night it is the only one with votes.
    """
    pool, line, race = rows.candidate.where(is_pool), rows.line, rows.race.codes
    if not pool.any():
        return rows.votes
    named_so = pool & rows.candidate.where(lambda name: "total" in name.lower())
    pools = np.flatnonzero(pool)
    pools = pools[np.lexsort([np.bincount(line, rows.counted)[line[pools]], named_so[pools]])]
    largest = np.full(len(rows.race.values), -1)
    largest[race[pools]] = line[pools]
    subtotal = line == largest[race]
    marked = are_written_in(rows)
    marked = (marked | pool) & ~subtotal
    later = line > largest[race]
    parts = rows.in_cell(rows.counted * marked) * named_so
    telling = _one_level(rows) & (rows.counted > 0) & np.isfinite(rows.votes)
    # Plain names are taken for its parts only if it is called a total, or they have no party and follow it.
    unlabelled, is_called_total = ~rows.party.where(party_key) & ~subtotal, rows.in_cell(named_so & subtotal) > 0
    for kinds in (marked | (later & (unlabelled | is_called_total)), marked | (unlabelled & is_called_total), marked):
        own = rows.in_cell(rows.counted * kinds)
        bits, _ = _evidence(line, own, subtotal & (own == rows.votes), telling)
        several = (np.bincount(line, rows.in_cell(kinds & (rows.counted > 0)) > 1) > 0)[line]
        parts = np.where(bits >= np.where(named_so, 1, np.where(several, _NAMED_SO, _LISTED_LAST)), own, parts)
    return np.where(subtotal, np.maximum(rows.votes - parts, 0), rows.votes)


def _last(rows: Rows, among: Bools) -> Ints:
    """For each row, the last such line of its race."""
    last = np.zeros(len(rows.race.values), np.int64)
    np.maximum.at(last, rows.race.codes[among], rows.line[among])
    return last[rows.race.codes]


def _has_varied_shares(rows: Rows, votes: Floats, telling: Bools) -> Bools:
    """Where every place votes alike, half the vote in one is half in all, and so no further evidence."""
    spread = (rows.in_cell(votes**2) / np.maximum(rows.in_cell(votes), 1) ** 2)[telling]
    low, high = np.ones(len(rows.race.values)), np.zeros(len(rows.race.values))
    np.minimum.at(low, rows.race.codes[telling], spread)
    np.maximum.at(high, rows.race.codes[telling], spread)
    return np.asarray((high - low > 0.002)[rows.race.codes])


def _one_level(rows: Rows) -> Bools:
    """A race's totals and modes repeat its units, and so are no further evidence."""
    level = 2 * ~rows.unit.where(bool) + rows.mode.where(bool)
    finest = np.full(len(rows.race.values), 3)
    np.minimum.at(finest, rows.race.codes, level)
    return np.asarray(level == finest[rows.race.codes])


def _evidence(line: Ints, votes: Floats, equal: Bools, telling: Bools) -> tuple[Floats, Ints]:
    """For each row, its line's bits and places. A figure counts once, as test votes repeat one pattern."""
    matches, size = np.flatnonzero(equal & telling), line.max(initial=-1) + 1
    is_usual = np.bincount(line[matches], minlength=size) >= _SHARE_OF_PLACES * np.bincount(line, telling, size)
    matches = matches[groups(line[matches], votes[matches].astype(np.int64))[0]]
    bits = np.bincount(line[matches], np.log2(votes[matches] + 1), size) * is_usual
    return bits[line].astype(float), np.bincount(line[matches], minlength=size)[line]


def summing_units(rows: Rows, precincts: Floats) -> Bools:
    """The rows of such places. `precincts` is each row's place's number of them, or NaN."""
    people = rows.candidate.where(is_person)
    firsts, place = groups(rows.race.codes, rows.unit.codes)
    order = np.lexsort((firsts, rows.race.codes[firsts].astype(np.int64)))
    firsts, place = firsts[order], np.argsort(order)[place]
    has_total = np.bincount(place, ~rows.mode.where(bool)) > 0
    votes = rows.counted * (people & (rows.mode.where(bool) != has_total[place]))
    weights = np.random.default_rng(0).integers(1, 2**64, len(rows.candidate.values), np.uint64)
    checksum = np.zeros(len(firsts), np.uint64)
    np.add.at(checksum, place, votes.astype(np.uint64) * weights[rows.candidate.codes])
    bits, sizes = np.bincount(place, np.log2(votes + 1)), np.bincount(place, votes)
    mix = np.bincount(place, votes * (weights / 2.0**64)[rows.candidate.codes])
    race, names, precincts = rows.race.codes[firsts].astype(np.int64), rows.unit[firsts].texts(), precincts[firsts]
    is_place, is_total = rows.unit[firsts].where(bool), np.zeros(len(firsts), bool)
    places = np.bincount(race, is_place)[race]
    for _ in range(_LEVELS):
        left, before = np.flatnonzero(is_place & ~is_total), is_total.sum()
        for at, run, is_the_rest in _sums(checksum[left], race[left]):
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
                or (is_named_so and bits[whole] >= _UNIT_NAMED_SO)
                or (has_their_precincts and len(counted) == 1 and bits[whole] >= needed)
            )
        if is_total.sum() == before:
            break
    return is_total[place]


def _sums(checksum: np.ndarray, race: Ints) -> Iterator[tuple[int, Ints, bool]]:
    """Each place that equals the sum of a run, that run, and whether it is all the rest of the race."""
    ends = np.r_[np.uint64(0), np.cumsum(checksum)]
    start, stop = np.searchsorted(race, race), np.searchsorted(race, race, "right")
    is_the_rest = (checksum != 0) & (ends[stop] - ends[start] - checksum == checksum)
    by_value = np.argsort(ends, kind="stable")
    for wanted, is_before in ((ends[:-1] - checksum, True), (ends[1:] + checksum, False)):
        edge = by_value[np.searchsorted(ends[by_value], wanted).clip(max=len(checksum))]
        for at in np.flatnonzero((ends[edge] == wanted) & (checksum != 0) & ~is_the_rest).tolist():
            first, last = (max(edge[at], start[at]), at) if is_before else (at + 1, edge[at])
            if last <= stop[at] and checksum[first:last].sum() == checksum[at]:
                yield at, np.arange(first, last), False
    for at in np.flatnonzero(is_the_rest).tolist()[::-1]:
        yield at, np.arange(start[at], stop[at]), True
