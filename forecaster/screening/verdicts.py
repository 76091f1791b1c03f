"""The kinds of doubt, and what kind of change a cell's new count is. Each function takes (cells, candidates) arrays."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from forecaster.election.arrays import Bools, Ints
from forecaster.screening import limits


class Fault(Enum):
    REHEARSAL = "These votes are marked as a test, or came hours before any polls closed."
    UNREADABLE = "A candidate's votes cannot be read, so this place keeps its last good count."
    OLD_COPY = "The feed went back to an earlier count, which is usually an old copy from a cache."
    IMPOSSIBLE = "The feed gave far more votes than this place has voters."
    EXTRA_DIGIT = "One figure is about ten times what the others suggest, as when a digit is added."
    LOST_DIGIT = "One figure lost most of its votes while the others grew, as when a digit is dropped."
    REJECTED = "An editor rejected this count."
    REVERSAL = "A correction reversed the lead."
    SWAP = "The two leading candidates' votes look swapped, given how this place usually votes."
    OUTSIZED = "One figure is so large for this place that it may have an extra digit."
    HALF_FILLED = "A candidate who should have votes here has none, as in a row that is half filled in."
    EARLY = "These votes came hours before any polls closed and have not changed since, so they may be a test."
    NAMESAKE = "This place's name is nearly another's, so one place may be counted twice."
    FALL = "A figure fell."
    ONE_SIDED = "One figure grew while a rival's stood still, as in a row that is half filled in."

    @property
    def held(self) -> bool:
        return self in _HELD

    @property
    def misleads(self) -> bool:
        """It is counted, but the model must not learn from it."""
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
    """A candidate who joined since had no votes."""
    return np.array((*votes, *[0] * (width - len(votes))), np.int64)


def is_correction(before: Ints, after: Ints) -> Bools:
    return np.asarray((before - after).max(axis=1) > limits.ROUNDING * before.sum(axis=1))


def reverses_lead(before: Ints, after: Ints) -> Bools:
    """The leader lost votes, and the lead with them."""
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


def is_repair(before: Ints, after: Ints) -> Bools:
    """Only the largest figure changed, to about a tenth; or all were halved, as they had been entered twice."""
    top = before.argmax(axis=1)[:, None] == np.arange(before.shape[1])
    shortened = (after > 0) & (limits.LEAP * after <= before)
    lost_its_digit = np.where(top, shortened, after == before).all(axis=1) & (after * ~top).any(axis=1)
    return np.asarray(lost_its_digit | (before == 2 * after).all(axis=1))
