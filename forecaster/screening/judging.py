"""Why a cell's whole new count should be held back or flagged, given all that the ledger knows of the cell."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.report import CERTIFIED
from forecaster.screening import limits, verdicts
from forecaster.screening.cells import STATUS, Cells
from forecaster.screening.sightings import Sightings
from forecaster.screening.verdicts import TOO_LARGE, Doubt, Fault, widened

_Value = TypeVar("_Value")
_CORRECTIONS = (Fault.REVERSAL, Fault.FALL, Fault.ONE_SIDED)
WAITS = {
    Fault.OLD_COPY: limits.OLD_COPY_WAIT,
    Fault.LOST_DIGIT: limits.OLD_COPY_WAIT,
    Fault.REVERSAL: limits.REVERSAL_WAIT,
    Fault.FALL: limits.FALL_WAIT,
    Fault.ONE_SIDED: limits.FALL_WAIT,
}


def whole_faults(cells: Cells, rows: Ints, before: Ints, is_old_copy: Bools, now: float) -> dict[Fault, Bools]:
    """Which of the rows' reported counts have each fault. A count that has several is held for the first."""
    after, since_rehearsals = cells.reported[rows], now - cells.rehearsal_ends[rows]
    polls_closed = since_rehearsals >= limits.REHEARSAL_LEAD.total_seconds()
    lost_digit = verdicts.lost_a_digit(before, after, cells.pooled[rows]) if (after < before).any() else after < before
    return {
        Fault.REHEARSAL: cells.rehearsal[rows] | (since_rehearsals < 0),
        Fault.UNREADABLE: np.asarray(cells.unreadable[rows].any(axis=1)),
        Fault.OLD_COPY: is_old_copy & (polls_closed | after.any(axis=1)),
        Fault.LOST_DIGIT: np.asarray(lost_digit.any(axis=1)),
    }


def flags(
    cells: Cells, rows: Ints, before: Ints, is_reversed: Bools, earlier: Mapping[int, Doubt], now: float
) -> dict[int, Doubt]:
    """Of counts that have just come to stand.

    Each is compared with the last that was in no doubt, so that a row which is filled in by stages clears.
    """
    after, found = cells.votes[rows], {}
    for at, doubt in among(rows, earlier):
        if doubt.fault in _CORRECTIONS:
            before[at] = widened(doubt.before, before.shape[1])
    has_fallen = np.asarray(verdicts.fallen(before, after).any(axis=1) & after.any(axis=1))
    is_one_sided = verdicts.left_behind(before, after).any(axis=1)
    for at in np.flatnonzero(is_reversed | has_fallen | is_one_sided).tolist():
        fault = Fault.REVERSAL if is_reversed[at] else Fault.FALL if has_fallen[at] else Fault.ONE_SIDED
        old = None if is_reversed[at] else earlier.get(int(rows[at]))
        if old and old.fault in _CORRECTIONS:
            found[int(rows[at])] = old
        elif not (old and old.fault.held):  # else it mends a held count
            found[int(rows[at])] = doubt_of(cells, fault, int(rows[at]), before[at], after[at], now)
    return found


def doubt_of(cells: Cells, fault: Fault, row: int, before: Ints, after: Ints, now: float) -> Doubt:
    until = now + WAITS[fault].total_seconds() if fault in WAITS else np.inf
    figures = np.zeros(0, bool)
    match fault:
        case Fault.REHEARSAL if not cells.rehearsal[row]:
            until = cells.closes[row]
        case Fault.UNREADABLE:
            figures = cells.unreadable[row]
        case Fault.LOST_DIGIT:
            figures = verdicts.lost_a_digit(before[None], after[None], cells.pooled[[row]])
        case Fault.FALL:
            figures = verdicts.fallen(before[None], after[None])
        case Fault.ONE_SIDED:
            figures = verdicts.left_behind(before[None], after[None])
    columns = tuple(np.flatnonzero(figures).tolist())
    return Doubt(fault, now, until, tuple(before.tolist()), tuple(after.tolist()), columns)


def old_copies(cells: Cells, rows: Ints, stamp: Floats, seen: Sightings, doubts: Mapping[int, Doubt]) -> Bools:
    """Counts stamped before the one that stands, or that fall, with no newer stamp, to zero or to an earlier count."""
    before, after, standing_stamp = cells.votes[rows], cells.reported[rows], cells.stamp[rows]
    old = stamp < standing_stamp
    for at in ((after < before).any(axis=1) & ~(stamp > standing_stamp) & ~old).nonzero()[0].tolist():
        row = int(rows[at])
        # Going back from a doubted count to the one before it is a repair.
        is_repair = row in doubts and doubts[row].fault in _CORRECTIONS
        old[at] = not after[at].any() or (
            not is_repair and seen.has_stood(cells, row) and not verdicts.is_repair(before[[at]], after[[at]])[0]
        )
    return old


def answered(cells: Cells, rows: Ints, progress: Floats, stamp: Floats, doubts: Mapping[int, Doubt]) -> list[int]:
    """The places in `rows` of held counts for which the feed now vouches, by its stamp or by certifying them."""
    if not (held := among(rows, doubts)):
        return []
    is_certified = (progress[:, STATUS] == CERTIFIED) & (cells.reported_progress[rows, STATUS] != CERTIFIED)
    answers = dict.fromkeys(TOO_LARGE, is_certified) | {Fault.OLD_COPY: stamp > cells.stamp[rows]}
    return [at for at, doubt in held if doubt.fault in answers and answers[doubt.fault][at]]


def among(rows: Ints, by_row: Mapping[int, _Value]) -> list[tuple[int, _Value]]:
    """Each value that one of the rows has, with the row's place among them."""
    return [(at, by_row[row]) for at, row in enumerate(rows.tolist()) if row in by_row] if by_row else []
