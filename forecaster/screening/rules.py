"""The kinds of doubt, and the rules by which a cell's whole new count is held back, flagged or taken for a test."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import TypeVar

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.report import CERTIFIED
from forecaster.phrases import phrase
from forecaster.screening import limits
from forecaster.screening.cells import STATUS, Cells, grouped

_MIXER = np.uint64(0x9E3779B97F4A7C15)  # any odd number with no pattern in its bits
_BYTES = 8  # in a fingerprint
_Value = TypeVar("_Value")


class Fault(Enum):
    REHEARSAL = phrase("These votes are marked as a test, or came hours before any polls closed.")
    UNREADABLE = phrase("A candidate's votes cannot be read, so this place keeps its last good count.")
    OLD_COPY = phrase("The feed went back to an earlier count, which is usually an old copy from a cache.")
    IMPOSSIBLE = phrase("The feed gave far more votes than this place has voters.")
    EXTRA_DIGIT = phrase("One figure is about ten times what the others suggest, as when a digit is added.")
    LOST_DIGIT = phrase("One figure lost most of its votes while the others grew, as when a digit is dropped.")
    REJECTED = phrase("An editor rejected this count.")
    REVERSAL = phrase("A correction reversed the lead.")
    SWAP = phrase("The two leading candidates' votes look swapped, given how this place usually votes.")
    OUTSIZED = phrase("One figure is so large for this place that it may have an extra digit.")
    HALF_FILLED = phrase("A candidate who should have votes here has none, as in a row that is half filled in.")
    EARLY = phrase("These votes came hours before any polls closed and have not changed since, so they may be a test.")
    NAMESAKE = phrase("This place's name is nearly another's, so one place may be counted twice.")
    FALL = phrase("A figure fell.")
    ONE_SIDED = phrase("One figure grew while a rival's stood still, as in a row that is half filled in.")

    @property
    def held(self) -> bool:
        return self in _HELD

    @property
    def misleads(self) -> bool:
        """Whether such a count is counted, though the model must not learn from it."""
        return self not in _HELD and self not in (Fault.FALL, Fault.ONE_SIDED)


TOO_LARGE = (Fault.IMPOSSIBLE, Fault.EXTRA_DIGIT, Fault.REJECTED)  # what these leave out, their totals leave out too
_HELD = {Fault.REHEARSAL, Fault.UNREADABLE, Fault.OLD_COPY, Fault.LOST_DIGIT, *TOO_LARGE}


@dataclass(frozen=True, slots=True)
class Doubt:
    fault: Fault
    since: float
    until: float = np.inf
    before: tuple[int, ...] = ()  # the last count that was in no doubt, by column
    doubted: tuple[int, ...] = ()  # the count that raised it
    columns: tuple[int, ...] = ()  # the figures in doubt; none means the whole count
    mixed: bool = False  # a held figure stands beside newer ones, so the cell's shares are wrong


def widened(votes: tuple[int, ...], width: int) -> Ints:
    """A count at the ledger's present width. A candidate who joined since had no votes."""
    return np.array((*votes, *[0] * (width - len(votes))), np.int64)


def is_correction(before: Ints, after: Ints) -> Bools:
    return np.asarray((before - after).max(axis=1) > limits.ROUNDING * before.sum(axis=1))


def reverses_lead(before: Ints, after: Ints) -> Bools:
    """Whether the leader lost votes, and the lead with them."""
    cells, leader = np.arange(len(before)), before.argmax(axis=1)
    lost = before[cells, leader] - after[cells, leader]
    return np.asarray((lost > limits.REVERSAL_SIZE * before.sum(axis=1)) & (after.max(axis=1) > after[cells, leader]))


def fallen(before: Ints, after: Ints) -> Bools:
    """The figures that fell by more than an everyday correction."""
    least = np.maximum(limits.FALL_SIZE * before.sum(axis=1, keepdims=True), limits.FALL_VOTES)
    return np.asarray(before - after > least)


