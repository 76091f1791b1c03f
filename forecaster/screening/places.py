"""Cuts one race into the cells that add up to it, each a unit and a mode, whether or not they have reported."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints, Texts, row_sums
from forecaster.election.race import Ballot
from forecaster.inputs.spellings import bucket_mode
from forecaster.matching.candidates import match_parties, party_notes
from forecaster.matching.ids import precinct_of, unit_notes
from forecaster.screening.cells import BLANK, Cells
from forecaster.screening.gazetteer import UNKNOWN, WHOLE_RACE, Gazetteer
from forecaster.screening.roster import Roster

_USUAL_MODE = "election_day"
_CELL_SHAPE = ("unit_known", "cell_unit", "cell_mode")


@dataclass(frozen=True, eq=False)
class Places:
    """Units are in order of group and id, and cells in order of unit and mode, whatever order the feed used."""

    race: str
    ballot: Ballot
    columns: list[int]  # each candidate's column in the ledger
    party_of: list[int | None]  # each candidate's party in the baseline
    known: Gazetteer
    may_grow: bool  # nothing says that these are all the units; the unit with no id stands for the others
    trusts_inputs: bool  # only the inputs say that these are all the units

    unit_id: list[str]
    unit_known: Ints  # row in `known`
    unit_row: Ints  # row in the ledger

    cell_unit: Ints
    cell_mode: Texts
    cell_row: Ints
    cell_less: Ints  # the ledger row whose parts come off this cell's total
    cell_unplaced: Bools  # holds only a total's excess over its parts
    cell_baseline: Floats  # (cells, parties): of the cell's own mode, zeros where there is none

    @classmethod
    def of(cls, race: str, roster: Roster, cells: Cells, known: Gazetteer, by_unit: bool) -> Self:
        lists_only_some = by_unit and not roster.lists_empty_units
        trusts_inputs = lists_only_some and _has_all_units(roster, known)
        may_grow = lists_only_some and not trusts_inputs and not roster.is_final_sheet
        units = _units(roster, known, may_grow) if by_unit else {"": WHOLE_RACE}
        modes = _modes([roster.modes[unit] for unit in units if unit in roster.modes and (unit or not by_unit)], known)
        keys: list[tuple[int, str, int]] = []
        for at, unit in enumerate(units):
            listed = roster.modes.get(unit, ())
            whole = not modes or listed == {""} or (by_unit and not unit)
            own = [""] if whole else ["", *modes] if "" in listed else modes
            keys += [(at, mode, cells.row_of.get((race, unit, mode), BLANK)) for mode in own]
        unit_known = np.array(list(units.values()))
        cell_unit, cell_mode, cell_row = map(np.array, zip(*keys, strict=True))
        in_no_unit = (np.array(list(units)) == "")[cell_unit] & by_unit
        in_no_mode = (cell_mode == "") & (np.bincount(cell_unit)[cell_unit] > 1)
        baseline = np.zeros((len(keys), len(known.parties)))
        for mode, votes in known.baseline.items():
            chosen = (cell_mode == mode) & ~in_no_mode
            baseline[chosen] = votes[unit_known[cell_unit[chosen]]]
        return cls(
            race=race,
            ballot=roster.ballot,
            columns=[roster.columns[candidate.name] for candidate in roster.ballot],
            party_of=match_parties(roster.ballot, known.parties),
            known=known,
            may_grow=may_grow,
            trusts_inputs=trusts_inputs,
            unit_id=list(units),
            unit_known=unit_known,
            unit_row=np.array([cells.row_of.get((race, unit, ""), BLANK) for unit in units]),
            cell_unit=cell_unit,
            cell_mode=cell_mode.astype(object),
            cell_row=cell_row,
            cell_less=np.where(in_no_unit, cells.units_row.get(race, BLANK), cell_row),
            cell_unplaced=in_no_unit | in_no_mode,
            cell_baseline=baseline,
        )

    @cached_property
    def modes(self) -> set[str]:
        return set(self.cell_mode.tolist())

    @cached_property
    def unit_electorate(self) -> Floats:
        """The votes that it could cast."""
        return self.known.seats * self.known.electorate[self.unit_known]

    @cached_property
    def unit_unplaced(self) -> Bools:
        """It holds only the votes that are in no unit."""
        return np.array([not unit and len(self.unit_id) > 1 for unit in self.unit_id])

    @cached_property
    def unit_bucket(self) -> Bools:
        """It is no place, but a county's mail or early votes."""
        names = self.known.name[self.unit_known].tolist()
        return np.array([_is_bucket(name or unit) for unit, name in zip(self.unit_id, names, strict=True)])

    @cached_property
    def unit_unforetold(self) -> Bools:
        """The feed was trusted to list only units that the inputs have, and this is another."""
        return np.asarray((self.unit_known == UNKNOWN) & ~self.unit_unplaced & self.trusts_inputs)

    @cached_property
    def cell_size(self) -> Floats:
        """Its votes in the baseline, NaN where it has none."""
        votes = row_sums(self.cell_baseline)
        return np.where(votes > 0, votes, np.nan)

    @cached_property
    def cell_usual(self) -> Floats:
        """The baseline's shares of the candidates' parties, NaN where there are none."""
        return self.by_candidate(self.cell_baseline, np.nan) / self.cell_size[:, None]

    def has_cells_of(self, other: Self) -> bool:
        """The two differ at most in which cells the feed has listed."""
        return self is other or (
            (self.known, self.unit_id, self.party_of) == (other.known, other.unit_id, other.party_of)
            and all(np.array_equal(getattr(self, name), getattr(other, name)) for name in _CELL_SHAPE)
        )

    def by_candidate(self, by_party: Floats, blank: float) -> Floats:
        table = np.full((len(by_party), len(self.ballot)), blank)
        for candidate, party in enumerate(self.party_of):
            if party is not None:
                table[:, candidate] = by_party[:, party]
        return table

    @cached_property
    def unit_names(self) -> dict[str, str]:
        names = zip(self.unit_id, self.known.name[self.unit_known].tolist(), strict=True)
        return {unit: name for unit, name in names if unit}

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What the feed lists that the inputs do not."""
        listed = [unit for unit, row in zip(self.unit_id, self.unit_row, strict=True) if unit and row != BLANK]
        units = unit_notes(listed, self.known.ids, known_names=self.known.name.tolist())
        return (*units, *(party_notes(self.ballot, self.known.parties) if self.known.parties else ()))


def _is_bucket(name: str) -> bool:
    return bucket_mode(precinct_of(name)) in ("mail", "early")


def _has_all_units(roster: Roster, known: Gazetteer) -> bool:
    """Inputs on other units than the feed's, such as regions for precincts, do not say how many it has."""
    return known.lists_all_units and bool(np.mean(known.find(sorted(roster.modes.keys() - {""})) > WHOLE_RACE) > 0.5)


