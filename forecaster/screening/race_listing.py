"""What screening knows of each race: what the feed has listed of it, and what the inputs said beforehand."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.election.election import Election
from forecaster.election.metadata import Part
from forecaster.election.race import Ballot, Candidate
from forecaster.model.arrays.reporting_units import UNKNOWN, UnitReference
from forecaster.screening import limits
from forecaster.screening.cells import PRECINCTS, REPORTING, STATUS, Cells
from forecaster.screening.earlier_counts import TotalsOverTime

_ONLY_FEED = Part()


@dataclass(slots=True, eq=False)
class PartListing:
    """How one feed has listed its units of a race. A sum has several, and none vouches for another."""

    listed_at: float
    is_one_unit: bool = False  # it gives only its total, and so has no place to add
    units: set[str] = field(default_factory=set)
    batches: int = 0  # reports that have added units
    lists_empty_units: bool = False  # it lists places before they report, so its list is whole
    is_final_sheet: bool = False  # it listed its places all at once, and says that each is final


@dataclass(slots=True)
class RaceListing:
    ballot: Ballot = ()
    columns: dict[str, int] = field(default_factory=dict)  # candidate -> column of the vote arrays
    parties: dict[str, str] = field(default_factory=dict)
    rehearsed_only: set[str] = field(default_factory=set)
    modes: dict[str, set[str]] = field(default_factory=dict)  # unit -> the modes listed for it
    parts: dict[Part, PartListing] = field(default_factory=dict)
    part_of: dict[str, PartListing] = field(default_factory=dict)  # by unit
    lacks_precincts: bool = False  # every listed unit is final, and yet the feed says that precincts are out
    first_spelling: dict[str, str] = field(default_factory=dict)  # of units that the feed has respelt
    version: int = 0  # rises with every change of the above
    listed_at: float = 0  # when the feed first named a candidate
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

    def add_units(self, units: set[str], parts: Mapping[str, Part], now: float) -> set[str]:
        """Takes one report's new units, and returns those whose feed had listed others before."""
        by_part, later = defaultdict(set), set()
        for unit in sorted(units):
            by_part[parts.get(unit, _ONLY_FEED)].add(unit)
        for part, own in by_part.items():
            if part in self.parts:
                later |= own
            else:
                self.parts[part] = PartListing(now if part.feed else self.listed_at, part.is_one_unit)
            listed = self.parts[part]
            listed.units |= own
            listed.batches += 1
            self.part_of |= dict.fromkeys(own, listed)
        return later

    def retire(self, unit: str) -> set[str]:
        """Drops a unit, and returns its modes."""
        self.part_of.pop(unit).units.remove(unit)
        return self.modes.pop(unit)

    def note_if_final(self, cells: Cells, race: str) -> None:
        if not self.parts:
            return
        whole, status = cells.progress[cells.row_of[race, "", ""]], cells.progress[:, STATUS]

        def is_final(unit: str) -> bool:
            return bool(status[cells.row_of[race, unit, ""]] > 0) or all(
                status[cells.row_of[race, unit, mode]] > 0 for mode in self.modes[unit]
            )

        # A sum that cannot add up its parts' precincts gives only the number that are out.
        is_unadded = _ONLY_FEED not in self.parts and np.isnan(whole[REPORTING])
        are_out = bool((0 if is_unadded else whole[REPORTING]) < whole[PRECINCTS])
        for part in self.parts.values():
            is_sheet = part.batches == 1 and not (part.lists_empty_units or are_out) and all(map(is_final, part.units))
            self.version += is_sheet != part.is_final_sheet
            part.is_final_sheet = is_sheet
        lacks_precincts = are_out and all(is_final(unit) for part in self.parts.values() for unit in part.units)
        self.version += lacks_precincts != self.lacks_precincts
        self.lacks_precincts = lacks_precincts


class RaceInputs:
    def __init__(self, election: Election, input_ids: Mapping[str, Mapping[str, str]]) -> None:
        """`input_ids` gives, by race, the id in the inputs of each listed unit that they have."""
        self.election, self._input_ids = election, input_ids
        self.references: dict[str, UnitReference] = {}  # by race, each made when first needed
        self._shared: dict[object, UnitReference] = {}  # by all that each is made from
        self._first_close = min(
            (race.polls_close for race in election.races.values() if race.polls_close), default=None
        )

    def reference(self, race: str) -> UnitReference:
        if race not in self.references:
            units, baseline = self.election.units.get(race), self.election.baselines.get(race)
            own = self.election.race(race)
            key = units, baseline, own.votes_each, own.partial_precincts
            if key not in self._shared:
                self._shared[key] = UnitReference.of(units, baseline, own)
            self.references[race] = self._shared[key]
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
