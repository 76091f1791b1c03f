"""Which candidates and cells a race has been seen to have."""

from dataclasses import dataclass, field
from typing import Self

from forecaster.election.race import Ballot, Candidate
from forecaster.screening.count_path import Totals


@dataclass(slots=True)
class Roster:
    ballot: Ballot = ()
    columns: dict[str, int] = field(default_factory=dict)  # candidate -> column of the vote arrays
    parties: dict[str, str] = field(default_factory=dict)
    rehearsed_only: set[str] = field(default_factory=set)
    modes: dict[str, set[str]] = field(default_factory=dict)  # unit -> the modes listed for it
    lists_empty_units: bool = False  # the feed lists places before they report, so its list is whole
    version: int = 0  # rises with every change of the above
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
        self.columns.setdefault(name, len(self.columns))
        self.parties[name] = self.parties.get(name) or party
        if before != (len(self.columns), self.parties[name], len(self.rehearsed_only)):
            # A rehearsal's made-up names leave the ballot once real rows come.
            names = self.columns.keys() - self.rehearsed_only or self.columns.keys()
            self.ballot = tuple(Candidate(name, self.parties[name]) for name in sorted(names))
            self.version += 1
