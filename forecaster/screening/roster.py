"""Which candidates and cells a race has been seen to have."""

from dataclasses import dataclass, field
from typing import Self

from forecaster.election.race import Ballot, Candidate
from forecaster.screening.cells import PRECINCTS, REPORTING, STATUS, Cells
from forecaster.screening.count_path import Totals


@dataclass(slots=True)
class Roster:
    ballot: Ballot = ()
    columns: dict[str, int] = field(default_factory=dict)  # candidate -> column of the vote arrays
    parties: dict[str, str] = field(default_factory=dict)
    rehearsed_only: set[str] = field(default_factory=set)
    modes: dict[str, set[str]] = field(default_factory=dict)  # unit -> the modes listed for it
    lists_empty_units: bool = False  # the feed lists places before they report, so its list is whole
    is_final_sheet: bool = False  # it listed its places all at once, and says that each is final
    first_spelling: dict[str, str] = field(default_factory=dict)  # of units that the feed has respelt
    version: int = 0  # rises with every change of the above
    listed_at: float = 0  # when the feed first named a candidate
    listings: int = 0  # reports that have added units
    latecomers: set[str] = field(default_factory=set)  # candidates first named after the race had votes
    indexed: set[str] = field(default_factory=set)  # the units in `by_numbers`
    by_numbers: dict[tuple[str, ...], list[str]] = field(default_factory=dict)  # units, by the numbers in their ids
    corrections: int = 0
    path: Totals = field(default_factory=Totals)

    @classmethod
    def of(cls, ballot: Ballot) -> Self:
        return cls(ballot, {name: column for column, (name, _) in enumerate(ballot)}, dict(ballot))

    def enrol(self, name: str, party: str, test: bool) -> None:
        before = (len(self.columns), self.parties.get(name), len(self.rehearsed_only))
        if test and name not in self.columns:
            self.rehearsed_only.add(name)
        if not test:
            self.rehearsed_only.discard(name)
        if self.path.times and name not in self.columns:
            self.latecomers.add(name)
        self.columns.setdefault(name, len(self.columns))
        self.parties[name] = self.parties.get(name) or party
        if before != (len(self.columns), self.parties[name], len(self.rehearsed_only)):
            # A rehearsal's made-up names leave the ballot once real rows come.
            names = self.columns.keys() - self.rehearsed_only or self.columns.keys()
            self.ballot = tuple(Candidate(name, self.parties[name]) for name in sorted(names))
            self.version += 1

    def note_if_final(self, cells: Cells, race: str) -> None:
        is_final = False
        if self.listings == 1 and not self.lists_empty_units:
            whole, status = cells.progress[cells.row_of[race, "", ""]], cells.progress[:, STATUS]
            is_final = not whole[REPORTING] < whole[PRECINCTS] and all(
                status[cells.row_of[race, unit, ""]] > 0
                or all(status[cells.row_of[race, unit, mode]] > 0 for mode in modes)
                for unit, modes in self.modes.items()
                if unit
            )
        self.version += is_final != self.is_final_sheet
        self.is_final_sheet = is_final
