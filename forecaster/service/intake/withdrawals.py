"""Tells rows that a feed has withdrawn from rows that a damaged, old or cut reply merely lacks."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from forecaster.election.arrays import Ints
from forecaster.election.description import Line
from forecaster.election.lines import is_pool
from forecaster.election.report import UNREADABLE, Counts
from forecaster.election.totals import race_totals
from forecaster.feeds.reading import Reading
from forecaster.service.intake.latest import LatestCounts
from forecaster.service.intake.numbering import Key

_MANY = 10  # places or races: nobody deletes so many by hand, wherever they were in the file


class Missing(NamedTuple):
    """The stored lines that a reply lacks."""

    lost: frozenset[Key] = frozenset()
    summed: frozenset[Key] = frozenset()  # they have proved to be totals
    looks_cut: bool = False
    doubted: frozenset[str] = frozenset()  # races whose result may rest on rows that went by mistake


def missing_from(reading: Reading, lines: Ints, latest: LatestCounts) -> Missing:
    if not (reading.is_whole or reading.summing_lines or reading.summing_units):
        return Missing()
    gone: defaultdict[str, dict[int, Key]] = defaultdict(dict)
    for line, key in latest.keys_not_among(lines).items():
        gone[key[0]][line] = key
    rows_of = defaultdict(list)
    for row, race in enumerate(reading.counts.race.tolist()):
        rows_of[race].append(row)
    lost: dict[int, Key] = {}
    summed: set[Key] = set()
    overturned, is_tail, splits_a_place = set(), True, False
    for race, own in gone.items():
        rows = np.array(rows_of[race], np.int64)
        listed, listed_lines = reading.counts[rows], lines[rows]
        if all(_is_a_sum(reading, key) for key in own.values()):
            summed.update(own.values())
        elif reading.is_whole and (own := _not_explained(own, reading, listed, listed_lines, latest)):
            lost |= own
            if _changes_the_leader(own, listed, latest):
                overturned.add(race)
            is_tail &= _came_last(own, listed, listed_lines, latest)
            units, names = set(listed.unit), set(listed.candidate)
            splits_a_place |= any(key[1] in units and (key[3] in names or len(names) < 2) for key in own.values())
    races, places = {key[0] for key in lost.values()}, {key[1] for key in lost.values()} - {""}
    size = max(len(places), sum(not rows_of[race] for race in races))
    is_replaced = latest.is_new(lines).sum() >= len(lost)
    looks_cut = not is_replaced and (size >= _MANY or (is_tail and (splits_a_place or size > 1)))
    # The loss of the last place alone cannot be told from its deletion, which is far more common.
    may_be_cut = is_tail and bool(places) and places.isdisjoint(reading.counts.unit)
    doubted = races if may_be_cut else overturned
    return Missing(frozenset(lost.values()), frozenset(summed), looks_cut, frozenset(() if is_replaced else doubted))


def with_totals_over(gone: frozenset[Key], latest: LatestCounts) -> dict[str, tuple[Line, ...]]:
    """By race. The earlier totals held the withdrawn votes, so that their fall is no cause for doubt."""
    keys = sorted(latest.keys_in({key[0] for key in gone}).values()) if gone else []
    running = {(key[0], key[3]) for key in keys if key not in gone}
    lowered = [key for key in gone if (key[0], key[3]) in running]
    places = {(race, "") for race, *_ in lowered} | {(race, unit) for race, unit, mode, _ in lowered if mode}
    lines: defaultdict[str, list[Line]] = defaultdict(list)
    for key in keys:
        race, unit, mode, name = key
        if key in gone or ((race, unit) in places and not (unit and mode)):
            lines[race].append((unit, mode, name))
    return {race: tuple(own) for race, own in lines.items()}


def _changes_the_leader(gone: dict[int, Key], listed: Counts, latest: LatestCounts) -> bool:
    race, unit, mode, name = np.array(list(gone.values()), object).T
    lost = Counts.of(race=race, unit=unit, mode=mode, candidate=name, votes=latest.votes(np.array(list(gone))))
    now = race_totals(listed).get(race[0], Counter())
    before = now + race_totals(lost)[race[0]]
    return bool(now and before) and now.most_common(1)[0][0] != before.most_common(1)[0][0]


def _is_a_sum(reading: Reading, key: Key) -> bool:
    race, unit, _, name = key
    return (race, name) in reading.summing_lines or (race, unit) in reading.summing_units


def _not_explained(
    gone: dict[int, Key], reading: Reading, listed: Counts, lines: Ints, latest: LatestCounts
) -> dict[int, Key]:
    """Of one race's missing lines. An old copy lacks the newest, and a reader leaves out bad pools and modes."""
    fallen = set(listed.unit[(listed.votes < latest.votes(lines)) & (listed.status != UNREADABLE)])
    if len(fallen - {""}) > 1 or np.fmax.reduce(listed.stamp, initial=np.nan) < latest.newest_stamp(list(gone)):
        return {}
    unsplit = set(listed.unit) - set(listed.unit[listed.mode != ""]) - fallen
    return {
        line: (race, unit, mode, name)
        for line, (race, unit, mode, name) in gone.items()
        if not (mode and unit in unsplit) and not (reading.damage and is_pool(name))
    }


def _came_last(gone: dict[int, Key], listed: Counts, lines: Ints, latest: LatestCounts) -> bool:
    """A total that a reader derives can come anywhere among a race's rows."""
    placed = ((listed.unit != "") | (not any(listed.unit))) & ~latest.is_new(lines)
    own = [line for line, key in gone.items() if key[1]] or list(gone)
    return bool(latest.positions(np.array(own)).min() > latest.positions(lines[placed]).max(initial=-1))
