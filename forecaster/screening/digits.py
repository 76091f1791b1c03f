"""Finds a figure that has gained a digit, from its own shape. A guess at its place's size is never enough."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.screening import limits

_LEAST_KEPT = 0.99


class Usual(NamedTuple):
    """How a place's votes might be shared."""

    shares: Floats  # by column; NaN where unknown
    digit_odds: float  # a figure with this many times its usual odds may have gained a digit
    pooled: Bools  # by column: it is no candidate's


def may_have_gained(before: Ints, after: Ints, most: Floats, guess: Floats) -> Bools:
    """A quick test of (cells, candidates) arrays, which every cell with an extra digit passes and few others do."""
    total = after.sum(axis=1, keepdims=True)
    leapt = (after >= limits.LEAP * before) & (after - before >= limits.DIGIT_GAIN)
    if not leapt.any():
        return np.zeros(len(after), bool)
    others_before = before.sum(axis=1, keepdims=True) - before
    outgrew = (before >= limits.DIGIT_VOTES) & (after * 1.0 * others_before > limits.LEAP * before * (total - after))
    too_large = (after > limits.DIGIT_SIZE * guess[:, None]) & (total - after <= guess[:, None])
    return np.asarray((leapt & (outgrew | too_large | (total > most[:, None]))).any(axis=1))


def extra_digits(before: Ints, after: Ints, most: float, guess: float, usual: Callable[[], Usual]) -> list[int]:
    """The columns of one cell. `most` is what its electorate could cast; that and `guess` may be NaN."""
    total, found = int(after.sum()), []
    for column in np.flatnonzero((after >= limits.LEAP * before) & (after - before >= limits.DIGIT_GAIN)).tolist():
        old, new = int(before[column]), int(after[column])
        rest_before, rest = int(before.sum()) - old, total - new
        shares, digit_odds, pooled = usual()
        odds = new / max(rest, 1) * (1 - shares[column]) / max(shares[column], 1e-3)  # over its usual odds, or NaN
        # With no rivals' votes to compare, a large figure is only a landslide or a half-filled row.
        has_rivals = np.delete(after * ~pooled, column).any()
        is_odd = has_rivals and odds >= digit_odds
        # Where a rival's figure fell too, the whole count was entered anew.
        goes_on = rest >= _LEAST_KEPT * rest_before > 0 and (has_rivals or (new // 10, rest) == (old, rest_before))
        exceeds_electorate = (total if is_odd else new) > most + limits.SLACK_VOTES
        if exceeds_electorate and rest + new / 10 <= most and new > 2 * rest:
            found.append(column)
        elif (
            is_odd
            and new > limits.DIGIT_SIZE * guess + limits.SLACK_VOTES
            and rest + new / 10 <= limits.DIGIT_SIZE * guess
        ):
            if rest <= guess and odds < 10 * digit_odds:
                found.append(column)
        elif old >= limits.DIGIT_VOTES and new >= 10 * old and goes_on and not odds < limits.DIGIT_ODDS_LEAST:
            pace = (new / old - 1) / max(rest / rest_before - 1, 1e-9)
            is_lopsided = new - old >= limits.LEAP * (rest - rest_before)
            least = limits.DIGIT_PACE if is_lopsided and not total <= guess else limits.DIGIT_PACE_FITTING
            # The longer figure is the nearer to its rival's, and fits: the shorter one was the slip.
            restores = np.isnan(odds) and total <= guess and old * new < int(np.delete(after, column).max()) ** 2
            if pace >= least and not restores:
                found.append(column)
    return found
