"""One feed's count of a race that it shares with others."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from math import nan

from forecaster.election.report import UNREADABLE
from forecaster.election.totals import VoteTable
from forecaster.store.counts import Change


class Subtotal:
    """Its votes, and when they moved. Rehearsal votes count as none."""

    def __init__(self) -> None:
        self.moves: list[datetime] = []  # when the votes changed: the first, the last, and some between
        self.has_total = False  # a row for the whole race
        self.progress = (nan, nan, nan)  # of that row
        self.status = ""
        self.unreadable: set[tuple[str, str, str]] = set()  # candidate, unit and mode; each keeps its last good figure
        self.votes = VoteTable()
        self._progressed: datetime | None = None  # when the precincts reporting last changed
        self._taken: datetime | None = None

    def take(self, change: Change, rows: Sequence[int], names: Mapping[str, str]) -> bool:
        """Whether its votes moved. A change that it has had already does nothing."""
        if self._taken and change.time <= self._taken:
            return False
        self._taken, counts, has_moved = change.time, change.counts, False
        for row in rows:
            name, unit, mode = names[counts.candidate[row]], counts.unit[row], counts.mode[row]
            if counts.status[row] == UNREADABLE:
                self.unreadable.add((name, unit, mode))
                self.has_total |= not unit
                continue
            self.unreadable.discard((name, unit, mode))
            if not counts.test[row]:
                has_moved |= self.votes.put(unit, mode, name, counts.votes.item(row))
            elif name in self.votes.names:  # a rehearsal's made-up names are never listed
                has_moved |= self.votes.put(unit, mode, name, 0)
            if unit:
                continue
            self.has_total = True
            if not mode:
                if counts.precincts_reporting[row] != self.progress[1]:
                    self._progressed = change.time
                self.progress = counts.expected_votes[row], counts.precincts_reporting[row], counts.precincts_total[row]
                self.status = counts.status[row]
        if has_moved:
            self.moves.append(change.time)
        return has_moved

    @property
    def milestone(self) -> tuple[float, ...] | None:
        """The precincts reporting and in all, if they tell how far the count is: no votes have come since."""
        is_current = self._progressed and self.moves and self.moves[-1] <= self._progressed
        return self.progress[1:] if is_current and 0 < self.progress[1] <= self.progress[2] else None

    def first_move_after(self, time: datetime) -> datetime | None:
        """Exact for the last move of any feed that shares the race, and for any time before the first."""
        at = bisect_right(self.moves, time)
        return self.moves[at] if at < len(self.moves) else None

    def thin_moves(self, others: Iterable["Subtotal"]) -> None:
        answers = (self.first_move_after(other.moves[-1]) for other in others if other.moves)
        self.moves = sorted({*self.moves[:1], *filter(None, answers), *self.moves[-1:]})