def _units(roster: Roster, known: Gazetteer, may_grow: bool) -> dict[str, int]:
    """Each unit's id, as the feed spells it where it has, and its row in `known`."""
    listed = sorted({*roster.modes, ""} if may_grow else roster.modes)
    units = {unit: row if unit else UNKNOWN for unit, row in zip(listed, known.find(listed).tolist(), strict=True)}
    for unit, first in roster.first_spelling.items():
        if units.get(unit) == UNKNOWN and first not in units:
            units[unit] = int(known.find([first])[0])
    matched = set(units.values()) - {UNKNOWN}
    if matched:  # else the inputs describe other units than the feed's, and would be counted twice
        units |= {unit: row for row, unit in enumerate(known.ids) if unit and row not in matched}
    names = [*known.ids, ""]
    return dict(sorted(units.items(), key=lambda item: (known.group[item[1]], names[item[1]], item[0])))


def _modes(listed: list[set[str]], known: Gazetteer) -> list[str]:
    modes = set().union(*listed) - {""}
    if len(modes) == 1:  # the feed lists modes as they come, so there are more
        modes |= known.baseline.keys() - {""} or {_USUAL_MODE}
    elif set().union(*listed) == {"early", "mail"}:  # both are counted first, and no total holds the day's votes
        modes.add(_USUAL_MODE)
    elif modes & known.baseline.keys():  # mail is often listed last
        modes |= known.baseline.keys() & {"mail"}
    return sorted(modes)
