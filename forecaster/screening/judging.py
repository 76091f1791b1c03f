"""Why a cell's new count should be held back, given all that the ledger knows of the cell."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.screening import limits, verdicts
from forecaster.screening.cells import EXPECTED, STATUS, STATUSES, Cells
from forecaster.screening.sightings import Sightings
from forecaster.screening.verdicts import Doubt, Fault

_Value = TypeVar("_Value")


def faults_of(
    cells: Cells, rows: Ints, is_old_copy: Bools, vouched: Mapping[int, Ints], now: float
) -> dict[Fault, Bools]:
    """Which of the rows' reported counts have each fault. A count that has several is held for the first."""
    before, after = cells.votes[rows], cells.reported[rows]
    since_rehearsals = now - cells.rehearsal_ends[rows]
    polls_closed = since_rehearsals >= limits.REHEARSAL_LEAD.total_seconds()
    most, usual = cells.known_size[rows].T
    unknown = np.isnan(most) & np.isnan(usual)
    # A feed may work its expected vote out from the very count in doubt, so the inputs outrank that figure.
    standing = np.fmax(cells.opening_expected[rows], cells.progress[rows, EXPECTED])
    expected = np.where(unknown, cells.highest_expected[rows], standing)
    for at, votes in among(rows, vouched):
        expected[at] = np.fmax(expected[at], votes.sum())
    extra_digit = verdicts.gained_a_digit(before, after)
    if extra_digit.any():
        appended = verdicts.only_appends_a_digit(before, after) & ~verdicts.restores_a_digit(before, after, standing)
        extra_digit &= appended | (unknown & np.isnan(expected))
    uncertified = cells.reported_progress[rows, STATUS] != STATUSES.index("certified")
    return {
        Fault.REHEARSAL: cells.rehearsal[rows] | (since_rehearsals < 0),
        Fault.UNREADABLE: cells.unreadable[rows].any(axis=1),
        Fault.OLD_COPY: is_old_copy & (polls_closed | after.any(axis=1)),
        Fault.IMPOSSIBLE: verdicts.is_impossible(after, most, usual, expected) & uncertified,
        Fault.EXTRA_DIGIT: extra_digit & uncertified,
    }


def old_copies(cells: Cells, rows: Ints, stamp: Floats, seen: Sightings, doubts: Mapping[int, Doubt]) -> Bools:
    """Counts stamped before the one that stands, or that fall, with no newer stamp, to zero or to an earlier count."""
    after, standing_stamp = cells.reported[rows], cells.stamp[rows]
    old = stamp < standing_stamp
    for at in ((after < cells.votes[rows]).any(axis=1) & ~(stamp > standing_stamp) & ~old).nonzero()[0].tolist():
        row = int(rows[at])
        # Going back from a doubted count to the one before it is a repair.
        is_repair = row in doubts and doubts[row].fault is Fault.REVERSAL
        old[at] = not after[at].any() or (not is_repair and seen.has_stood(cells, row))
    return old


def answered(cells: Cells, rows: Ints, progress: Floats, stamp: Floats, doubts: Mapping[int, Doubt]) -> list[int]:
    """The places in `rows` of held counts for which the feed now vouches, by its stamp, expected vote or status."""
    if not (held := among(rows, doubts)):
        return []
    is_newer = stamp > cells.stamp[rows]
    is_further = progress[:, EXPECTED] > cells.highest_expected[rows]
    is_further |= progress[:, STATUS] > cells.reported_progress[rows, STATUS]
    answers = {Fault.OLD_COPY: is_newer, Fault.IMPOSSIBLE: is_further, Fault.EXTRA_DIGIT: is_further}
    return [at for at, doubt in held if doubt.fault in answers and answers[doubt.fault][at]]


def among(rows: Ints, by_row: Mapping[int, _Value]) -> list[tuple[int, _Value]]:
    """Each value that one of the rows has, with the row's place among them."""
    return [(at, by_row[row]) for at, row in enumerate(rows.tolist()) if row in by_row] if by_row else []
