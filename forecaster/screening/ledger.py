"""Screens reports into the counts that stand. A race's state depends only on its own changes, and on the time."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.race import is_candidate
from forecaster.election.report import STATUSES, UNREADABLE, Report
from forecaster.screening import rules
from forecaster.screening.cells import EXPECTED, PRECINCTS, REPORTING, STATUS, Cells, grouped
from forecaster.screening.earlier_counts import CellBeforeCorrection, keep_snapshots
from forecaster.screening.extra_digits import LargeFigures
from forecaster.screening.new_rows import add_candidates, add_cells, note_empty_units, respellings, usual_shares
from forecaster.screening.race_listing import RaceInputs, RaceListing
from forecaster.screening.rules import Doubt, Fault, RecentCounts

_STATUS_CODES = {status: float(code) for code, status in enumerate(STATUSES)} | {UNREADABLE: np.nan}


class Ledger:
    """The counts that stand, the feed's latest word on each, and the doubts where the two differ."""

    def __init__(self) -> None:
        self.cells = Cells()
        self.listings: dict[str, RaceListing] = {}
        self.doubts: dict[int, Doubt] = {}  # by row, as are the next three
        self.vouched: dict[int, Ints] = {}  # the last count that an editor accepted
        self.settled: dict[int, Doubt] = {}  # the doubt that this ended
        self.rejected: dict[int, dict[int, int]] = {}  # by column: a figure that is left out while the feed gives it
        self.last_change = -np.inf  # of any count that stands
        self._seen = RecentCounts()
        self._before_reversal: dict[int, CellBeforeCorrection] = {}  # by row, until it next changes

    def take(self, report: Report, inputs: RaceInputs) -> None:
        """Records a report's rows, and screens those that changed."""
        now, counts, cells = report.time.timestamp(), report.counts, self.cells
        self.advance(now, inputs)
        if not len(counts):
            return
        columns = add_candidates(counts, cells, self.listings, now)
        own_rows, new_units = add_cells(counts, cells, self.listings, inputs, now)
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
        wiped[changed] = rules.note_changes(cells, rows[changed], before[changed], now)
        changed[rules.answered(cells, rows, progress, stamp, self.doubts)] = True
        cells.rehearsal[rows] = test
        cells.reported_progress[rows] = np.where(np.isnan(progress), cells.reported_progress[rows], progress)
        namesakes = self._retire_respelt(new_units, rows, inputs, now) if new_units else []
        changed &= cells.listed[rows]
        note_empty_units(rows[cells.listed[rows]], cells, self.listings)
        if changed.any():
            self._screen(rows[changed], stamp[changed], wiped[changed], inputs, now)
        for row in namesakes:
            self.doubts.setdefault(row, Doubt(Fault.NAMESAKE, now))
        self._take_progress(rows)

    def advance(self, now: float, inputs: RaceInputs) -> None:
        """Lets the doubts that have stood long enough run out."""
        while (due := self.next_expiry()) <= now:
            ended = {row: doubt for row, doubt in sorted(self.doubts.items()) if doubt.until == due}
            for row, doubt in list(ended.items()):
                if doubt.fault is Fault.REHEARSAL and (until := rules.counted_from(self.cells, row)) > due:
                    self.doubts[row] = replace(ended.pop(row), until=until)
                else:
                    del self.doubts[row]
            self.judge_again([row for row, doubt in ended.items() if doubt.fault.held], inputs, due, has_waited=True)
            for row, doubt in ended.items():
                if doubt.fault is Fault.REHEARSAL:
                    self.doubts.setdefault(row, Doubt(Fault.EARLY, due))

    def judge_again(self, rows: list[int], inputs: RaceInputs, now: float, has_waited: bool = False) -> None:
        """Screens the feed's latest word on these rows, though it has not changed."""
        if len(chosen := np.array(rows, np.int64)):
            self._screen(chosen, self.cells.stamp[chosen], np.zeros(len(rows), bool), inputs, now, has_waited)
            self._take_progress(chosen)

    def overrule(self, row: int, votes: Ints, now: float) -> None:
        """Makes a count stand on an editor's word, so that it is neither judged nor taken for a correction."""
        if (votes != self.cells.votes[row]).any():
            self._accept(np.array([row]), votes[None], np.array([False]), now)
        self._take_progress(np.array([row]))

    def forget(self, races: Iterable[str]) -> None:
        """Forgets races, as if they had never been listed. Their reports may then be taken again from the start."""
        for race in sorted(self.listings.keys() & races):
            del self.listings[race]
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

    def _retire_respelt(self, new_units: dict[str, set[str]], rows: Ints, inputs: RaceInputs, now: float) -> list[int]:
        """Drops units whose count goes on under a new spelling. Returns the rows of new ones that only may."""
        cells, unsure = self.cells, []
        reported = set(rows[cells.reported[rows].any(axis=1)].tolist())
        for race, units in sorted(new_units.items()):
            listing = self.listings[race]
            for old, new, is_sure in respellings(race, units, reported, cells, listing, inputs):
                if not is_sure:
                    unsure += [cells.row_of[race, new, mode] for mode in listing.modes[new]]
                    continue
                retired = np.array(cells.rows_of_unit(race, old, listing.retire(old)))
                cells.set_votes(retired, np.zeros_like(cells.votes[retired]))
                cells.listed[retired] = False
                listing.first_spelling[new] = listing.first_spelling.get(old, old)
                own = cells.rows_of_unit(race, new, listing.modes[new])
                cells.known_size[own] = inputs.sizes(race, [new], listing)
                listing.version += 1
                listing.note_if_final(cells, race)
                self._drop(retired.tolist())
        return unsure

    def _screen(
        self, rows: Ints, stamp: Floats, wiped: Bools, inputs: RaceInputs, now: float, has_waited: bool = False
    ) -> None:
        """Judges these rows' reported counts. `wiped` ones replace a test's votes, and count as first reports."""
        cells, doubts = self.cells, self.doubts
        before, after, wiped_rows = cells.votes[rows] * ~wiped[:, None], cells.reported[rows], rows[wiped]
        is_old_copy = rules.old_copies(cells, rows, stamp, self._seen, doubts) & ~(wiped & ~after.any(axis=1))
        earlier = {at: doubts.pop(int(rows[at])) for at, _ in rules.among(rows, doubts)}
        is_new = (after != cells.votes[rows]).any(axis=1) | cells.unreadable[rows].any(axis=1)
        passes = np.ones(len(rows), bool)
        for fault, found in rules.whole_faults(cells, rows, before, is_old_copy, now).items():
            if has_waited and fault in rules.WAITS:
                continue
            for at in (found & is_new & passes).nonzero()[0].tolist():
                doubt = rules.doubt_of(cells, fault, int(rows[at]), before[at], after[at], now)
                since = earlier[at].since if at in earlier and earlier[at].fault is fault else now
                doubts[int(rows[at])], passes[at] = replace(doubt, since=since), False
        earlier_by_row = {int(rows[at]): doubt for at, doubt in earlier.items()}
        cells.stamp[rows[passes & is_new]] = stamp[passes & is_new]
        slips = LargeFigures(
            cells, doubts, self.vouched, self.rejected, partial(usual_shares, cells, self.listings, inputs)
        )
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
        """Makes counts stand, and flags corrections. Only one that `is_own`, the feed's and whole, can be that."""
        cells = self.cells
        before, own_roots = cells.votes[rows], cells.root[rows]
        *_, roots = grouped(own_roots)
        position, races_before = roots.searchsorted(own_roots), cells.race_totals(roots)
        pasts = rules.among(rows, self._before_reversal)
        for at, _ in pasts:
            del self._before_reversal[int(rows[at])]
        fell = (after < before).any(axis=1) & is_own
        is_reversed = rules.reverses_lead(before, after) & fell if fell.any() else fell
        self._before_reversal |= {row: CellBeforeCorrection.of(cells, row) for row in rows[is_reversed].tolist()}

        keep_snapshots(cells, rows, after)
        cells.set_votes(rows, after)
        self._seen.add(cells, rows)
        races_after = cells.race_totals(roots)
        midway = (races_before + races_after).sum(axis=1)[position] / 2
        kept = np.minimum(before.sum(axis=1) / np.maximum(after.sum(axis=1), 1), 1)
        cells.arrival[rows] = kept * cells.arrival[rows] + (1 - kept) * midway
        cells.changed_at[rows] = cells.changed_at[roots] = now
        self.last_change = max(self.last_change, now)
        for at, past in pasts:
            past.restore_if_back(cells, rows[at])

        if fell.any():
            is_reversed |= fell & rules.reverses_lead(races_before, races_after)[position]
            for row in rows[fell & rules.is_correction(before, after)].tolist():
                self._listing_of(row).corrections += 1
        self.doubts |= rules.flags(cells, rows[is_own], before[is_own], is_reversed[is_own], earlier or {}, now)
        moved = (races_before != races_after).any(axis=1)
        self._extend_paths(roots[moved], races_after[moved], now)

    def _extend_paths(self, roots: Ints, totals: Ints, now: float) -> None:
        for listing, own in zip(map(self._listing_of, roots.tolist()), totals, strict=True):
            listing.path.add(now, own[: len(listing.columns)])

    def _listing_of(self, row: int) -> RaceListing:
        return self.listings[self.cells.keys[row][0]]

    def _take_progress(self, rows: Ints) -> None:
        """Takes expected votes, precincts and status, which stand or wait with the votes that they came with."""
        cells = self.cells
        votes = cells.votes[rows]
        stands = ((cells.reported[rows] == votes) & ~cells.unreadable[rows]).all(axis=1) & ~cells.rehearsal[rows]
        taken = rows[stands]
        before, after = cells.progress[taken], cells.reported_progress[taken]
        cells.progress[taken] = after
        turned = (before[:, STATUS] > 0) != (after[:, STATUS] > 0)
        turned |= (cells.whole[taken] == taken) & (_precincts_out(before) != _precincts_out(after))
        for race in {cells.keys[root][0] for root in set(cells.root[taken[turned]].tolist())}:
            self.listings[race].note_if_final(cells, race)
        if len(unstarted := rows[stands & ~(votes | cells.parts[rows]).any(axis=1)]):
            cells.opening_expected[unstarted] = cells.progress[unstarted, EXPECTED]


def _precincts_out(progress: Floats) -> Ints:
    """By row: 1 if some are said to be out, 2 if there are some and no number is reporting, or else 0."""
    reporting, precincts = progress[:, REPORTING], progress[:, PRECINCTS]
    return np.asarray((reporting < precincts) + 2 * (np.isnan(reporting) & (precincts > 0)))
