"""One feed's count of a race that it shares with others."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from math import nan

from forecaster.election.report import Counts


class Subtotal:
    """Rehearsal votes are none. A total is never added to its parts: whichever is further along stands."""

    def __init__(self) -> None:
        self.moves: list[datetime] = []  # when the votes changed: the first, the last, and some between
        self.has_total = False  # a row for the whole race
        self.progress = (nan, nan, nan)  # of that row
        self.status = ""
        self._by_unit: dict[str, dict[str, dict[str, int]]] = {}  # by candidate, unit and mode
        self._placed: Counter[str] = Counter()  # by candidate: the sum of the units

    def take(self, time: datetime, counts: Counts) -> None:
        columns = (counts.candidate, counts.unit, counts.mode, counts.votes, counts.test)
        has_moved = False
        for row, (name, unit, mode, votes, test) in enumerate(zip(*(own.tolist() for own in columns), strict=True)):
            modes = self._by_unit.setdefault(name, {}).setdefault(unit, {})
            before, had = _further(modes), modes.pop(mode, 0)
            if not test:
                modes[mode] = votes
            has_moved |= had != modes.get(mode, 0)
            if unit:
                self._placed[name] += _further(modes) - before
                continue
            self.has_total = True
            if not mode:
                self.progress = counts.expected_votes[row], counts.precincts_reporting[row], counts.precincts_total[row]
                self.status = counts.status[row]
        if has_moved:
            self.moves.append(time)

    def totals(self) -> dict[str, int]:
        real = {name: units for name, units in self._by_unit.items() if any(units.values())}
        return {name: max(_further(units.get("", {})), self._placed[name]) for name, units in real.items()}

    def first_move_after(self, time: datetime) -> datetime | None:
        """Exact for the last move of any feed that shares the race, and for any time before the first."""
        at = bisect_right(self.moves, time)
        return self.moves[at] if at < len(self.moves) else None

    def thin_moves(self, others: Iterable["Subtotal"]) -> None:
        answers = (self.first_move_after(other.moves[-1]) for other in others if other.moves)
        self.moves = sorted({*self.moves[:1], *filter(None, answers), *self.moves[-1:]})


def _further(modes: dict[str, int]) -> int:
    total = modes.get("", 0)
    return max(total, sum(modes.values()) - total)
