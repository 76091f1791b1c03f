"""Why a cell's new count, or one figure of it, should be held back, given all that the ledger knows of the cell."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.screening import digits, limits, verdicts
from forecaster.screening.cells import CERTIFIED, EXPECTED, STATUS, Cells
from forecaster.screening.sightings import Sightings
from forecaster.screening.verdicts import TOO_LARGE, Doubt, Fault, widened

_Value = TypeVar("_Value")
_CAUGHT_UP = 4  # the others have grown this many times, so a large figure was only the first of them to be entered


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


def sizes(cells: Cells, rows: Ints, vouched: Mapping[int, Ints]) -> tuple[Floats, Floats]:
    """The votes that each one's electorate could cast, and the largest guess at its final count. Either may be NaN."""
    most, usual = cells.known_size[rows].T
    # A feed may work its expected vote out from the very count in doubt, so only its earlier figures are used.
    guess = np.fmax(usual, np.fmax(cells.opening_expected[rows], cells.progress[rows, EXPECTED]))
    guess = np.where(guess > 0, guess, cells.reported_progress[rows, EXPECTED])
    most = np.maximum(most, np.nan_to_num(usual))
    for at, votes in among(rows, vouched):
        most[at], guess[at] = np.maximum(most[at], 2 * votes.sum()), np.fmax(guess[at], votes.sum())
    return most, np.where(guess > 0, guess, np.nan)


def is_impossible(after: Ints, most: Floats) -> Bools:
    return np.asarray(after.sum(axis=-1) > limits.ELECTORATE_MULTIPLE * most + limits.SLACK_VOTES)


def figures_that_stand(
    standing: Ints,
    after: Ints,
    size: tuple[float, float],
    usual: Callable[[], digits.Usual],
    earlier: Doubt | None,
    rejected: list[int],
    is_certified: bool,
    now: float,
) -> tuple[Ints, Doubt | None]:
    """One cell's count without the figures that are too large or rejected, and the doubt about those."""
    earlier = earlier if earlier and earlier.fault in TOO_LARGE else None
    before = widened(earlier.before, len(after)) if earlier else standing
    offered = after.copy()
    offered[rejected] = standing[rejected]
    slips = [] if is_certified else _slips(before, offered, size, usual, earlier)
    kept = offered.copy()
    kept[slips] = standing[slips]
    columns: list[int] = []
    if is_impossible(kept, np.array(size[0])) and not is_certified:
        fault, kept = Fault.IMPOSSIBLE, standing
    elif slips or rejected:
        fault, columns = (Fault.EXTRA_DIGIT, slips) if slips else (Fault.REJECTED, rejected)
        # In a first report the figure has none to fall back on, and is not zero, so its whole place waits.
        kept = kept if before.any() else standing
    else:
        return after, None
    mixed = bool(abs(kept - before).sum() > limits.FALL_SIZE * before.sum())
    doubt = Doubt(fault, now, np.inf, tuple(before.tolist()), tuple(after.tolist()), tuple(columns), mixed)
    if earlier and (earlier.fault, earlier.columns) == (fault, doubt.columns):
        doubt = replace(earlier, mixed=mixed)
    return kept, doubt


def _slips(
    before: Ints, after: Ints, size: tuple[float, float], usual: Callable[[], digits.Usual], earlier: Doubt | None
) -> list[int]:
    """A figure that was too large stays so, even if it grows, until the feed mends it."""
    found = set(digits.extra_digits(before, after, *size, usual))
    if earlier:
        doubted = widened(earlier.doubted, len(after))
        for column in earlier.columns:
            was_slip = earlier.fault is Fault.EXTRA_DIGIT or doubted[column] >= limits.LEAP * before[column] > 0
            rest, rest_then = after.sum() - after[column], doubted.sum() - doubted[column]
            has_caught_up = rest >= max(_CAUGHT_UP * rest_then, after[column] / 2)
            if was_slip and 2 * after[column] > doubted[column] and not has_caught_up:
                found.add(column)
    return sorted(found)


def old_copies(cells: Cells, rows: Ints, stamp: Floats, seen: Sightings, doubts: Mapping[int, Doubt]) -> Bools:
    """Counts stamped before the one that stands, or that fall, with no newer stamp, to zero or to an earlier count."""
    before, after, standing_stamp = cells.votes[rows], cells.reported[rows], cells.stamp[rows]
    old = stamp < standing_stamp
    for at in ((after < before).any(axis=1) & ~(stamp > standing_stamp) & ~old).nonzero()[0].tolist():
        row = int(rows[at])
        # Going back from a doubted count to the one before it is a repair.
        is_repair = row in doubts and doubts[row].fault in (Fault.REVERSAL, Fault.FALL, Fault.ONE_SIDED)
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
