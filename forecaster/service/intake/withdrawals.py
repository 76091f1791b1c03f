"""Tells rows that a feed has withdrawn from rows that a damaged, old or cut reply merely lacks."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from forecaster.election.arrays import Ints
from forecaster.election.lines import is_pool
from forecaster.election.report import UNREADABLE
from forecaster.feeds.reading import Reading
from forecaster.service.intake.latest import LatestCounts
from forecaster.service.intake.numbering import Key


class Missing(NamedTuple):
    """The stored lines that a reply lacks."""

    lines: frozenset[int] = frozenset()
    races: frozenset[str] = frozenset()
    looks_cut: bool = False


def missing_from(reading: Reading, lines: Ints, latest: LatestCounts) -> Missing:
    if not (reading.is_whole or reading.summing_lines or reading.summing_units):
        return Missing()
    gone: defaultdict[str, dict[int, Key]] = defaultdict(dict)
    for line, key in latest.keys_not_among(lines).items():
        gone[key[0]][line] = key
    counts, rows_of = reading.counts, defaultdict(list)
    for row, race in enumerate(counts.race.tolist() if gone else ()):
        rows_of[race].append(row)
    lost: dict[int, Key] = {}
    is_tail, splits_a_place = True, False
    for race, own in gone.items():
        rows = np.array(rows_of[race], np.int64)
        listed, before = counts[rows], latest.votes(lines[rows])
        fallen = set(listed.unit[(listed.votes < before) & (listed.status != UNREADABLE)])
        is_old = len(fallen - {""}) > 1 or np.fmax.reduce(listed.stamp, initial=np.nan) < latest.newest_stamp(list(own))
        # A reader leaves out a place's modes when they contradict its total.
        unsplit = set(listed.unit) - set(listed.unit[listed.mode != ""]) - fallen
        own = {
            line: (race, unit, mode, name)
            for line, (_, unit, mode, name) in own.items()
            if not (mode and unit in unsplit) and not (reading.damage and is_pool(name))
        }
        sums = [
            (race, key[3]) in reading.summing_lines or (race, key[1]) in reading.summing_units for key in own.values()
        ]
        if own and (all(sums) or (reading.is_whole and not is_old)):
            lost |= own
            # A race's lines were numbered in the file's order, and its derived total could come anywhere.
            placed = lines[rows][((listed.unit != "") | (not any(listed.unit))) & (before >= 0)]
            is_tail &= not any(sums) and min(own) > placed.max(initial=-1)
            units, names = set(listed.unit), set(listed.candidate)
            splits_a_place |= any(
                unit in units and (name in names or len(names) < 2) for _, unit, _, name in own.values()
            )
    races = frozenset(key[0] for key in lost.values())
    return Missing(frozenset(lost), races, is_tail and (splits_a_place or _is_much(lost, rows_of)))


def _is_much(lost: Mapping[int, Key], rows_of: Mapping[str, list[int]]) -> bool:
    """The loss of the last place alone cannot be told from its deletion, which is far more common."""
    races = {key[0] for key in lost.values()}
    return len({key[1] for key in lost.values()} - {""}) > 1 or sum(not rows_of[race] for race in races) > 1