def lost_a_digit(before: Ints, after: Ints, pooled: Bools) -> Bools:
    """The figures that collapsed beside their rivals', in a count that otherwise went on. A slip's repair does not."""
    is_major = (before > limits.MAJOR_SHARE * before.sum(axis=1, keepdims=True)) & ~pooled
    collapsed = fallen(before, after) & (2 * after < before) & is_major
    others_before, others_after = ((votes * ~collapsed).sum(axis=1, keepdims=True) for votes in (before, after))
    went_on = ((after >= before) | collapsed).all(axis=1, keepdims=True) & (others_after > others_before)
    is_moved = abs(after.sum(axis=1) - before.sum(axis=1)) <= limits.FALL_SIZE * before.sum(axis=1)
    is_moved |= (~is_major & (after - before >= (before * collapsed).max(axis=1, keepdims=True))).any(axis=1)
    is_further = before * 1.0 * after < others_before * 1.0 * others_after
    is_alone = collapsed.sum(axis=1) == 1
    return np.asarray(
        collapsed & (limits.LOST_DIGIT * after < others_after) & went_on & is_further & (is_alone & ~is_moved)[:, None]
    )


def left_behind(before: Ints, after: Ints) -> Bools:
    """The large figures that stood still while one that already had votes grew by much."""
    total, gain = before.sum(axis=1, keepdims=True), ((after - before) * (before > 0)).max(axis=1, keepdims=True)
    has_grown = gain >= np.maximum(limits.ONE_SIDED_GAIN * total, limits.DIGIT_GAIN)
    return np.asarray(has_grown & (after == before) & (before > limits.MAJOR_SHARE * total))


def mends_a_slip(before: Ints, after: Ints) -> Bools:
    """Whether only the largest figure changed, to about a tenth; or all were halved, as if once entered twice."""
    top = before.argmax(axis=1)[:, None] == np.arange(before.shape[1])
    shortened = (after > 0) & (limits.LEAP * after <= before)
    lost_its_digit = np.where(top, shortened, after == before).all(axis=1) & (after * ~top).any(axis=1)
    return np.asarray(lost_its_digit | (before == 2 * after).all(axis=1))


class RecentCounts:
    """Fingerprints of each race's latest counts, to know an old copy. Their number is bounded by its cells."""

    def __init__(self) -> None:
        self._prints: defaultdict[int, bytearray] = defaultdict(bytearray)  # by the race's root

    def add(self, cells: Cells, rows: Ints) -> None:
        """The counts that now stand in these rows."""
        prints = _fingerprints(cells.tag[rows], cells.votes[rows])
        by_print = prints.argsort()  # so that the order of the rows cannot decide which are dropped first
        order, starts, roots = grouped(cells.root[rows[by_print]])
        packed, edges = prints[by_print[order]].tobytes(), [*(starts * _BYTES).tolist(), None]
        room = _BYTES * (limits.COUNTS_RECALLED + limits.COUNTS_RECALLED_A_CELL * cells.tag[roots])
        for root, start, end, most in zip(roots.tolist(), edges, edges[1:], room.tolist(), strict=False):
            kept = self._prints[root]
            kept += packed[start:end]
            del kept[:-most]

    def has_stood(self, cells: Cells, row: int) -> bool:
        """Whether the feed's latest count in this row did."""
        return _fingerprints(cells.tag[[row]], cells.reported[[row]]).tobytes() in self._prints[cells.root[row]]

    def forget(self, root: int) -> None:
        self._prints.pop(root, None)


def _fingerprints(tags: Ints, votes: Ints) -> Ints:
    """A polynomial that wraps at 64 bits. Zeros add nothing, so a candidate who joins later changes no print."""
    powers = np.full(votes.shape[1] + 1, _MIXER).cumprod().view(np.int64)
    return np.asarray(tags * powers[0] + votes @ powers[1:])


_CORRECTIONS = (Fault.REVERSAL, Fault.FALL, Fault.ONE_SIDED)
WAITS = {
    Fault.OLD_COPY: limits.OLD_COPY_WAIT,
    Fault.LOST_DIGIT: limits.OLD_COPY_WAIT,
    Fault.REVERSAL: limits.REVERSAL_WAIT,
    Fault.FALL: limits.FALL_WAIT,
    Fault.ONE_SIDED: limits.FALL_WAIT,
}


