"""Copies what stands in the ledger at one moment into the model's arrays."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from forecaster.election.arrays import Floats, Ints, row_sums
from forecaster.election.report import further
from forecaster.matching.names import match_parties
from forecaster.model.arrays.cell_index import Blocks, CellIndex
from forecaster.model.arrays.reporting_units import BLANK, UNKNOWN, WHOLE_RACE, ReportingUnits, UnitReference
from forecaster.model.arrays.segments import Segments
from forecaster.model.arrays.tally import CellVotes, Progress, Series, Tally
from forecaster.screening import limits
from forecaster.screening.cells import SNAPSHOTS, Cells
from forecaster.screening.decisions import Statement, official_estimates
from forecaster.screening.ledger import Ledger
from forecaster.screening.outliers import odd_figures, swapped_cells
from forecaster.screening.race_listing import RaceInputs, RaceListing
from forecaster.screening.rules import Doubt, Fault

_USUAL_MODE = "election_day"


def cut_race(race: str, listing: RaceListing, cells: Cells, inputs: RaceInputs, by_unit: bool) -> ReportingUnits:
    reference, listed_rows = inputs.reference(race), inputs.rows(race, sorted(listing.modes), listing)
    may_grow, trusts_inputs = _room_to_grow(listing, listed_rows, reference) if by_unit else (False, False)
    units = _units(listed_rows, reference, may_grow) if by_unit else {"": WHOLE_RACE}
    modes = _modes(
        [listing.modes[unit] for unit in units if unit in listing.modes and (unit or not by_unit)], reference
    )
    keys: list[tuple[int, str, int]] = []
    for at, unit in enumerate(units):
        listed = listing.modes.get(unit, ())
        whole = not modes or listed == {""} or (by_unit and not unit)
        own = [""] if whole else ["", *modes] if "" in listed else modes
        keys += [(at, mode, cells.row_of.get((race, unit, mode), BLANK)) for mode in own]
    unit_known = np.array(list(units.values()))
    cell_unit, cell_mode, cell_row = map(np.array, zip(*keys, strict=True))
    in_no_unit = (np.array(list(units)) == "")[cell_unit] & by_unit
    in_no_mode = (cell_mode == "") & (np.bincount(cell_unit)[cell_unit] > 1)
    baseline = np.zeros((len(keys), len(reference.parties)))
    for mode, votes in reference.baseline.items():
        chosen = (cell_mode == mode) & ~in_no_mode
        baseline[chosen] = votes[unit_known[cell_unit[chosen]]]
    return ReportingUnits(
        race=race,
        ballot=listing.ballot,
        columns=[listing.columns[candidate.name] for candidate in listing.ballot],
        party_of=match_parties(listing.ballot, reference.parties),
        reference=reference,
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


def _room_to_grow(listing: RaceListing, rows: Mapping[str, int], reference: UnitReference) -> tuple[bool, bool]:
    """Whether the race may have more units than are known, and whether only the inputs say that it has not."""
    if listing.lacks_precincts and not _awaited(rows, reference):
        return True, False
    partial = [part for part in listing.parts.values() if not part.lists_all_units]
    unknown = [part for part in partial if not _has_all_units([rows[unit] for unit in part.units], reference)]
    return not all(part.is_final_sheet for part in unknown), bool(partial) and not unknown


def _has_all_units(rows: list[int], reference: UnitReference) -> bool:
    """Whether the inputs list all of a feed's units. Those on other units, such as regions for precincts, do not."""
    return reference.lists_all_units and 2 * sum(row > WHOLE_RACE for row in rows) > len(rows)


def _awaited(rows: Mapping[str, int], reference: UnitReference) -> dict[str, int]:
    """The inputs' units that the feed has yet to list."""
    if not (matched := {row for unit, row in rows.items() if unit} - {UNKNOWN}):
        return {}  # the inputs describe other units than the feed's, and would be counted twice
    return {unit: row for unit, row in reference.row_of.items() if unit and row not in matched}


