"""Finds figures that have gained a digit, and leaves them and rejected ones out of their cells and the totals above."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.report import CERTIFIED
from forecaster.screening import limits
from forecaster.screening.cells import EXPECTED, STATUS, Cells
from forecaster.screening.rules import TOO_LARGE, Doubt, Fault, among, widened

_LEAST_KEPT = 0.99
_CAUGHT_UP = 4  # the others have grown this many times, so a large figure was only the first of them to be entered


class UsualShares(NamedTuple):
    """How a unit's votes might be shared."""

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


def extra_digits(before: Ints, after: Ints, most: float, guess: float, usual: Callable[[], UsualShares]) -> list[int]:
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


@dataclass(frozen=True, slots=True)
class LargeFigures:
    """Leaves out large and rejected figures. It adds to the ledger's `doubts`, and drops outdated rejections."""

    cells: Cells
    doubts: dict[int, Doubt]
    vouched: Mapping[int, Ints]
    rejected: dict[int, dict[int, int]]
    usual: Callable[[int], UsualShares]

    def left_out(self, rows: Ints, before: Ints, earlier: Mapping[int, Doubt]) -> tuple[Ints, Ints, Bools]:
        """The rows and any totals that they bear on, the counts that stand in them, and which are the feed's own."""
        cells, after = self.cells, self.cells.reported[rows]
        most, guess = _sizes(cells, rows, self.vouched)
        is_suspect = may_have_gained(before, after, most, guess) | _is_impossible(after, most)
        was_held = {row for row, doubt in earlier.items() if doubt.fault in TOO_LARGE} | self.rejected.keys()
        still_held = [row for row, doubt in self.doubts.items() if doubt.fault in TOO_LARGE]
        if not (is_suspect.any() or was_held or still_held):
            return rows, after, np.ones(len(rows), bool)

        position = {row: at for at, row in enumerate(rows.tolist())}
        suspects = {*rows[is_suspect].tolist(), *(was_held & position.keys())}
        totals = {total for row in suspects for total in cells.totals_of(row)} - self.doubts.keys()
        excess: dict[int, Ints] = {}  # by total: what its parts leave out
        for row in still_held:
            self._take_off_totals(row, cells.reported[row] - cells.votes[row], excess)
        added = np.array(sorted(totals - position.keys()), np.int64)
        position |= {row: at for at, row in enumerate(added.tolist(), len(rows))}
        rows, before = np.concatenate([rows, added]), np.concatenate([before, cells.votes[added]])
        after, is_own = cells.reported[rows], np.arange(len(rows)) < len(rows) - len(added)
        most, guess = _sizes(cells, rows, self.vouched)
        for row in sorted(suspects | totals | (excess.keys() & position.keys()), key=cells.parts_first):
            at, usual, now = position[row], cache(partial(self.usual, row)), float(cells.now(row))
            net = np.where(after[at] >= excess.get(row, 0), after[at] - excess.get(row, 0), after[at])
            size, is_certified = (most[at], guess[at]), cells.reported_progress[row, STATUS] == CERTIFIED
            after[at], doubt = _figures_that_stand(
                before[at], net, size, usual, earlier.get(row), self._still_rejected(row), is_certified, now
            )
            is_own[at] &= row not in excess
            if doubt:
                self.doubts[row] = doubt
                self._take_off_totals(row, net - after[at], excess)
        return rows, after, is_own

    def _take_off_totals(self, row: int, votes: Ints, excess: dict[int, Ints]) -> None:
        for total in self.cells.totals_of(row):
            excess[total] = excess.get(total, 0) + np.maximum(votes, 0)

    def _still_rejected(self, row: int) -> list[int]:
        reported = self.cells.reported[row]
        if rejected := {at: votes for at, votes in self.rejected.pop(row, {}).items() if votes == reported[at]}:
            self.rejected[row] = rejected
        return sorted(rejected)


def _sizes(cells: Cells, rows: Ints, vouched: Mapping[int, Ints]) -> tuple[Floats, Floats]:
    """The votes that each one's electorate could cast, and the largest guess at its final count. Either may be NaN."""
    most, usual = cells.known_size[rows].T
    # A feed may work its expected vote out from the very count in doubt, so only its earlier figures are used.
    guess = np.fmax(usual, np.fmax(cells.opening_expected[rows], cells.progress[rows, EXPECTED]))
    guess = np.where(guess > 0, guess, cells.reported_progress[rows, EXPECTED])
    most = np.maximum(most, np.nan_to_num(usual))
    for at, votes in among(rows, vouched):
        most[at], guess[at] = np.maximum(most[at], 2 * votes.sum()), np.fmax(guess[at], votes.sum())
    return most, np.where(guess > 0, guess, np.nan)


def _is_impossible(after: Ints, most: Floats) -> Bools:
    return np.asarray(after.sum(axis=-1) > limits.ELECTORATE_MULTIPLE * most + limits.SLACK_VOTES)


def _figures_that_stand(
    standing: Ints,
    after: Ints,
    size: tuple[float, float],
    usual: Callable[[], UsualShares],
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
    if _is_impossible(kept, np.array(size[0])) and not is_certified:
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
    before: Ints, after: Ints, size: tuple[float, float], usual: Callable[[], UsualShares], earlier: Doubt | None
) -> list[int]:
    """The columns with an extra digit. A figure that was too large stays so, even if it grows, until it is mended."""
    found = set(extra_digits(before, after, *size, usual))
    if earlier:
        doubted = widened(earlier.doubted, len(after))
        for column in earlier.columns:
            was_slip = earlier.fault is Fault.EXTRA_DIGIT or doubted[column] >= limits.LEAP * before[column] > 0
            rest, rest_then = after.sum() - after[column], doubted.sum() - doubted[column]
            has_caught_up = rest >= max(_CAUGHT_UP * rest_then, after[column] / 2)
            if was_slip and 2 * after[column] > doubted[column] and not has_caught_up:
                found.add(column)
    return sorted(found)
