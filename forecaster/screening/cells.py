"""The night's counts as growing arrays, a row a race, unit and mode."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.report import further
from forecaster.model.arrays.reporting_units import BLANK

SNAPSHOTS = 6  # earlier counts kept a cell
EXPECTED, REPORTING, PRECINCTS, STATUS = range(4)  # the columns of `progress`; a status is its place in STATUSES

CellKey = tuple[str, str, str]  # race, unit, mode
_NO_CELL = ("", "", "")


class Cells:
    """The night's counts as arrays, whose rows form a tree: modes under their unit, units under their race.

    A race has two roots, as it can be told twice: the row of its empty unit, and `units_row`, the sum of its places.
    """

    def __init__(self) -> None:
        self.row_of: dict[CellKey, int] = {}
        self.units_row: dict[str, int] = {}
        self.keys: list[CellKey] = [_NO_CELL]
        self._free: list[int] = []  # rows of races that were removed
        self._blanks: dict[str, Any] = {}
        self.parent: Ints = self._column("parent", BLANK)
        self.root: Ints = self._column("root", BLANK)  # its race's `units_row`, which stands for the race
        self.whole: Ints = self._column("whole", BLANK)  # the row of its race's empty unit
        self.listed: Bools = self._column("listed", False)
        self._now: Floats = self._column("_now", np.nan)  # in a `units_row`: when its race is being screened

        self.reported: Ints = self._column("reported", 0, 1)  # the feed's latest word, believed or not
        self.unreadable: Bools = self._column("unreadable", False, 1)  # `reported` then keeps the figure before
        self.pooled: Bools = self._column("pooled", False, 1)  # the figure is no candidate's, as with write-ins
        self.rehearsal: Bools = self._column("rehearsal", False)
        self.votes: Ints = self._column("votes", 0, 1)  # the count that stands
        self.replaced: Ints = self._column("replaced", 0, 1)  # the one that stood before it
        self.previous: Ints = self._column("previous", 0, 1)  # each figure as it stood before it last changed
        self.parts: Ints = self._column("parts", 0, 1)  # the sum of the rows under this one
        self.stamp: Floats = self._column("stamp", np.nan)
        self.changed_at: Floats = self._column("changed_at", np.nan)  # in a `units_row`, of any count in its race
        self.snapshots: NDArray[np.int32] = self._column("snapshots", np.int32(0), SNAPSHOTS, 1)  # newest first
        self.snapshots_kept: Ints = self._column("snapshots_kept", 0)
        self.snapshot_precincts: Floats = self._column("snapshot_precincts", np.nan, SNAPSHOTS)
        self.arrival: Floats = self._column("arrival", 0.0)  # the race's counted votes when this cell's came in

        self.reported_progress: Floats = self._column("reported_progress", np.nan, 4)
        self.progress: Floats = self._column("progress", np.nan, 4)
        self.opening_expected: Floats = self._column("opening_expected", np.nan)  # the last guess before any votes
        self.known_size: Floats = self._column("known_size", np.nan, 2)  # what its electorate could cast; its baseline
        self.rehearsal_ends: Floats = self._column("rehearsal_ends", -np.inf)
        self.closes: Floats = self._column("closes", -np.inf)  # its race's polls
        self.reported_at: Floats = self._column("reported_at", np.nan)  # in a `units_row`, of any votes in its race
        # In a `units_row`: when votes first and last came before the close, and when such votes were last taken back.
        self.early_span: Floats = self._column("early_span", np.nan, 2)
        self.wiped_at: Floats = self._column("wiped_at", np.nan)
        self.wipes: Floats = self._column("wipes", 0.0)  # how many were, less an allowance for those that went on
        # How many rows its race had before it, which other races cannot affect. In a `units_row`, how many it has now.
        self.tag: Ints = self._column("tag", 0)

    def _column(self, name: str, blank: Any, *shape: int) -> NDArray[Any]:
        self._blanks[name] = blank
        return np.full((1, *shape), blank)

    def add(self, race: str, keys_in_race: Iterable[tuple[str, str]]) -> list[int]:
        """Makes rows for a race's new units and modes and for the totals above them, and returns every row made."""
        parents: dict[int, int] = {}
        if race not in self.units_row:
            self.units_row[race] = self._new_row((race, "", ""))
            parents[self.units_row[race]] = BLANK
        root = self.units_row[race]
        for unit, mode in keys_in_race:
            for key in ((race, "", ""), (race, unit, ""), (race, unit, mode)):
                if key not in self.row_of:
                    self.row_of[key] = row = self._new_row(key)
                    parents[row] = self.row_of[race, unit, ""] if key[2] else root if key[1] else BLANK
        if len(self.keys) > len(self.parent):
            for name in self._blanks:
                self._pad(name, axis=0, size=len(self.keys) * 5 // 4)
        rows = list(parents)
        self.parent[rows] = list(parents.values())
        self.root[rows], self.whole[rows] = root, self.row_of[race, "", ""]
        self.tag[rows] = self.tag[root] + np.arange(len(rows))
        self.tag[root] += len(rows)
        return rows

    def _new_row(self, key: CellKey) -> int:
        if self._free:
            self.keys[row := self._free.pop()] = key
            return row
        self.keys.append(key)
        return len(self.keys) - 1

    def rows_in(self, race: str) -> list[int]:
        rows: list[int] = np.flatnonzero(self.root == self.units_row[race]).tolist()
        return rows

    def rows_of_unit(self, race: str, unit: str, modes: Iterable[str]) -> list[int]:
        """A unit's rows, with its all-modes row first."""
        return [self.row_of[race, unit, mode] for mode in sorted({"", *modes})]

    def totals_of(self, row: int) -> list[int]:
        """The rows that the feed lists and that include this one's votes, smallest first."""
        race, unit, mode = self.keys[row]
        keys = dict.fromkeys([(race, unit, ""), (race, "", mode), (race, "", "")])
        return [at for key in keys if (at := self.row_of.get(key, row)) != row and self.listed[at]]

    def parts_first(self, row: int) -> tuple[int, CellKey]:
        """A key that sorts a total after its parts."""
        return self.keys[row].count(""), self.keys[row]

    def remove(self, race: str) -> list[int]:
        """Frees the race's rows, and returns them."""
        rows = self.rows_in(race)
        del self.units_row[race]
        for row in rows:
            self.row_of.pop(self.keys[row], None)
            self.keys[row] = _NO_CELL
        for name, blank in self._blanks.items():
            getattr(self, name)[rows] = blank
        self._free += rows
        return rows

    def widen(self, candidates: int) -> None:
        if candidates > self.votes.shape[1]:
            for name in ("reported", "unreadable", "pooled", "votes", "replaced", "previous", "parts", "snapshots"):
                self._pad(name, axis=-1, size=candidates)

    def _pad(self, name: str, axis: int, size: int) -> None:
        array = getattr(self, name)
        widths = [(0, 0)] * array.ndim
        widths[axis] = (0, size - array.shape[axis])
        setattr(self, name, np.pad(array, widths, constant_values=self._blanks[name]))

    def now(self, rows: Ints | int) -> Floats:
        """The time in these rows' races. Each has its own, so that several races' reports can be screened at once."""
        return np.asarray(self._now[self.root[rows]])

    def set_now(self, rows: Ints, now: Floats | float) -> None:
        self._now[self.root[rows]] = now

    def totals(self, rows: Ints) -> Ints:
        return further(self.votes[rows], self.parts[rows])

    def race_totals(self, roots: Ints) -> Ints:
        return further(self.totals(self.whole[roots]), self.parts[roots])

    def set_votes(self, rows: Ints, votes: Ints) -> None:
        """Changes rows, and carries each change up the tree."""
        before = self.totals(rows)
        self.previous[rows] = np.where(votes != self.votes[rows], self.votes[rows], self.previous[rows])
        self.replaced[rows], self.votes[rows] = self.votes[rows], votes
        while (below := (parents := self.parent[rows]) != BLANK).any():
            gain = (self.totals(rows) - before)[below]
            order, starts, rows = grouped(parents[below])
            before = self.totals(rows)
            self.parts[rows] += np.add.reduceat(gain[order], starts)


def grouped(values: Ints) -> tuple[Ints, Ints, Ints]:
    """The order that sorts them, where each run of equals starts in it, and the value of each run."""
    order = values.argsort(kind="stable")
    values, is_start = values[order], np.ones(len(values), bool)
    is_start[1:] = values[1:] != values[:-1]
    return order, is_start.nonzero()[0], values[is_start]
