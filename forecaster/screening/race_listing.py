"""What screening knows of each race: what the feed has listed of it, and what the inputs said beforehand."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.election.election import Election
from forecaster.election.race import Ballot, Candidate
from forecaster.model.arrays.reporting_units import UNKNOWN, UnitReference
from forecaster.screening import limits
from forecaster.screening.cells import PRECINCTS, REPORTING, STATUS, Cells
from forecaster.screening.earlier_counts import TotalsOverTime


@dataclass(slots=True)
class RaceListing:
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
    unit_batches: int = 0  # reports that have added units
    latecomers: set[str] = field(default_factory=set)  # candidates first named after the race had votes
    indexed: set[str] = field(default_factory=set)  # the units in `by_numbers`
    by_numbers: dict[tuple[str, ...], list[str]] = field(default_factory=dict)  # units, by the numbers in their ids
    corrections: int = 0
    path: TotalsOverTime = field(default_factory=TotalsOverTime)

    @classmethod
    def of(cls, ballot: Ballot) -> Self:
        return cls(ballot, {name: column for column, (name, _) in enumerate(ballot)}, dict(ballot))

    def add_candidate(self, name: str, party: str, test: bool) -> None:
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
        if self.unit_batches == 1 and not self.lists_empty_units:
            whole, status = cells.progress[cells.row_of[race, "", ""]], cells.progress[:, STATUS]
            is_final = not whole[REPORTING] < whole[PRECINCTS] and all(
                status[cells.row_of[race, unit, ""]] > 0
                or all(status[cells.row_of[race, unit, mode]] > 0 for mode in modes)
                for unit, modes in self.modes.items()
                if unit
            )
        self.version += is_final != self.is_final_sheet
        self.is_final_sheet = is_final


class RaceInputs:
    def __init__(self, election: Election, input_ids: Mapping[str, Mapping[str, str]]) -> None:
        """`input_ids` gives, by race, the id in the inputs of each listed unit that they have."""
        self.election, self._input_ids = election, input_ids
        self.references: dict[str, UnitReference] = {}  # by race, each made when first needed
        self._first_close = min(
            (race.polls_close for race in election.races.values() if race.polls_close), default=None
        )

    def reference(self, race: str) -> UnitReference:
        if race not in self.references:
            units, baseline = self.election.units.get(race), self.election.baselines.get(race)
            self.references[race] = UnitReference.of(units, baseline, self.election.race(race))
        return self.references[race]

    def rows(self, race: str, units: Iterable[str], listing: RaceListing) -> dict[str, int]:
        """Each listed unit's row in the unit reference. One that the feed has respelt keeps its first spelling's."""
        ids, row_of = self._input_ids.get(race, {}), self.reference(race).row_of
        found = {unit: unit and (ids.get(unit) or ids.get(listing.first_spelling.get(unit, unit))) for unit in units}
        return {unit: UNKNOWN if own is None else row_of[own] for unit, own in found.items()}

    def sizes(self, race: str, units: Sequence[str], listing: RaceListing) -> Floats:
        rows = self.rows(race, units, listing)
        return self.reference(race).known_size(np.array([rows[unit] for unit in units]))

    def rehearsal_ends(self, race: str) -> float:
        if self._first_close and self.election.race(race).polls_close:
            return (self._first_close - limits.REHEARSAL_LEAD).timestamp()
        return -np.inf

    def closes(self, race: str) -> float:
        close = self.election.race(race).polls_close
        return close.timestamp() if close else -np.inf
