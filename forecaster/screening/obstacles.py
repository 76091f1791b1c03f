"""Why screening lets nobody be projected in a race, however sure the model is."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.election.forecast import RaceForecast
from forecaster.election.outcome import Outcome, outcome_of
from forecaster.election.race import Race, Rule, is_candidate, is_pool
from forecaster.election.report import CERTIFIED, further
from forecaster.matching.misspellings import alike_candidates
from forecaster.model.arrays.reporting_units import BLANK
from forecaster.screening import limits, rules
from forecaster.screening.cells import EXPECTED, Cells
from forecaster.screening.ledger import Ledger
from forecaster.screening.race_listing import RaceListing
from forecaster.screening.rules import Doubt, Fault, widened
from forecaster.screening.tally import ScreenedTally

NO_CLOSE = "The race has no closing time, so a test cannot be told from the count. Set polls_close."
MAY_BE_A_TEST = (
    "Its votes came before the polls closed and have not moved since, so they may be a test. "
    "If they are the whole count, mark the race complete."
)
LONE_NAME = "The feed has named no opponent, and may not have listed the whole ballot yet."
JUST_LISTED = "The feed has only just listed its places, all as final, and may yet add more."
LONE_COUNT = "The leader's only figure would lose without its last digit, and there is nothing yet to check it against."
IN_DOUBT = "A count in doubt could change the result."
WITHDRAWN = "The feed has gone back to an earlier count, which would change the result."

_CAUTION = 2  # a shift counts this many times over, as the forecast that it moves is itself unsure
_ALL_BUT_IN = 0.1  # of the counted votes, still to come


def obstacles(ledger: Ledger, tally: ScreenedTally, at: int, forecast: RaceForecast, now: float) -> Iterator[str]:
    """A sentence for each reason to project nobody in a race, whose index in the tally is `at`."""
    race, units = forecast.race, tally.index.races[at]
    if not (listing := ledger.listings.get(units.race)) or not listing.path.times:
        return
    is_vouched_for = tally.officials.status[at] > 0 or tally.status[at] == CERTIFIED
    if not race.polls_close:
        yield NO_CLOSE
    elif now >= race.polls_close.timestamp() and not is_vouched_for:
        if _may_be_a_test(ledger, tally, at):
            yield MAY_BE_A_TEST
        if _is_lone(listing, forecast, now):
            yield LONE_NAME
        elif now < sheet_wait_ends(listing, race) and not units.trusts_inputs:
            yield JUST_LISTED
        elif now < first_report_ends(listing, race) and not tally.status[at] and _is_unchecked(ledger, tally, at):
            yield LONE_COUNT
    yield from _misspellings(ledger, tally, at, listing, 1 if race.rule is Rule.PARTY_LIST else race.places)
    if units.race in tally.doubts:
        yield from _stakes(ledger, tally, at, forecast)


def first_report_ends(listing: RaceListing, race: Race) -> float:
    """Until when a feed may still fill in or mend its first report. One first seen long after the close is old."""
    return _wait_ends(listing.path.times[0], race) if listing.path.times else -np.inf


def sheet_wait_ends(listing: RaceListing, race: Race) -> float:
    """The same for the last feed that came with all its places final. Each feed of a sum has its own wait."""
    listed = max((part.listed_at for part in listing.parts.values() if part.is_final_sheet), default=-np.inf)
    return _wait_ends(listed, race) if listing.path.times and listed >= listing.path.times[0] else -np.inf


def _wait_ends(start: float, race: Race) -> float:
    if not race.polls_close:
        return -np.inf
    return min(start + limits.LISTING_WAIT.total_seconds(), (race.polls_close + limits.FIRST_VOTES_WAIT).timestamp())


def _is_unchecked(ledger: Ledger, tally: ScreenedTally, at: int) -> bool:
    """Whether the whole count is one cell's first, which an extra digit could explain, with no baseline."""
    index, own = tally.index, tally.index.cell_races.rows_of(at)
    rows = index.cell_row[own][tally.counted[own] > 0]
    if len(rows) != 1 or len(ledger.listings[index.races[at].race].path.times) > 1:
        return False
    first, second, *_ = *sorted(tally.race_votes[at], reverse=True), 0
    is_tenfold = max(limits.DIGIT_GAIN, limits.LEAP * second) <= first <= 10 * second
    return bool(is_tenfold and np.isnan(index.cell_usual[own]).all())


def _may_be_a_test(ledger: Ledger, tally: ScreenedTally, at: int) -> bool:
    cells, index = ledger.cells, tally.index
    root = cells.units_row[index.races[at].race]
    if np.isnan(cells.early_span[root, 0]) and np.isnan(cells.wiped_at[root]):
        return False
    own = index.cell_races.rows_of(at)
    rows = index.cell_row[own]
    is_accepted = np.array([row in ledger.vouched for row in rows.tolist()]) if ledger.vouched else rows == BLANK
    return rules.may_be_a_test(cells, root, rows, tally.counted[own] * ~is_accepted)


