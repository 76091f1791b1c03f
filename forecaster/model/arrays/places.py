"""One race as the cells that add up to it, each a unit and a mode, whether or not they have reported."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints, Texts, row_sums
from forecaster.election.race import Ballot
from forecaster.inputs.spellings import bucket_mode
from forecaster.matching.ids import precinct_of
from forecaster.model.arrays.gazetteer import UNKNOWN, Gazetteer

BLANK = 0  # the ledger's row that stays empty, for cells that the feed has not listed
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

    @cached_property
    def modes(self) -> set[str]:
        return set(self.cell_mode.tolist())

    @cached_property
    def unit_electorate(self) -> Floats:
        """The votes that it could cast."""
        return self.known.votes_each * self.known.electorate[self.unit_known]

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


def _is_bucket(name: str) -> bool:
    return bucket_mode(precinct_of(name)) in ("mail", "early")
