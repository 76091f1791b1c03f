"""One race's units: what the inputs say of them, and the cells, each a unit and a mode, that add up to it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from propcache import cached_property

from forecaster.election.arrays import Bools, Floats, Ints, Texts, row_sums
from forecaster.election.election import NO_SIZE, Baseline, Units, precinct_of
from forecaster.election.race import Ballot, Race
from forecaster.election.report import further
from forecaster.inputs.spellings import bucket_mode

WHOLE_RACE = 0  # the row of the empty id
_MOST = 0.8  # of the units, whose electorates then stand for all
UNKNOWN = -1  # a last row, which knows nothing
BLANK = 0  # the ledger's row that stays empty, for cells that the feed has not listed
_CELL_SHAPE = ("unit_known", "cell_unit", "cell_mode")


@dataclass(frozen=True, slots=True, eq=False)
class UnitReference:
    row_of: Mapping[str, int]  # by id, in order; the arrays have one row more
    name: Texts
    group: Texts
    electorate: Floats
    covariates: Mapping[str, Floats]
    parties: list[str]
    baseline: Mapping[str, Floats]  # mode -> (rows, parties); the empty mode is all modes
    size: Floats  # the baseline's votes, NaN where it has none
    lists_all_units: bool
    votes_each: int  # the votes that each voter has
    partial_precincts: bool  # a precinct is said to be reporting once it has any votes
    size_sd: Floats  # the log standard deviation of a size that is a guess; zero for an ordinary baseline
    lean_sd: Floats  # points of two-party lead by which the race's part of a unit may differ from its baseline
    late_share: Floats  # of the earlier votes, those that came after all precincts showed as in; NaN where unknown

    @classmethod
    def of(cls, units: Units | None, baseline: Baseline | None, race: Race) -> Self:
        listed = units.id.tolist() if units else []
        ids = sorted({"", *listed, *(baseline.unit.tolist() if baseline else ())})
        row_of = {unit: row for row, unit in enumerate(ids)}
        rows = [row_of[unit] for unit in listed]

        def spread(values: Floats | Texts | None, blank: object) -> np.ndarray:
            column = np.full(len(ids) + 1, blank, dtype=object if blank == "" else float)
            if values is not None:
                column[rows] = values
            return column

        electorate = spread(units.electorate if units else None, np.nan)
        whole = len(ids) > 1 and (units is None or units.whole)
        if whole and np.isnan(electorate[WHOLE_RACE]) and np.isfinite(electorate).sum() > _MOST * (len(ids) - 1):
            electorate[WHOLE_RACE] = np.nanmean(electorate) * (len(ids) - 1)
        parties, votes = _by_mode(baseline, row_of, len(ids) + 1)
        size = votes[""].sum(axis=1)
        covariates = {name: spread(values, np.nan) for name, values in (units.covariates if units else {}).items()}
        names, groups = spread(units.name if units else None, ""), spread(units.group if units else None, "")
        size = np.where(size > 0, size, np.nan)
        blanks = {"size_sd": 0.0, "lean_sd": 0.0, "late_share": np.nan}
        more = {key: _by_unit(baseline, key, row_of, size, blank) for key, blank in blanks.items()}
        return cls(
            row_of,
            names,
            groups,
            electorate,
            covariates,
            parties,
            votes,
            size,
            whole,
            race.votes_each,
            race.partial_precincts,
            **more,
        )

    def known_size(self, rows: Ints) -> Floats:
        """(rows, 2): the votes that each one's electorate could cast, and its baseline's, a guess taken at its top."""
        return np.column_stack(
            [self.votes_each * self.electorate[rows], self.size[rows] * np.exp(2 * self.size_sd[rows])]
        )

    def has_baseline_of(self, other: Self) -> bool:
        if (self.parties, list(self.baseline)) != (other.parties, list(other.baseline)):
            return False
        return not self.parties or all(np.array_equal(own, other.baseline[mode]) for mode, own in self.baseline.items())


def _by_mode(baseline: Baseline | None, row_of: Mapping[str, int], rows: int) -> tuple[list[str], dict[str, Floats]]:
    if baseline is None:
        return [], {"": np.zeros((rows, 0))}
    parties, modes = sorted(set(baseline.party.tolist())), sorted({"", *baseline.mode.tolist()})
    votes = np.zeros((len(modes), rows, len(parties)))
    position = (
        _look_up(baseline.mode, {mode: at for at, mode in enumerate(modes)}),
        _look_up(baseline.unit, row_of),
        _look_up(baseline.party, {party: at for at, party in enumerate(parties)}),
    )
    is_lean = False if baseline.size_sd is None else baseline.size_sd >= NO_SIZE
    np.add.at(votes, position, np.where(is_lean, 0, baseline.votes))
    votes[0] = further(votes[0], votes[1:].sum(axis=0))
    if not votes[0, WHOLE_RACE].any() and (covered := votes[0].any(axis=1).sum()):
        # Units without a baseline are taken to be of average size.
        votes[:, WHOLE_RACE] = votes.sum(axis=1) * (rows - 2) / covered
    return parties, dict(zip(modes, votes, strict=True))


def _by_unit(baseline: Baseline | None, key: str, row_of: Mapping[str, int], size: Floats, blank: float) -> Floats:
    """The largest figure in each unit's rows. The whole race, if it has none, takes its units' mean by size."""
    column = np.full(len(size), blank)
    if baseline and (values := getattr(baseline, key)) is not None:
        np.fmax.at(column, _look_up(baseline.unit, row_of), values)
        if "" not in baseline.unit and (reference := 1 + np.flatnonzero(np.isfinite(column * size)[1:])).size:
            column[WHOLE_RACE] = np.average(column[reference], weights=size[reference])
    return column


def _look_up(texts: Texts, positions: Mapping[str, int]) -> Ints:
    return np.fromiter(map(positions.__getitem__, texts.tolist()), np.int64, len(texts))


@dataclass(frozen=True, eq=False)
class ReportingUnits:
    """One race's units, in order of group and id, and its cells, by unit and mode, whatever order the feed used."""

    race: str
    ballot: Ballot
    columns: list[int]  # each candidate's column in the ledger
    party_of: list[int | None]  # each candidate's party in the baseline
    reference: UnitReference
    may_grow: bool  # nothing says that these are all the units; the unit with no id stands for the others
    trusts_inputs: bool  # only the inputs say that these are all the units

    unit_id: list[str]
    unit_known: Ints  # row in `reference`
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
        return self.reference.votes_each * self.reference.electorate[self.unit_known]

    @cached_property
    def unit_unplaced(self) -> Bools:
        """Whether each unit holds only the votes that are in no unit."""
        return np.asarray((np.array(self.unit_id, object) == "") & (len(self.unit_id) > 1))

    @cached_property
    def unit_bucket(self) -> Bools:
        """Whether each unit is no area, but a county's mail or early votes."""
        names = self.reference.name[self.unit_known].tolist()
        return np.array([_is_bucket(name or unit) for unit, name in zip(self.unit_id, names, strict=True)])

    @cached_property
    def unit_unforetold(self) -> Bools:
        """Whether each unit is one that the inputs lack, in a race whose inputs were trusted to have them all."""
        return np.asarray((self.unit_known == UNKNOWN) & ~self.unit_unplaced & self.trusts_inputs)

    @cached_property
    def cell_size(self) -> Floats:
        """Each cell's votes in the baseline, NaN where it has none."""
        votes = row_sums(self.cell_baseline)
        return np.where(votes > 0, votes, np.nan)

    @cached_property
    def cell_usual(self) -> Floats:
        """The baseline's shares of the candidates' parties, NaN where there are none."""
        return self.by_candidate(self.cell_baseline, np.nan) / self.cell_size[:, None]

    def has_cells_of(self, other: Self) -> bool:
        """Whether the two differ at most in which cells the feed has listed."""
        return self is other or (
            (self.reference, self.unit_id, self.party_of) == (other.reference, other.unit_id, other.party_of)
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
        names = zip(self.unit_id, self.reference.name[self.unit_known].tolist(), strict=True)
        return {unit: name for unit, name in names if unit}


@lru_cache(1 << 16)
def _is_bucket(name: str) -> bool:
    return bucket_mode(precinct_of(name)) in ("mail", "early")
