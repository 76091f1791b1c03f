"""How far the counts in doubt could move a race's totals, were the truth otherwise than screening has it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.election.totals import further
from forecaster.screening.cells import EXPECTED, Cells
from forecaster.screening.verdicts import Doubt, Fault, widened


class Stakes(NamedTuple):
    """Each is (doubts, columns): the votes that each candidate would gain."""

    shifts: Floats  # a doubt may have two rows, for the least and the most that it could be
    withdrawals: Floats  # of old copies, which would only put votes back among the uncounted


def stakes_of(cells: Cells, doubts: Mapping[int, Doubt], largest_cell: float) -> Stakes:
    width = cells.votes.shape[1]
    shifts, withdrawals = [], []
    for row, doubt in doubts.items():
        if doubt.fault.misleads or doubt.fault is Fault.REJECTED or cells.rehearsal[row]:
            continue
        standing, columns = cells.totals(np.array([row]))[0], list(doubt.columns)
        reported = further(cells.reported[[row]], cells.parts[[row]])[0] * 1.0
        if doubt.fault is Fault.OLD_COPY:
            withdrawals.append(cells.reported[row] - cells.votes[row])
            continue
        shifts.append(reported - standing)
        otherwise, before = reported.copy(), widened(doubt.before, width)
        if doubt.fault is Fault.UNREADABLE:
            size = np.fmax.reduce([*cells.known_size[row], cells.reported_progress[row, EXPECTED], reported.sum()])
            otherwise[columns] += size or largest_cell
        elif doubt.fault in (Fault.LOST_DIGIT, Fault.FALL, Fault.ONE_SIDED):
            growth = np.delete(reported, columns).sum() / max(np.delete(before, columns).sum(), 1)
            otherwise[columns] = before[columns] * max(growth, 1)
        elif doubt.fault is Fault.EXTRA_DIGIT:
            otherwise[columns] /= 10
        else:
            continue
        shifts.append(otherwise - standing)
    return Stakes(np.reshape(shifts, (-1, width)), np.reshape(withdrawals, (-1, width)))
