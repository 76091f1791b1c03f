"""Leaves out figures that are too large or that an editor has rejected, from their cells and from the totals above."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.report import CERTIFIED
from forecaster.screening import digits, limits
from forecaster.screening.cells import EXPECTED, STATUS, Cells
from forecaster.screening.judging import among
from forecaster.screening.verdicts import TOO_LARGE, Doubt, Fault, widened

_CAUGHT_UP = 4  # the others have grown this many times, so a large figure was only the first of them to be entered


@dataclass(frozen=True, slots=True)
class Slips:
    """It works on the ledger's own tables: it adds to `doubts`, and drops rejections that the feed has outdated."""

    cells: Cells
    doubts: dict[int, Doubt]
    vouched: Mapping[int, Ints]
    rejected: dict[int, dict[int, int]]
    usual: Callable[[int], digits.Usual]

    def left_out(self, rows: Ints, before: Ints, earlier: Mapping[int, Doubt], now: float) -> tuple[Ints, Ints, Bools]:
        """The rows and any totals that they bear on, the counts that stand in them, and which are the feed's own."""
        cells, after = self.cells, self.cells.reported[rows]
        most, guess = _sizes(cells, rows, self.vouched)
        is_suspect = digits.may_have_gained(before, after, most, guess) | _is_impossible(after, most)
        was_held = {row for row, doubt in earlier.items() if doubt.fault in TOO_LARGE} | self.rejected.keys()
        still_held = [row for row, doubt in self.doubts.items() if doubt.fault in TOO_LARGE]
        if not (is_suspect.any() or was_held or still_held):
            return rows, after, np.ones(len(rows), bool)

        place = {row: at for at, row in enumerate(rows.tolist())}
        suspects = {*rows[is_suspect].tolist(), *(was_held & place.keys())}
        totals = {total for row in suspects for total in cells.totals_of(row)} - self.doubts.keys()
        excess: dict[int, Ints] = {}  # by total: what its parts leave out
        for row in still_held:
            self._take_off_totals(row, cells.reported[row] - cells.votes[row], excess)
        added = np.array(sorted(totals - place.keys()), np.int64)
        place |= {row: at for at, row in enumerate(added.tolist(), len(rows))}
        rows, before = np.concatenate([rows, added]), np.concatenate([before, cells.votes[added]])
        after, is_own = cells.reported[rows], np.arange(len(rows)) < len(rows) - len(added)
        most, guess = _sizes(cells, rows, self.vouched)
        for row in sorted(suspects | totals | (excess.keys() & place.keys()), key=cells.parts_first):
            at, usual = place[row], cache(partial(self.usual, row))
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
