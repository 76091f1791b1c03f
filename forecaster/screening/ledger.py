"""Folds reports into the counts that stand. A race's state depends only on its own changes, and on the time."""

from collections.abc import Iterable, Sequence

import numpy as np

from forecaster.election.arrays import Floats, Ints
from forecaster.election.report import UNREADABLE, Report
from forecaster.screening import judging, limits, verdicts
from forecaster.screening.cells import EXPECTED, REPORTING, STATUS, STATUSES, Cells, grouped
from forecaster.screening.enrolment import Known, enrol_candidates, enrol_cells, note_empty_units
from forecaster.screening.roster import Roster
from forecaster.screening.sightings import Sightings
from forecaster.screening.snapshots import Past, keep_snapshots
from forecaster.screening.verdicts import Doubt, Fault

_STATUS_CODES = {status: float(code) for code, status in enumerate(STATUSES)} | {UNREADABLE: np.nan}


class Ledger:
    def __init__(self) -> None:
        self.cells = Cells()
        self.rosters: dict[str, Roster] = {}
        self.doubts: dict[int, Doubt] = {}  # by row
        self.vouched: dict[int, Ints] = {}  # by row: the last count that an editor accepted
        self.last_change = -np.inf  # of any count that stands
        self._seen = Sightings()
        self._before_reversal: dict[int, Past] = {}  # by row, until it next changes

    def take(self, report: Report, known: Known) -> None:
        now, counts, cells = report.time.timestamp(), report.counts, self.cells
        self.advance(now)
        if not len(counts):
            return
        columns = enrol_candidates(counts, cells, self.rosters)
        own_rows = enrol_cells(counts, cells, self.rosters, known)
        order, starts, rows = grouped(own_rows)
        status = np.fromiter(map(_STATUS_CODES.__getitem__, counts.status.tolist()), float, len(counts))
        said = (counts.expected_votes, counts.precincts_reporting, counts.precincts_total, status)
        by_cell = np.fmax.reduceat(np.array([*said, counts.stamp, counts.test])[:, order], starts, axis=1)
        progress, stamp, test = by_cell[:-2].T, by_cell[-2], by_cell[-1] > 0

        before, was_unreadable = cells.reported[rows], cells.unreadable[rows]
        cells.unreadable[own_rows, columns] = unreadable = np.isnan(status)
        cells.reported[own_rows, columns] = np.where(unreadable, cells.reported[own_rows, columns], counts.votes)
        changed = ((cells.reported[rows] != before) | (cells.unreadable[rows] != was_unreadable)).any(axis=1)
        changed |= test != cells.rehearsal[rows]
        changed[judging.answered(cells, rows, progress, stamp, self.doubts)] = True
        cells.rehearsal[rows] = test
        cells.highest_expected[rows] = np.fmax(cells.highest_expected[rows], progress[:, EXPECTED])
        cells.reported_progress[rows] = np.where(np.isnan(progress), cells.reported_progress[rows], progress)
        note_empty_units(rows, cells, self.rosters)
        if changed.any():
            self._screen(rows[changed], stamp[changed], now)
        self._take_progress(rows)

    def advance(self, now: float) -> None:
        """Lets the doubts that have stood long enough run out."""
        while (due := self.next_expiry()) <= now:
            ended = {row: doubt for row, doubt in self.doubts.items() if doubt.until == due}
            for row in ended:
                del self.doubts[row]
            if len(rows := np.array(sorted(row for row, doubt in ended.items() if doubt.fault.held), dtype=np.int64)):
                self._accept(rows, self.cells.reported[rows], due)
                self._take_progress(rows)

    def accept(self, row: int, now: float) -> None:
        """An editor's word that the feed's latest count is right, so that it may also grow from there."""
        rows, cells = np.array([row]), self.cells
        if (cells.reported[row] != cells.votes[row]).any():
            self._accept(rows, cells.reported[rows], now)
            self._take_progress(rows)
        self.doubts.pop(row, None)
        self.vouched[row] = cells.votes[row].copy()

    def reject(self, row: int, now: float) -> None:
        """An editor's word that it is wrong: the count before it stands until the feed gives another."""
        rows, cells = np.array([row]), self.cells
        if (cells.reported[row] == cells.votes[row]).all():
            self._accept(rows, cells.replaced[rows], now)
            cells.progress[row, [REPORTING, STATUS]] = np.nan  # they came with the rejected votes
        self.vouched.pop(row, None)
        self.doubts[row] = Doubt(Fault.REJECTED, now)

    def forget(self, races: Iterable[str]) -> None:
        """As if they had never been listed. Their reports may then be taken again from the start."""
        for race in sorted(self.rosters.keys() & races):
            del self.rosters[race]
            self._seen.forget(self.cells.units_row[race])
            for row in self.cells.remove(race):
                for by_row in (self.doubts, self.vouched, self._before_reversal):
                    by_row.pop(row, None)
        roots = list(self.cells.units_row.values())
        self.last_change = float(np.fmax.reduce(self.cells.changed_at[roots], initial=-np.inf))

    def vouched_for(self) -> list[int]:
        """The rows whose leader is still the one in the count that an editor accepted."""
        return [row for row, votes in self.vouched.items() if votes.argmax() == self.cells.votes[row].argmax()]

    def next_expiry(self) -> float:
        return min((doubt.until for doubt in self.doubts.values()), default=np.inf)

    def race_totals(self, races: Sequence[str]) -> Ints:
        return self.cells.race_totals(np.array([self.cells.units_row[race] for race in races]))

    def _screen(self, rows: Ints, stamp: Floats, now: float) -> None:
        cells, doubts = self.cells, self.doubts
        after = cells.reported[rows]
        is_new = (after != cells.votes[rows]).any(axis=1) | cells.unreadable[rows].any(axis=1)
        is_old_copy = judging.old_copies(cells, rows, stamp, self._seen, doubts)
        waiting = {at: doubts.pop(int(rows[at])) for at, doubt in judging.among(rows, doubts) if doubt.fault.held}
        for fault, found in judging.faults_of(cells, rows, is_old_copy, self.vouched, now).items():
            for at in (found & is_new).nonzero()[0].tolist():
                until = now + limits.OLD_COPY_WAIT.total_seconds() if fault is Fault.OLD_COPY else np.inf
                since = waiting[at].since if at in waiting and waiting[at].fault is fault else now
                doubts[int(rows[at])], is_new[at] = Doubt(fault, since, until), False
        if len(rows := rows[is_new]):
            cells.stamp[rows] = stamp[is_new]
            self._accept(rows, after[is_new], now)

    def _accept(self, rows: Ints, after: Ints, now: float) -> None:
        cells = self.cells
        before, own_roots = cells.votes[rows], cells.root[rows]
        *_, roots = grouped(own_roots)
        place, races_before = roots.searchsorted(own_roots), cells.race_totals(roots)
        pasts = judging.among(rows, self._before_reversal)
        for at, _ in pasts:
            del self._before_reversal[int(rows[at])]
        fell = (after < before).any(axis=1)
        is_reversed = verdicts.reverses_lead(before, after) if fell.any() else fell
        self._before_reversal |= {row: Past.of(cells, row) for row in rows[is_reversed].tolist()}

        keep_snapshots(cells, rows, after)
        cells.set_votes(rows, after)
        self._seen.add(cells, rows)
        races_after = cells.race_totals(roots)
        midway = (races_before + races_after).sum(axis=1)[place] / 2
        kept = np.minimum(before.sum(axis=1) / np.maximum(after.sum(axis=1), 1), 1)
        cells.arrival[rows] = kept * cells.arrival[rows] + (1 - kept) * midway
        cells.changed_at[rows] = cells.changed_at[roots] = now
        self.last_change = max(self.last_change, now)
        for at, past in pasts:
            past.restore_if_back(cells, rows[at])

        if fell.any():
            is_reversed |= fell & verdicts.reverses_lead(races_before, races_after)[place]
            self._note_corrections(rows[verdicts.is_correction(before, after)], rows[is_reversed], now)
        moved = (races_before != races_after).any(axis=1)
        self._extend_paths(roots[moved], races_after[moved], now)

    def _note_corrections(self, corrected: Ints, reversing: Ints, now: float) -> None:
        for row in corrected.tolist():
            self._roster_of(row).corrections += 1
        for row in reversing.tolist():
            self.doubts[row] = Doubt(Fault.REVERSAL, now, now + limits.REVERSAL_WAIT.total_seconds())

    def _extend_paths(self, roots: Ints, totals: Ints, now: float) -> None:
        for roster, own in zip(map(self._roster_of, roots.tolist()), totals, strict=True):
            roster.path.add(now, own[: len(roster.columns)])

    def _roster_of(self, row: int) -> Roster:
        return self.rosters[self.cells.keys[row][0]]

    def _take_progress(self, rows: Ints) -> None:
        """Expected votes, precincts and status stand or wait with the votes that they came with."""
        cells = self.cells
        votes = cells.votes[rows]
        stands = (
            (cells.reported[rows] == votes).all(axis=1) & ~cells.rehearsal[rows] & ~cells.unreadable[rows].any(axis=1)
        )
        cells.progress[rows[stands]] = cells.reported_progress[rows[stands]]
        if len(unstarted := rows[stands & ~(votes | cells.parts[rows]).any(axis=1)]):
            cells.opening_expected[unstarted] = cells.progress[unstarted, EXPECTED]