def _is_lone(listing: RaceListing, forecast: RaceForecast, now: float) -> bool:
    """Whether opponents may be missing: not if it was listed so before any votes, or has stayed so to its end."""
    names = [candidate.name for candidate in listing.ballot]
    if listing.listed_at < listing.path.times[0] or sum(map(is_candidate, names)) > forecast.race.votes_each:
        return False
    is_whole = any(map(is_pool, names)) or forecast.remaining < _ALL_BUT_IN * forecast.counted
    return now < first_report_ends(listing, forecast.race) or not is_whole


def _misspellings(ledger: Ledger, tally: ScreenedTally, at: int, listing: RaceListing, places: int) -> Iterator[str]:
    """Finds like names that may be one person. They are two if they have votes in the same units, and gain together."""
    units = tally.index.races[at]
    if (len(units.cell_row) == 1 and not listing.latecomers) or not (pairs := alike_candidates(units.ballot)):
        return
    votes = tally.votes_of(at)
    totals, ranked = votes.sum(axis=0), np.sort(votes.sum(axis=0))
    gaps = -np.diff(ranked[::-1])[:places]
    for pair in map(list, pairs):
        names, fewer = [units.ballot[each].name for each in pair], totals[pair].min()
        if not fewer or (fewer < limits.TRIVIAL_SHARE * totals.sum() and _CAUTION * fewer < gaps.min()):
            continue
        figures = units.cell_row[:, None], np.array(units.columns)[pair]
        if listing.latecomers.isdisjoint(names):
            are_two = (votes[~units.cell_unplaced][:, pair] > 0).all(axis=1).any()
        else:
            are_two = (ledger.cells.votes[figures] > ledger.cells.replaced[figures]).all(axis=1).any()
        if not are_two:
            yield (
                f"“{names[0]}” and “{names[1]}” may be one candidate, spelt in two ways. "
                "If so, give one the other's name under [names] in the config."
            )


def _stakes(ledger: Ledger, tally: ScreenedTally, at: int, forecast: RaceForecast) -> Iterator[str]:
    units, race = tally.index.races[at], forecast.race
    largest = float(tally.counted[tally.index.cell_races.rows_of(at)].max())
    stakes = stakes_of(ledger.cells, tally.doubts[units.race], largest)
    listing, rows = ledger.listings[units.race], forecast.candidates
    columns = [listing.columns[row.candidate] for row in rows]

    def outcome(votes: Floats) -> Outcome:
        return outcome_of(race, dict(zip((row.candidate for row in rows), votes.tolist(), strict=True)))

    counted = np.array([row.votes for row in rows], float)
    final = np.array([row.share for row in rows]) / 100 * (forecast.counted + forecast.remaining)
    shifts = stakes.shifts[:, columns]
    if len(shifts) and forecast.counted:
        # For each candidate, all the doubts that would help them against the favourite, and all that would harm them.
        helps = shifts - shifts[:, :1] > 0
        share_of_shift = shifts - shifts.sum(axis=1, keepdims=True) * final / final.sum()
        worst = [*(helps.T @ shifts), *((share_of_shift < 0).T @ shifts), *((share_of_shift > 0).T @ shifts)]
        result = outcome(final)
        if not all(outcome(np.maximum(final + _CAUTION * shift, 0)).is_like(result) for shift in worst):
            yield IN_DOUBT
            return
    if len(stakes.withdrawals):
        rest = np.maximum(counted + stakes.withdrawals[:, columns].sum(axis=0), 0)
        if not rest.any() or not outcome(rest).is_like(outcome(counted)):
            yield WITHDRAWN


class DoubtShifts(NamedTuple):
    """How far the doubts could move a race's totals. Each is (doubts, columns): each candidate's gain in votes."""

    shifts: Floats  # a doubt may have two rows, for the least and the most that it could be
    withdrawals: Floats  # of old copies, which would only put votes back among the uncounted


def stakes_of(cells: Cells, doubts: Mapping[int, Doubt], largest_cell: float) -> DoubtShifts:
    width = cells.votes.shape[1]
    shifts, withdrawals = [], []
    for row, doubt in doubts.items():
        if doubt.fault.misleads or doubt.fault is Fault.REJECTED or cells.rehearsal[row]:
            continue
        standing, columns = cells.totals(np.array([row]))[0], list(doubt.columns)
        reported = further(cells.reported[[row]], cells.parts[[row]])[0] * 1.0
        if doubt.fault is Fault.OLD_COPY:
            withdrawals.append(cells.reported[row] - cells.votes[row])
            continue
        shifts.append(reported - standing)
        otherwise, before = reported.copy(), widened(doubt.before, width)
        if doubt.fault is Fault.UNREADABLE:
            size = np.fmax.reduce([*cells.known_size[row], cells.reported_progress[row, EXPECTED], reported.sum()])
            otherwise[columns] += size or largest_cell
        elif doubt.fault in (Fault.LOST_DIGIT, Fault.FALL, Fault.ONE_SIDED):
            growth = np.delete(reported, columns).sum() / max(np.delete(before, columns).sum(), 1)
            otherwise[columns] = before[columns] * max(growth, 1)
        elif doubt.fault is Fault.EXTRA_DIGIT:
            otherwise[columns] /= 10
        else:
            continue
        shifts.append(otherwise - standing)
    return DoubtShifts(np.reshape(shifts, (-1, width)), np.reshape(withdrawals, (-1, width)))
