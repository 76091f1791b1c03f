"""A file of one race's lead and votes remaining, as its count went on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.inputs.files import read_file
from forecaster.inputs.tables.reader import read_table
from forecaster.methods.checks import require

MOST_VOTES = 1e10
_COLUMNS = {
    "time": ("timestamp", "date"),
    "lead": ("margin", "lead votes", "vote lead"),
    "votes_remaining": ("remaining", "remaining votes", "votes left", "uncounted", "outstanding"),
    "counted": ("votes counted", "counted votes", "total", "total votes", "votes"),
}


@dataclass(frozen=True, slots=True, eq=False)
class Snapshots:
    """Oldest first, in votes."""

    lead: Floats  # one candidate's over the other; negative while behind
    remaining: Floats
    counted: Floats | None = None
    times: Floats | None = None  # seconds since 1970

    def __len__(self) -> int:
        return len(self.lead)

    def last(self, count: int) -> Self:
        require(count >= 1, f"--last is {count}, but must be 1 or more.")
        counted, times = (None if column is None else column[-count:] for column in (self.counted, self.times))
        return type(self)(self.lead[-count:], self.remaining[-count:], counted, times)


def read_snapshots(path: Path) -> Snapshots:
    """A table with `lead` and `votes_remaining`, and optionally `time` and `counted`. It may run either way."""
    table = read_table(read_file(path), str(path), _COLUMNS, ("lead", "votes_remaining"))
    require(len(table), f"{path} has no snapshots below its header.")
    lead = table.whole_numbers("lead", -MOST_VOTES, MOST_VOTES, required=True)
    remaining = table.numbers("votes_remaining", 0, MOST_VOTES, counts=True, required=True)
    counted = times = None
    if "counted" in table:
        counted = table.whole_numbers("counted", 0, MOST_VOTES, required=True)
        table.refuse(np.abs(lead) > counted, "is more than all the votes counted", "lead")
    # Votes remaining are an estimate, and can rise as the count goes on.
    progress = -remaining if counted is None else counted
    order = np.arange(len(table))[:: -1 if progress[0] > progress[-1] else 1]
    if "time" in table:
        times = table.seconds("time")
        table.refuse(np.isnan(times), "is not a time; fill it in or remove the row", "time")
        order = order[np.argsort(times[order], kind="stable")]
    counted, times = (None if column is None else column[order] for column in (counted, times))
    return Snapshots(lead[order], remaining[order], counted, times)
