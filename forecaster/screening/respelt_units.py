"""Tells a place that the feed has come to spell otherwise from a new place."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from forecaster.election.arrays import Ints
from forecaster.election.totals import further
from forecaster.matching.misspellings import earlier_spelling, numbers_in
from forecaster.model.arrays.gazetteer import UNKNOWN
from forecaster.screening.cells import PRECINCTS, REPORTING, STATUS, Cells
from forecaster.screening.known import Known
from forecaster.screening.roster import Roster

_GOES_ON = 0.9  # of each figure, which leaves room for a correction


class Respelling(NamedTuple):
    old: str
    new: str
    is_sure: bool


def respellings(
    race: str, new_units: Collection[str], reported: Collection[int], cells: Cells, roster: Roster, known: Known
) -> Iterator[Respelling]:
    """Of units that the feed lists for the first time. `reported` is the rows that have votes in the same report."""
    for unit in sorted(roster.modes.keys() - roster.indexed - {"", *new_units}):
        roster.indexed.add(unit)
        roster.by_numbers.setdefault(numbers_in(unit), []).append(unit)
    for new in sorted(new_units):
        earlier = [unit for unit in roster.by_numbers.get(numbers_in(new), ()) if unit in roster.modes and unit != new]
        old, is_same = earlier_spelling(new, earlier)
        if not old:
            continue
        rows, own = cells.rows_of_unit(race, old, roster.modes[old]), cells.rows_of_unit(race, new, roster.modes[new])
        first, second = known.rows(race, [old, new], roster).values()
        if any(row in reported for row in rows) or (UNKNOWN not in (first, second) and first != second):
            continue
        before, after = cells.totals(np.array(rows[:1]))[0], _reported(cells, own)
        if not after.any() or (after < _GOES_ON * before).any():
            continue
        was, now = cells.progress[rows[0]], cells.reported_progress[own[0]]
        has_vanished = before.any() and not cells.reported[rows].any()
        if has_vanished or (before == after).all():
            yield Respelling(old, new, True)
        elif is_same or not (was[PRECINCTS] > 0 and now[PRECINCTS] > 0 and was[PRECINCTS] != now[PRECINCTS]):
            carries_on = was[REPORTING] < was[PRECINCTS] == now[PRECINCTS] and not was[STATUS] > 0
            yield Respelling(old, new, bool(is_same or roster.lists_empty_units or carries_on))


def _reported(cells: Cells, rows: list[int]) -> Ints:
    return np.asarray(further(cells.reported[rows[0]], cells.reported[rows[1:]].sum(axis=0)))