def _units(rows: Mapping[str, int], reference: UnitReference, may_grow: bool) -> dict[str, int]:
    """Each unit's id, as the feed spells it where it has, and its row in `reference`."""
    units = {**rows, "": UNKNOWN} if may_grow or "" in rows else dict(rows)
    units |= _awaited(rows, reference)
    names = [*reference.row_of, ""]
    return dict(sorted(units.items(), key=lambda item: (reference.group[item[1]], names[item[1]], item[0])))


def _modes(listed: list[set[str]], reference: UnitReference) -> list[str]:
    modes = set().union(*listed) - {""}
    if len(modes) == 1:  # the feed lists modes as they come, so there are more
        modes |= reference.baseline.keys() - {""} or {_USUAL_MODE}
    elif set().union(*listed) == {"early", "mail"}:  # both are counted first, and no total holds the day's votes
        modes.add(_USUAL_MODE)
    elif modes & reference.baseline.keys():  # mail is often listed last
        modes |= reference.baseline.keys() & {"mail"}
    return sorted(modes)


@dataclass(frozen=True, eq=False)
class ScreenedTally(Tally):
    doubts: dict[str, dict[int, Doubt]]  # by race and row of the ledger, whether held or only flagged


def tally_of(
    ledger: Ledger, inputs: RaceInputs, blocks: Blocks, time: float, statements: list[Statement]
) -> ScreenedTally:
    cells, index = ledger.cells, blocks.night
    votes, odd = zip(*(_votes(ledger, block.cell_index) for block in blocks.each), strict=True)
    race_progress = _progress(cells, np.array([cells.row_of.get((race.race, "", ""), BLANK) for race in index.races]))
    said = official_estimates(statements, ledger, index, blocks.of_cells([own.counted for own in votes]))
    started, begun = _starts(ledger, inputs, [race.race for race in index.races])
    night_ends = started + limits.ELECTION_NIGHT.total_seconds()
    return ScreenedTally(
        blocks=blocks,
        votes=list(votes),
        series=[_series(cells, part.cell_index, own) for part, own in zip(blocks.each, votes, strict=True)],
        time=time,
        cell_progress=_progress(cells, np.where(index.cell_unplaced, BLANK, index.cell_row)),
        unit_progress=_progress(cells, np.where(index.unit_unplaced, BLANK, index.unit_row)),
        race_progress=replace(race_progress, status=np.fmax(race_progress.status, said.status) * (said.is_open == 0)),
        hours_counting=np.fmax(time - started, 0) / 3600,
        hours_with_votes=np.fmax(time - begun, 0) / 3600,
        night_ends=night_ends,
        first_night=_first_night(ledger, index, night_ends),
        officials=said,
        doubts=_doubts(ledger, odd),
    )


def _starts(ledger: Ledger, inputs: RaceInputs, races: list[str]) -> tuple[Floats, Floats]:
    """When each race's clock starts, and when its first votes came.

    A count first seen long after its polls closed may be an old one played again. Its clock then starts late, and
    its first votes are taken to be infinitely old.
    """
    listings, closes = map(ledger.listings.get, races), np.array(list(map(inputs.closes, races)))
    first = np.array([listing.path.times[0] if listing and listing.path.times else np.nan for listing in listings])
    started = np.where(np.isfinite(closes), np.fmax(closes, first - limits.FIRST_VOTES_WAIT.total_seconds()), first)
    return started, np.where(first > closes + limits.LATEST_START.total_seconds(), -np.inf, first)