def whole_faults(cells: Cells, rows: Ints, before: Ints, is_old_copy: Bools) -> dict[Fault, Bools]:
    """Which of the rows' reported counts have each fault. A count that has several is held for the first."""
    after, since_rehearsals = cells.reported[rows], cells.now(rows) - cells.rehearsal_ends[rows]
    polls_closed = since_rehearsals >= limits.REHEARSAL_LEAD.total_seconds()
    lost_digit = lost_a_digit(before, after, cells.pooled[rows]) if (after < before).any() else after < before
    return {
        Fault.REHEARSAL: cells.rehearsal[rows] | (since_rehearsals < 0),
        Fault.UNREADABLE: np.asarray(cells.unreadable[rows].any(axis=1)),
        Fault.OLD_COPY: is_old_copy & (polls_closed | after.any(axis=1)),
        Fault.LOST_DIGIT: np.asarray(lost_digit.any(axis=1)),
    }


def flags(cells: Cells, rows: Ints, before: Ints, is_reversed: Bools, earlier: Mapping[int, Doubt]) -> dict[int, Doubt]:
    """The doubts about counts that have just come to stand.

    Each is compared with the last that was in no doubt, so that a row which is filled in by stages clears.
    """
    after, found = cells.votes[rows], {}
    for at, doubt in among(rows, earlier):
        if doubt.fault in _CORRECTIONS:
            before[at] = widened(doubt.before, before.shape[1])
    has_fallen = np.asarray(fallen(before, after).any(axis=1) & after.any(axis=1))
    is_one_sided = left_behind(before, after).any(axis=1)
    for at in np.flatnonzero(is_reversed | has_fallen | is_one_sided).tolist():
        fault = Fault.REVERSAL if is_reversed[at] else Fault.FALL if has_fallen[at] else Fault.ONE_SIDED
        old = None if is_reversed[at] else earlier.get(int(rows[at]))
        if old and old.fault in _CORRECTIONS:
            found[int(rows[at])] = old
        elif not (old and old.fault.held):  # else it mends a held count
            found[int(rows[at])] = doubt_of(cells, fault, int(rows[at]), before[at], after[at])
    return found


def doubt_of(cells: Cells, fault: Fault, row: int, before: Ints, after: Ints) -> Doubt:
    now = float(cells.now(row))
    until = now + WAITS[fault].total_seconds() if fault in WAITS else np.inf
    figures = np.zeros(0, bool)
    match fault:
        case Fault.REHEARSAL if not cells.rehearsal[row]:
            until = cells.closes[row]
        case Fault.UNREADABLE:
            figures = cells.unreadable[row]
        case Fault.LOST_DIGIT:
            figures = lost_a_digit(before[None], after[None], cells.pooled[[row]])
        case Fault.FALL:
            figures = fallen(before[None], after[None])
        case Fault.ONE_SIDED:
            figures = left_behind(before[None], after[None])
    columns = tuple(np.flatnonzero(figures).tolist())
    return Doubt(fault, now, until, tuple(before.tolist()), tuple(after.tolist()), columns)


def old_copies(cells: Cells, rows: Ints, stamp: Floats, seen: RecentCounts, doubts: Mapping[int, Doubt]) -> Bools:
    """Counts stamped before the one that stands, or that fall, with no newer stamp, to zero or to an earlier count."""
    before, after, standing_stamp = cells.votes[rows], cells.reported[rows], cells.stamp[rows]
    old = stamp < standing_stamp
    for at in ((after < before).any(axis=1) & ~(stamp > standing_stamp) & ~old).nonzero()[0].tolist():
        row = int(rows[at])
        # Going back from a doubted count to the one before it is a repair.
        is_repair = row in doubts and doubts[row].fault in _CORRECTIONS
        old[at] = not after[at].any() or (
            not is_repair and seen.has_stood(cells, row) and not mends_a_slip(before[[at]], after[[at]])[0]
        )
    return old


