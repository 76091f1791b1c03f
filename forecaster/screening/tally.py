"""Copies what stands in the ledger at one moment into the model's arrays."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from forecaster.election.arrays import Floats, Ints, row_sums
from forecaster.election.totals import further
from forecaster.model.arrays.layout import Layout
from forecaster.model.arrays.places import BLANK
from forecaster.model.arrays.runs import Runs
from forecaster.model.arrays.sections import Sections
from forecaster.model.arrays.tally import Series, Signs, Tally, Votes
from forecaster.screening import limits
from forecaster.screening.cells import SNAPSHOTS, Cells
from forecaster.screening.known import Known
from forecaster.screening.ledger import Ledger
from forecaster.screening.shapes import odd_figures
from forecaster.screening.statements import Statement, stated
from forecaster.screening.swaps import swapped_cells
from forecaster.screening.verdicts import Doubt, Fault


@dataclass(frozen=True, eq=False)
class ScreenedTally(Tally):
    doubts: dict[str, dict[int, Doubt]]  # by race and row of the ledger, whether held or only flagged


def tally_of(
    ledger: Ledger, inputs: Known, sections: Sections, time: float, statements: list[Statement]
) -> ScreenedTally:
    cells, layout = ledger.cells, sections.night
    votes, odd = zip(*(_votes(ledger, section.layout) for section in sections.each), strict=True)
    race_signs = _signs(cells, np.array([cells.row_of.get((race.race, "", ""), BLANK) for race in layout.places]))
    said = stated(statements, ledger.rosters, layout, sections.of_cells([own.counted for own in votes]))
    started, begun = _starts(ledger, inputs, [race.race for race in layout.places])
    night_ends = started + limits.ELECTION_NIGHT.total_seconds()
    return ScreenedTally(
        sections=sections,
        votes=list(votes),
        series=[_series(cells, part.layout, own) for part, own in zip(sections.each, votes, strict=True)],
        time=time,
        cell_signs=_signs(cells, np.where(layout.cell_unplaced, BLANK, layout.cell_row)),
        unit_signs=_signs(cells, np.where(layout.unit_unplaced, BLANK, layout.unit_row)),
        race_signs=replace(race_signs, status=np.fmax(race_signs.status, said.status) * (said.is_open == 0)),
        hours_counting=np.fmax(time - started, 0) / 3600,
        hours_with_votes=np.fmax(time - begun, 0) / 3600,
        night_ends=night_ends,
        first_night=_first_night(ledger, layout, night_ends),
        stated=said,
        doubts=_doubts(ledger, odd),
    )


def _starts(ledger: Ledger, inputs: Known, races: list[str]) -> tuple[Floats, Floats]:
    """When each race's clock starts, and when its first votes came.

    A count first seen long after its polls closed may be an old one played again. Its clock then starts late, and
    its first votes are taken to be infinitely old.
    """
    rosters, closes = map(ledger.rosters.get, races), np.array(list(map(inputs.closes, races)))
    first = np.array([roster.path.times[0] if roster and roster.path.times else np.nan for roster in rosters])
    started = np.where(np.isfinite(closes), np.fmax(closes, first - limits.FIRST_VOTES_WAIT.total_seconds()), first)
    return started, np.where(first > closes + limits.LATEST_START.total_seconds(), -np.inf, first)


def _votes(ledger: Ledger, layout: Layout) -> tuple[Votes, dict[int, Doubt]]:
    """The votes that stand in one block, and by row the doubts that only a look at the whole race raises."""
    cells, rows, race = ledger.cells, layout.cell_row, layout.cell_race
    columns, on_ballot = layout.columns.take(race, axis=0), layout.on_ballot.take(race, axis=0)
    used = layout.columns.max() + 1  # the ledger is as wide as the night's longest ballot
    own, below, less = cells.votes[rows, :used], cells.parts[rows, :used], cells.parts[layout.cell_less, :used]
    votes = (further(further(own, below), less) - less)[np.arange(len(rows))[:, None], columns] * (on_ballot * 1.0)
    counted = row_sums(votes)

    odd = _odd_cells(ledger, layout, votes, counted)
    flagged = [*odd, *(row for row, doubt in ledger.doubts.items() if doubt.fault.misleads or doubt.mixed)]
    doubted = np.isin(rows, flagged) if flagged else np.zeros(len(rows), bool)
    return Votes(votes, counted, cells.arrival[rows], doubted), odd


def _odd_cells(ledger: Ledger, layout: Layout, votes: Floats, counted: Floats) -> dict[int, Doubt]:
    cells, rows = ledger.cells, layout.cell_row
    odd = {
        row: Doubt(Fault.SWAP, cells.changed_at[row], before=tuple(cells.replaced[row].tolist()))
        for row in rows[swapped_cells(layout, votes, counted)].tolist()
    }
    for cell, (fault, place) in odd_figures(cells, layout, votes, counted).items():
        row, column = int(rows[cell]), int(layout.columns[layout.cell_race[cell], place])
        before = tuple(cells.replaced[row].tolist())
        odd.setdefault(row, Doubt(fault, cells.changed_at[row], before=before, columns=(column,)))
    for row in ledger.vouched_for() if odd else ():
        odd.pop(row, None)
    return odd


def _signs(cells: Cells, rows: Ints) -> Signs:
    expected, reporting, precincts, status = cells.progress.take(rows, axis=0).T.copy()
    precincts = np.where((precincts > 0) & (reporting >= 0), precincts, np.nan)
    return Signs(expected, cells.opening_expected[rows], reporting, precincts, status, cells.changed_at[rows])


def _series(cells: Cells, layout: Layout, present: Votes) -> Series:
    """Doubted cells have no earlier counts."""
    kept = cells.snapshots_kept[np.where(layout.cell_unplaced | present.doubted, BLANK, layout.cell_row)]
    by_cell = Runs(np.arange(len(kept)).repeat(kept + 1))
    cell, race = by_cell.of_row, layout.cell_race[by_cell.of_row]
    # A present count reads the slot before its cell's first, and is then put right.
    slot = layout.cell_row[cell] * SNAPSHOTS + np.arange(len(cell)) - by_cell.starts[cell] - 1
    places = slot[:, None] * cells.snapshots.shape[2] + layout.columns.take(race, axis=0)
    votes = np.multiply(cells.snapshots.take(places), layout.on_ballot.take(race, axis=0), dtype=float)
    precincts = cells.snapshot_precincts.take(slot).astype(float)
    votes[by_cell.starts], precincts[by_cell.starts] = present.present, np.nan
    return Series(by_cell, votes, row_sums(votes), precincts)


def _first_night(ledger: Ledger, layout: Layout, ends: Floats) -> Floats:
    votes = np.full(len(ends), np.nan)
    for race in np.flatnonzero(ends < ledger.last_change).tolist():
        if roster := ledger.rosters.get(layout.places[race].race):
            votes[race] = roster.path.counted_at(ends[race])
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