def _votes(ledger: Ledger, index: CellIndex) -> tuple[CellVotes, dict[int, Doubt]]:
    """The votes that stand in one block, and by row the doubts that only a look at the whole race raises."""
    cells, rows, race = ledger.cells, index.cell_row, index.cell_race
    columns, on_ballot = index.columns.take(race, axis=0), index.on_ballot.take(race, axis=0)
    used = index.columns.max() + 1  # the ledger is as wide as the night's longest ballot
    own, below, less = cells.votes[rows, :used], cells.parts[rows, :used], cells.parts[index.cell_less, :used]
    votes = (further(further(own, below), less) - less)[np.arange(len(rows))[:, None], columns] * (on_ballot * 1.0)
    counted = row_sums(votes)

    odd = _odd_cells(ledger, index, votes, counted)
    flagged = [*odd, *(row for row, doubt in ledger.doubts.items() if doubt.fault.misleads or doubt.mixed)]
    doubted = np.isin(rows, flagged) if flagged else np.zeros(len(rows), bool)
    return CellVotes(votes, counted, cells.arrival[rows], doubted), odd


def _odd_cells(ledger: Ledger, index: CellIndex, votes: Floats, counted: Floats) -> dict[int, Doubt]:
    cells, rows = ledger.cells, index.cell_row
    odd = {
        row: Doubt(Fault.SWAP, cells.changed_at[row], before=tuple(cells.replaced[row].tolist()))
        for row in rows[swapped_cells(index, votes, counted)].tolist()
    }
    for cell, (fault, position) in odd_figures(cells, index, votes, counted).items():
        row, column = int(rows[cell]), int(index.columns[index.cell_race[cell], position])
        before = tuple(cells.replaced[row].tolist())
        odd.setdefault(row, Doubt(fault, cells.changed_at[row], before=before, columns=(column,)))
    for row in ledger.vouched_for() if odd else ():
        odd.pop(row, None)
    return odd


def _progress(cells: Cells, rows: Ints) -> Progress:
    expected, reporting, precincts, status = cells.progress.take(rows, axis=0).T.copy()
    precincts = np.where((precincts > 0) & (reporting >= 0), precincts, np.nan)
    return Progress(expected, cells.opening_expected[rows], reporting, precincts, status, cells.changed_at[rows])


def _series(cells: Cells, index: CellIndex, present: CellVotes) -> Series:
    """Each cell's present and earlier counts. Doubted cells have no earlier ones."""
    kept = cells.snapshots_kept[np.where(index.cell_unplaced | present.doubted, BLANK, index.cell_row)]
    by_cell = Segments(np.arange(len(kept)).repeat(kept + 1))
    cell, race = by_cell.of_row, index.cell_race[by_cell.of_row]
    # A present count reads the slot before its cell's first, and is then put right.
    slot = index.cell_row[cell] * SNAPSHOTS + np.arange(len(cell)) - by_cell.starts[cell] - 1
    positions = slot[:, None] * cells.snapshots.shape[2] + index.columns.take(race, axis=0)
    votes = np.multiply(cells.snapshots.take(positions), index.on_ballot.take(race, axis=0), dtype=float)
    precincts = cells.snapshot_precincts.take(slot).astype(float)
    votes[by_cell.starts], precincts[by_cell.starts] = present.present, np.nan
    return Series(by_cell, votes, row_sums(votes), precincts)


def _first_night(ledger: Ledger, index: CellIndex, ends: Floats) -> Floats:
    votes = np.full(len(ends), np.nan)
    for race in np.flatnonzero(ends < ledger.last_change).tolist():
        if listing := ledger.listings.get(index.races[race].race):
            votes[race] = listing.path.counted_at(ends[race])
    return votes


def _doubts(ledger: Ledger, odd: Iterable[dict[int, Doubt]]) -> dict[str, dict[int, Doubt]]:
    """Every doubt, by race and row. A total that only repeats a part's fault is left out."""
    cells, doubts = ledger.cells, {row: doubt for own in odd for row, doubt in own.items()} | ledger.doubts
    echoes = {(total, doubt.fault) for row, doubt in doubts.items() for total in cells.totals_of(row)}
    by_race: dict[str, dict[int, Doubt]] = {}
    for row, doubt in doubts.items():
        if (row, doubt.fault) not in echoes:
            by_race.setdefault(cells.keys[row][0], {})[row] = doubt
    return by_race