def answered(cells: Cells, rows: Ints, progress: Floats, stamp: Floats, doubts: Mapping[int, Doubt]) -> list[int]:
    """The indices in `rows` of held counts for which the feed now vouches, by its stamp or by certifying them."""
    if not (held := among(rows, doubts)):
        return []
    is_certified = (progress[:, STATUS] == CERTIFIED) & (cells.reported_progress[rows, STATUS] != CERTIFIED)
    answers = dict.fromkeys(TOO_LARGE, is_certified) | {Fault.OLD_COPY: stamp > cells.stamp[rows]}
    return [at for at, doubt in held if doubt.fault in answers and answers[doubt.fault][at]]


def among(rows: Ints, by_row: Mapping[int, _Value]) -> list[tuple[int, _Value]]:
    """Each value that one of the rows has, with the row's index among them."""
    return [(at, by_row[row]) for at, row in enumerate(rows.tolist()) if row in by_row] if by_row else []


def note_changes(cells: Cells, rows: Ints, before: Ints) -> Bools:
    """Keeps each race's times, given the feed's earlier word on these rows. Returns which replace a test's votes."""
    after, roots, closes, now = cells.reported[rows], cells.root[rows], cells.closes[rows], cells.now(rows)
    is_under_way = (cells.reported_at[roots] >= closes) & ~(cells.wiped_at[roots] > cells.reported_at[rows])
    wiped = (cells.reported_at[rows] < closes) & ~is_under_way
    if wiped.any():
        wiped &= fallen(before, after).any(axis=1) | (before.any(axis=1) & ~after.any(axis=1))
        cells.wiped_at[roots[wiped]], cells.early_span[roots[wiped]] = now[wiped], np.nan
    # A test is wiped everywhere. If most other places go on from their early votes, these were only corrections.
    went_on = (cells.reported_at[rows] <= cells.wiped_at[roots]) & before.any(axis=1) & (after >= before).all(axis=1)
    if wiped.any() or went_on.any():
        np.add.at(cells.wipes, roots, wiped - went_on / 2)
        cleared = roots[cells.wipes[roots] <= 0]
        cells.wiped_at[cleared], cells.wipes[cleared] = np.nan, 0
    has_votes = after.any(axis=1)
    if (is_early := (now < closes) & has_votes).any():
        early, then = roots[is_early], now[is_early]
        cells.early_span[early, 0], cells.early_span[early, 1] = np.fmin(cells.early_span[early, 0], then), then
    moved = (after != before).any(axis=1) & has_votes
    cells.reported_at[rows], cells.reported_at[roots[moved]] = now, now[moved]
    return np.asarray(wiped)


def counted_from(cells: Cells, row: int) -> float:
    """When votes that are held for coming too early are counted after all, as the closing time may be what is wrong."""
    root = cells.root[row]
    if cells.rehearsal[row] or cells.wiped_at[root] > cells.reported_at[row]:
        return np.inf
    return float(cells.closes[row] + (0 if _built_up(cells, root) else limits.REHEARSAL_WAIT.total_seconds()))


def may_be_a_test(cells: Cells, root: int, rows: Ints, counted: Floats) -> bool:
    """Whether a race's count, which is `counted` in these rows, stands on votes that have not moved since the close."""
    unmoved = cells.reported_at[rows] < cells.closes[root]
    if not cells.reported_at[root] >= cells.closes[root]:
        return bool(counted.any())
    if counted[unmoved & (cells.reported_at[rows] < cells.wiped_at[root])].any():
        return True
    ran_on = _built_up(cells, root) and cells.closes[root] - cells.early_span[root, 1] < limits.LULL.total_seconds()
    return not ran_on and bool(2 * counted[unmoved].sum() > counted.sum())


def _built_up(cells: Cells, root: int) -> bool:
    first, last = cells.early_span[root]
    return bool(last - first >= limits.BUILD_UP.total_seconds())
