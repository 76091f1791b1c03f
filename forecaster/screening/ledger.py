"""Folds reports into the counts that stand. A race's state depends only on its own changes, and on the time."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.lines import is_candidate
from forecaster.election.report import STATUSES, UNREADABLE, Report
from forecaster.screening import early_votes, judging, verdicts
from forecaster.screening.cells import EXPECTED, STATUS, Cells, grouped
from forecaster.screening.enrolment import enrol_candidates, enrol_cells, note_empty_units, usual_shares
from forecaster.screening.known import Known
from forecaster.screening.respelt_units import respellings
from forecaster.screening.roster import Roster
from forecaster.screening.sightings import Sightings
from forecaster.screening.slips import Slips
from forecaster.screening.snapshots import Past, keep_snapshots
from forecaster.screening.verdicts import Doubt, Fault

_STATUS_CODES = {status: float(code) for code, status in enumerate(STATUSES)} | {UNREADABLE: np.nan}


class Ledger:
    def __init__(self) -> None:
        self.cells = Cells()
        self.rosters: dict[str, Roster] = {}
        self.doubts: dict[int, Doubt] = {}  # by row, as are the next three
        self.vouched: dict[int, Ints] = {}  # the last count that an editor accepted
        self.settled: dict[int, Doubt] = {}  # the doubt that this ended
        self.rejected: dict[int, dict[int, int]] = {}  # by column: a figure that is left out while the feed gives it
        self.last_change = -np.inf  # of any count that stands
        self._seen = Sightings()
        self._before_reversal: dict[int, Past] = {}  # by row, until it next changes

    def take(self, report: Report, known: Known) -> None:
        now, counts, cells = report.time.timestamp(), report.counts, self.cells
        self.advance(now, known)
        if not len(counts):
            return
        columns = enrol_candidates(counts, cells, self.rosters, now)
        own_rows, new_units = enrol_cells(counts, cells, self.rosters, known)
        cells.pooled[own_rows, columns] = ~np.fromiter(map(is_candidate, counts.candidate.tolist()), bool, len(counts))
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
        wiped = np.zeros(len(rows), bool)
        wiped[changed] = early_votes.note_changes(cells, rows[changed], before[changed], now)
        changed[judging.answered(cells, rows, progress, stamp, self.doubts)] = True
        cells.rehearsal[rows] = test
        cells.reported_progress[rows] = np.where(np.isnan(progress), cells.reported_progress[rows], progress)
        namesakes = self._retire_respelt(new_units, rows, known, now) if new_units else []
        changed &= cells.listed[rows]
        note_empty_units(rows[cells.listed[rows]], cells, self.rosters)
        if changed.any():
            self._screen(rows[changed], stamp[changed], wiped[changed], known, now)
        for row in namesakes:
            self.doubts.setdefault(row, Doubt(Fault.NAMESAKE, now))
        self._take_progress(rows)
        for race in new_units.keys() | self._sheets_among(rows):
            self.rosters[race].note_if_final(cells, race)

    def advance(self, now: float, known: Known) -> None:
        """Lets the doubts that have stood long enough run out."""
        while (due := self.next_expiry()) <= now:
            ended = {row: doubt for row, doubt in sorted(self.doubts.items()) if doubt.until == due}
            for row, doubt in list(ended.items()):
                if doubt.fault is Fault.REHEARSAL and (until := early_votes.counted_from(self.cells, row)) > due:
                    self.doubts[row] = replace(ended.pop(row), until=until)
                else:
                    del self.doubts[row]
            self.judge_again([row for row, doubt in ended.items() if doubt.fault.held], known, due, has_waited=True)
            for row, doubt in ended.items():
                if doubt.fault is Fault.REHEARSAL:
                    self.doubts.setdefault(row, Doubt(Fault.EARLY, due))

    def judge_again(self, rows: list[int], known: Known, now: float, has_waited: bool = False) -> None:
        """Screens the feed's latest word on these rows, though it has not changed."""
        if len(chosen := np.array(rows, np.int64)):
            self._screen(chosen, self.cells.stamp[chosen], np.zeros(len(rows), bool), known, now, has_waited)
            self._take_progress(chosen)

    def overrule(self, row: int, votes: Ints, now: float) -> None:
        """Makes a count stand on an editor's word, so that it is neither judged nor taken for a correction."""
        if (votes != self.cells.votes[row]).any():
            self._accept(np.array([row]), votes[None], np.array([False]), now)
        self._take_progress(np.array([row]))

    def forget(self, races: Iterable[str]) -> None:
        """As if they had never been listed. Their reports may then be taken again from the start."""
        for race in sorted(self.rosters.keys() & races):
            del self.rosters[race]
            self._seen.forget(self.cells.units_row[race])
            self._drop(self.cells.remove(race))
        roots = list(self.cells.units_row.values())
        self.last_change = float(np.fmax.reduce(self.cells.changed_at[roots], initial=-np.inf))

    def _drop(self, rows: Iterable[int]) -> None:
        for row in rows:
            for by_row in (self.doubts, self.vouched, self.settled, self.rejected, self._before_reversal):
                by_row.pop(row, None)

    def vouched_for(self) -> list[int]:
        """The rows whose leader is still the one in the count that an editor accepted."""
        return [row for row, votes in self.vouched.items() if votes.argmax() == self.cells.votes[row].argmax()]

    def next_expiry(self) -> float:
        return min((doubt.until for doubt in self.doubts.values()), default=np.inf)

    def race_totals(self, races: Sequence[str]) -> Ints:
        return self.cells.race_totals(np.array([self.cells.units_row[race] for race in races]))

    def _sheets_among(self, rows: Ints) -> set[str]:
        """The races of those rows that have a status, or had one."""
        marked = rows[self.cells.reported_progress[rows, STATUS] > 0]
        races = {self.cells.keys[root][0] for root in np.unique(self.cells.root[marked]).tolist()}
        return races | {race for race, roster in self.rosters.items() if roster.is_final_sheet}

    def _retire_respelt(self, new_units: dict[str, set[str]], rows: Ints, known: Known, now: float) -> list[int]:
        """Drops places whose count goes on under a new spelling. Returns the rows of new ones that only may."""
        cells, unsure = self.cells, []
        reported = set(rows[cells.reported[rows].any(axis=1)].tolist())
        for race, units in sorted(new_units.items()):
            roster = self.rosters[race]
            for old, new, is_sure in respellings(race, units, reported, cells, roster, known):
                if not is_sure:
                    unsure += [cells.row_of[race, new, mode] for mode in roster.modes[new]]
                    continue
                retired = np.array(cells.rows_of_unit(race, old, roster.modes.pop(old)))
                cells.set_votes(retired, np.zeros_like(cells.votes[retired]))
                cells.listed[retired] = False
                roster.first_spelling[new] = roster.first_spelling.get(old, old)
                own = cells.rows_of_unit(race, new, roster.modes[new])
                cells.known_size[own] = known.sizes(race, [new], roster)
                roster.version += 1
                self._drop(retired.tolist())
        return unsure

    def _screen(
        self, rows: Ints, stamp: Floats, wiped: Bools, known: Known, now: float, has_waited: bool = False
    ) -> None:
        """`wiped` rows replace a test's votes, and so are judged as first reports."""
        cells, doubts = self.cells, self.doubts
        before, after, wiped_rows = cells.votes[rows] * ~wiped[:, None], cells.reported[rows], rows[wiped]
        is_old_copy = judging.old_copies(cells, rows, stamp, self._seen, doubts) & ~(wiped & ~after.any(axis=1))
        earlier = {at: doubts.pop(int(rows[at])) for at, _ in judging.among(rows, doubts)}
        is_new = (after != cells.votes[rows]).any(axis=1) | cells.unreadable[rows].any(axis=1)
        passes = np.ones(len(rows), bool)
        for fault, found in judging.whole_faults(cells, rows, before, is_old_copy, now).items():
            if has_waited and fault in judging.WAITS:
                continue
            for at in (found & is_new & passes).nonzero()[0].tolist():
                doubt = judging.doubt_of(cells, fault, int(rows[at]), before[at], after[at], now)
                since = earlier[at].since if at in earlier and earlier[at].fault is fault else now
                doubts[int(rows[at])], passes[at] = replace(doubt, since=since), False
        earlier_by_row = {int(rows[at]): doubt for at, doubt in earlier.items()}
        cells.stamp[rows[passes & is_new]] = stamp[passes & is_new]
        slips = Slips(cells, doubts, self.vouched, self.rejected, partial(usual_shares, cells, self.rosters, known))
        rows, after, is_own = slips.left_out(rows[passes], before[passes], earlier_by_row, now)
        is_own &= ~np.isin(rows, np.array(list(doubts), np.int64))
        is_own &= (cells.reported_at[rows] == now) | has_waited  # else an editor's word brought it in
        if wiped.any():
            is_own &= ~np.isin(rows, wiped_rows)
        if (moved := (after != cells.votes[rows]).any(axis=1)).any():
            self._accept(rows[moved], after[moved], is_own[moved], now, earlier_by_row)
        cells.snapshots[wiped_rows] = cells.snapshots_kept[wiped_rows] = 0  # a test's steps were no batches

    def _accept(
        self, rows: Ints, after: Ints, is_own: Bools, now: float, earlier: dict[int, Doubt] | None = None
    ) -> None:
        """Only a count that `is_own`, the feed's and whole, can be a correction."""
        cells = self.cells
        before, own_roots = cells.votes[rows], cells.root[rows]
        *_, roots = grouped(own_roots)
        place, races_before = roots.searchsorted(own_roots), cells.race_totals(roots)
        pasts = judging.among(rows, self._before_reversal)
        for at, _ in pasts:
            del self._before_reversal[int(rows[at])]
        fell = (after < before).any(axis=1) & is_own
        is_reversed = verdicts.reverses_lead(before, after) & fell if fell.any() else fell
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
            for row in rows[fell & verdicts.is_correction(before, after)].tolist():
                self._roster_of(row).corrections += 1
        self.doubts |= judging.flags(cells, rows[is_own], before[is_own], is_reversed[is_own], earlier or {}, now)
        moved = (races_before != races_after).any(axis=1)
        self._extend_paths(roots[moved], races_after[moved], now)

    def _extend_paths(self, roots: Ints, totals: Ints, now: float) -> None:
        for roster, own in zip(map(self._roster_of, roots.tolist()), totals, strict=True):
            roster.path.add(now, own[: len(roster.columns)])

    def _roster_of(self, row: int) -> Roster:
        return self.rosters[self.cells.keys[row][0]]

    def _take_progress(self, rows: Ints) -> None:
        """Expected votes, precincts and status stand or wait with the votes that they came with."""
        cells = self.cells
        votes = cells.votes[rows]
        stands = ((cells.reported[rows] == votes) & ~cells.unreadable[rows]).all(axis=1) & ~cells.rehearsal[rows]
        cells.progress[rows[stands]] = cells.reported_progress[rows[stands]]
        if len(unstarted := rows[stands & ~(votes | cells.parts[rows]).any(axis=1)]):
            cells.opening_expected[unstarted] = cells.progress[unstarted, EXPECTED]
