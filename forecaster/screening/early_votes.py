"""Tells votes that came before a race's polls closed and are real from those that may be a test."""

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.screening import limits, verdicts
from forecaster.screening.cells import Cells


def note_changes(cells: Cells, rows: Ints, before: Ints, now: float) -> Bools:
    """Keeps each race's times, given the feed's earlier word on these rows. Returns which replace a test's votes."""
    after, roots, closes = cells.reported[rows], cells.root[rows], cells.closes[rows]
    is_under_way = (cells.reported_at[roots] >= closes) & ~(cells.wiped_at[roots] > cells.reported_at[rows])
    wiped = (cells.reported_at[rows] < closes) & ~is_under_way
    if wiped.any():
        wiped &= verdicts.fallen(before, after).any(axis=1) | (before.any(axis=1) & ~after.any(axis=1))
        cells.wiped_at[roots[wiped]], cells.early_span[roots[wiped]] = now, np.nan
    # A test is wiped everywhere. If most other places go on from their early votes, these were only corrections.
    went_on = (cells.reported_at[rows] <= cells.wiped_at[roots]) & before.any(axis=1) & (after >= before).all(axis=1)
    if wiped.any() or went_on.any():
        np.add.at(cells.wipes, roots, wiped - went_on / 2)
        cleared = roots[cells.wipes[roots] <= 0]
        cells.wiped_at[cleared], cells.wipes[cleared] = np.nan, 0
    early = roots[(now < closes) & after.any(axis=1)]
    cells.early_span[early, 0], cells.early_span[early, 1] = np.fmin(cells.early_span[early, 0], now), now
    cells.reported_at[rows] = now
    cells.reported_at[roots[(after != before).any(axis=1) & after.any(axis=1)]] = now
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
