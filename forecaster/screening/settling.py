"""An editor's word on a count: accepting it, rejecting it or one figure of it, and taking either back."""

from dataclasses import replace

import numpy as np

from forecaster.screening.cells import REPORTING, STATUS
from forecaster.screening.known import Known
from forecaster.screening.ledger import Ledger
from forecaster.screening.verdicts import TOO_LARGE, Doubt, Fault, widened


def accept(ledger: Ledger, row: int, column: int | None, known: Known, now: float) -> None:
    """The feed's latest count is right, so that it may also grow from there. Other rejected figures stay out."""
    cells, echoes, before = ledger.cells, _echoes(ledger, row), ledger.cells.votes[row].copy()
    for each in (row, *echoes):
        others = {at: votes for at, votes in ledger.rejected.pop(each, {}).items() if column not in (None, at)}
        if doubt := ledger.doubts.pop(each, None):
            ledger.settled[each] = doubt
        votes = cells.reported[each].copy()
        votes[list(others)] = cells.votes[each, list(others)]
        ledger.overrule(each, votes, now)
        ledger.vouched[each] = votes
        if others or cells.unreadable[each].any():
            ledger.rejected[each] = others
            ledger.judge_again([each], known, now)
    for total in cells.totals_of(row):
        if total not in echoes and (cells.reported[total] != cells.votes[total]).any():
            # The total takes the accepted votes unjudged, or their leap would be held there in turn.
            with_part = cells.votes[total] + np.maximum(cells.votes[row] - before, 0)
            ledger.overrule(total, np.maximum(np.minimum(with_part, cells.reported[total]), cells.votes[total]), now)
            ledger.vouched[total] = cells.reported[total].copy()
            ledger.judge_again([total], known, now)


def reject(ledger: Ledger, row: int, column: int | None, known: Known, now: float) -> None:
    """The figure is wrong, or else whichever are in doubt or came last: each one's last stands until it changes."""
    for each in (row, *_echoes(ledger, row)):
        _reject(ledger, each, column, now)
        ledger.judge_again([each], known, now, has_waited=True)


def take_back_acceptance(ledger: Ledger, row: int, known: Known, now: float) -> None:
    for each in (row, *ledger.cells.totals_of(row)):
        ledger.vouched.pop(each, None)
        if (doubt := ledger.settled.pop(each, None)) and each not in ledger.doubts:
            ledger.doubts[each] = doubt = replace(doubt, until=doubt.until + now - doubt.since)
            if doubt.fault.held:
                ledger.overrule(each, widened(doubt.before, ledger.cells.votes.shape[1]), now)
                ledger.cells.progress[each, [REPORTING, STATUS]] = np.nan
                if doubt.fault is Fault.REJECTED:
                    ledger.rejected[each] = {column: doubt.doubted[column] for column in doubt.columns}
                ledger.judge_again([each], known, now)


def take_back_rejection(ledger: Ledger, row: int, column: int | None, known: Known, now: float) -> None:
    for each in (row, *_echoes(ledger, row)):
        if rejected := ledger.rejected.get(each):
            ledger.rejected[each] = {at: votes for at, votes in rejected.items() if column not in (None, at)}
            ledger.doubts.pop(each, None)
            ledger.judge_again([each], known, now)


def _reject(ledger: Ledger, row: int, column: int | None, now: float) -> None:
    cells = ledger.cells
    reported, votes = cells.reported[row], cells.votes[row].copy()
    accepted = ledger.vouched.pop(row, None)
    settled = ledger.settled.pop(row, None) if accepted is not None else None
    doubt = ledger.doubts.get(row) or settled
    if column is not None:
        columns = [column]
    elif doubt and doubt.columns and (doubt.fault in TOO_LARGE or doubt.fault is Fault.LOST_DIGIT):
        columns = list(doubt.columns)
    else:
        columns = np.flatnonzero(reported != (votes if (reported != votes).any() else cells.replaced[row])).tolist()
    earlier = widened(doubt.before, len(votes)) if doubt and doubt.fault.held else cells.previous[row]
    counted = [at for at in columns if reported[at] == votes[at]]
    votes[counted] = earlier[counted]
    if counted and not (earlier if doubt and doubt.fault.held else cells.replaced[row]).any():
        votes[:] = 0  # a first report leaves nothing to fall back on
    before = np.where(votes == cells.votes[row], cells.replaced[row], votes) if counted and not doubt else votes
    ledger.overrule(row, votes, now)
    if counted:
        cells.progress[row, [REPORTING, STATUS]] = np.nan  # they came with the rejected votes
    ledger.rejected.setdefault(row, {}).update({at: int(reported[at]) for at in columns})
    if not (doubt and doubt.fault is Fault.EXTRA_DIGIT and row in ledger.doubts):
        doubt = Doubt(Fault.REJECTED, now, np.inf, tuple(before.tolist()), tuple(reported.tolist()), tuple(columns))
        ledger.doubts[row] = doubt


def _echoes(ledger: Ledger, row: int) -> list[int]:
    """The row's totals that are in doubt for the same fault, and for no other part's."""
    if not (doubt := ledger.doubts.get(row)):
        return []
    cells, doubts = ledger.cells, ledger.doubts
    totals = [total for total in cells.totals_of(row) if total in doubts and doubts[total].fault is doubt.fault]
    if not totals:
        return []
    others = (other for other, each in doubts.items() if each.fault is doubt.fault and other not in (row, *totals))
    shared = {total for other in others for total in cells.totals_of(other)}
    return [total for total in totals if total not in shared]
