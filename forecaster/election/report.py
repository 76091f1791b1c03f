"""Counts as a feed reported them."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from forecaster.election.arrays import Bools, Floats, Ints, Texts

STATUSES = ("", "complete", "certified")  # in rising order; arrays hold a status as its index here
CERTIFIED = STATUSES.index("certified")
UNREADABLE = "unreadable"  # the status of a row whose votes could not be read; they are given as zero

# Each column's type, and its value where a feed does not give it.
_COLUMNS: dict[str, tuple[Any, object]] = {
    **dict.fromkeys(("race", "unit", "mode", "candidate", "party", "status"), (object, "")),
    **dict.fromkeys(("expected_votes", "precincts_reporting", "precincts_total", "stamp"), (np.float64, np.nan)),
    "votes": (np.int64, 0),
    "test": (np.bool_, False),
}


@dataclass(frozen=True, slots=True, eq=False)
class Counts:
    """Running totals as columns, at most one row a race, unit, mode and candidate. A row not listed has not changed."""

    race: Texts
    unit: Texts  # empty: the whole race
    mode: Texts  # empty: all modes
    candidate: Texts
    party: Texts
    votes: Ints
    expected_votes: Floats  # this and the precincts describe the row's unit and mode; NaN where unknown
    precincts_reporting: Floats
    precincts_total: Floats
    status: Texts  # empty, complete, certified or UNREADABLE
    stamp: Floats  # the feed's own time for the row, in seconds since 1970; NaN where it gives none
    test: Bools  # the feed says that the row is a rehearsal

    @classmethod
    def of(cls, *, votes: ArrayLike, **columns: ArrayLike) -> Self:
        """Columns left out are blank, and a single value stands for a whole column."""
        given = {name: blank for name, (_, blank) in _COLUMNS.items()} | columns | {"votes": votes}
        shape = np.shape(votes)
        return cls(**{name: np.broadcast_to(np.asarray(given[name], _COLUMNS[name][0]), shape) for name in given})

    def __len__(self) -> int:
        return len(self.votes)

    def __getitem__(self, rows: Ints | Bools | slice) -> Self:
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))


@dataclass(frozen=True, slots=True, eq=False)
class Report:
    time: datetime  # when it arrived
    counts: Counts
