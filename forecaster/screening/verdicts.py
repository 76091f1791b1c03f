"""What kind of change a cell's new count is. Each function takes (cells, candidates) arrays."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.screening import limits


class Fault(Enum):
    REHEARSAL = "These votes are marked as a test, or came hours before any polls closed."
    UNREADABLE = "A candidate's votes cannot be read, so this place keeps its last good count."
    OLD_COPY = "The feed went back to an earlier count, which is usually an old copy from a cache."
    IMPOSSIBLE = "The feed gave far more votes than this place can have."
    EXTRA_DIGIT = "One figure grew tenfold while the others hardly moved, as when a digit is added."
    REJECTED = "An editor rejected this count."
    REVERSAL = "A correction reversed the lead."
    SWAP = "The two leading candidates' votes look swapped, given how this place usually votes."

    @property
    def held(self) -> bool:
        return self not in (Fault.REVERSAL, Fault.SWAP)


@dataclass(frozen=True, slots=True)
class Doubt:
    fault: Fault
    since: float
    until: float = np.inf


def is_impossible(after: Ints, most: Floats, usual: Floats, expected: Floats) -> Bools:
    """`most` is the votes that the electorate could cast, and `usual` the baseline's. Any of the three may be NaN."""
    total, top = after.sum(axis=1), after.max(axis=1)
    by_feed = limits.EXPECTED_MULTIPLE * expected
    too_many = total > np.fmax(limits.ELECTORATE_MULTIPLE * np.fmax(most, usual), by_feed) + limits.SLACK_VOTES
    # A baseline may have had any turnout, so against it alone one figure must also dwarf the others.
    dwarfs = top > limits.BASELINE_MULTIPLE * np.maximum(usual, total - top) + limits.SLACK_VOTES
    return np.asarray(np.where(np.isnan(most) & (usual > 0), dwarfs & ~(total <= by_feed), too_many))


def gained_a_digit(before: Ints, after: Ints) -> Bools:
    tenfold = (before >= limits.DIGIT_VOTES) & (after >= 10 * before)
    others_before, others_after = (before * ~tenfold).sum(axis=1), (after * ~tenfold).sum(axis=1)
    return np.asarray(tenfold.any(axis=1) & (others_before > 0) & (others_after < limits.DIGIT_OTHERS * others_before))


def only_appends_a_digit(before: Ints, after: Ints) -> Bools:
    """No true batch does this, however large the place."""
    changed = after != before
    appended = (changed & (after // 10 == before)).any(axis=1)
    return np.asarray(gained_a_digit(before, after) & (changed.sum(axis=1) == 1) & appended)


def restores_a_digit(before: Ints, after: Ints, expected: Floats) -> Bools:
    """The longer figure is the nearer to its rival's, and fits the expected vote: the shorter one was the slip."""
    changed = after != before
    nearer = (before * changed).sum(axis=1) * (after * changed).sum(axis=1) < (after * ~changed).max(axis=1) ** 2
    return np.asarray(nearer & (after.sum(axis=1) <= expected))


def is_correction(before: Ints, after: Ints) -> Bools:
    return np.asarray((before - after).max(axis=1) > limits.ROUNDING * before.sum(axis=1))


def reverses_lead(before: Ints, after: Ints) -> Bools:
    """The leader lost votes, and the lead with them."""
    cells, leader = np.arange(len(before)), before.argmax(axis=1)
    lost = before[cells, leader] - after[cells, leader]
    return np.asarray((lost > limits.REVERSAL_SIZE * before.sum(axis=1)) & (after.max(axis=1) > after[cells, leader]))
