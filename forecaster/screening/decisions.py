"""Editors' word on a count: accepting or rejecting it, officials' figures of ballots left, and marks of its end."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.election.decision import Act, Decision
from forecaster.election.report import STATUSES
from forecaster.model.arrays.cell_index import CellIndex
from forecaster.model.arrays.reporting_units import WHOLE_RACE
from forecaster.model.arrays.tally import BallotsLeft, OfficialEstimates
from forecaster.screening.cells import REPORTING, STATUS
from forecaster.screening.ledger import Ledger
from forecaster.screening.race_listing import RaceInputs, RaceListing
from forecaster.screening.rules import TOO_LARGE, Doubt, Fault, widened

_OVERRUN = 0.1  # of an official's figure: once the count has passed it by more, the figure was wrong


class Statement(NamedTuple):
    decision: Decision
    unit: str  # its id at the time
    counted: int  # in its race or unit, when it was entered
    totals: tuple[int, ...] = ()  # the race's then, by the ledger's column


def official_estimates(
    statements: list[Statement], ledger: Ledger, index: CellIndex, counted: Floats
) -> OfficialEstimates:
    """The statements as arrays, given each cell's counted votes."""
    by_unit, by_race = index.cell_units.sum(counted), index.cell_races.sum(counted)
    units, races = (BallotsLeft(*np.full((2, len(each)), np.nan)) for each in (by_unit, by_race))
    status, is_open, overtaken = np.full(len(by_race), np.nan), np.zeros(len(by_race)), []
    for (decision, _, then, totals), race, unit in _placed(statements, ledger.listings, index):
        said, at, now = (races, race, by_race[race]) if unit is None else (units, unit, by_unit[unit])
        left = (decision.number or 0) * index.races[race].reference.votes_each
        # A mark vouches for the figures that the editor saw, and two that are swapped leave the total as it was.
        has_gained = decision.kind is not Act.LEFT and totals and _has_gained(ledger, decision.race, totals)
        if has_gained or now > then + left * (1 + _OVERRUN):
            overtaken.append(decision)
        elif decision.kind is Act.LEFT:
            # A correction that takes votes away leaves no more ballots to count.
            said.final[at], said.left[at] = min(then, now) + left, left
            is_open[race] += now < then + left
        else:
            status[race] = STATUSES.index(decision.kind)
    return OfficialEstimates(units, races, status, is_open, overtaken)


def _has_gained(ledger: Ledger, race: str, totals: tuple[int, ...]) -> bool:
    now = ledger.race_totals([race])[0]
    return bool((now > widened(totals, len(now))).any())


def with_statement(statements: list[Statement], new: Statement) -> list[Statement]:
    """Adds a statement. A mark replaces all that was said of its race; a figure, the mark and its unit's figure."""
    decision = new.decision

    def is_replaced(old: Decision) -> bool:
        return old.race == decision.race and (old.unit == decision.unit or not old.kind is decision.kind is Act.LEFT)

    kept = [each for each in statements if not is_replaced(each.decision)]
    return kept if decision.kind is Act.COUNTING else [*kept, new]


def _placed(
    statements: list[Statement], listings: Mapping[str, RaceListing], index: CellIndex
) -> Iterator[tuple[Statement, int, int | None]]:
    """Each with the index of its race and of its unit, which the feed may since have listed under another id."""
    race_at = {race_units.race: at for at, race_units in enumerate(index.races)} if statements else {}
    for statement in statements:
        if (race := race_at.get(statement.decision.race)) is None:
            continue
        race_units, unit = index.races[race], statement.unit
        first = (listings.get(race_units.race) or RaceListing()).first_spelling
        is_it = np.array([first.get(own, own) == first.get(unit, unit) for own in race_units.unit_id])
        is_it = is_it if is_it.any() else race_units.unit_known == race_units.reference.row_of.get(unit, WHOLE_RACE)
        if not unit:
            yield statement, race, None
        elif is_it.any():
            yield statement, race, index.unit_races.starts[race] + is_it.argmax()


def accept(ledger: Ledger, row: int, column: int | None, inputs: RaceInputs, now: float) -> None:
    """Accepts the feed's latest count, so that it may also grow from there. Other rejected figures stay out."""
    cells, echoes, before = ledger.cells, _echoes(ledger, row), ledger.cells.votes[row].copy()
    for each in (row, *echoes):
        others = {at: votes for at, votes in ledger.rejected.pop(each, {}).items() if column not in (None, at)}
        if doubt := ledger.doubts.pop(each, None):
            ledger.settled[each] = doubt
        votes = cells.reported[each].copy()
        votes[list(others)] = cells.votes[each, list(others)]
        ledger.overrule(each, votes, now)
        ledger.vouched[each] = votes
        if others or cells.unreadable[each].any():
            ledger.rejected[each] = others
            ledger.judge_again([each], inputs, now)
    for total in cells.totals_of(row):
        if total not in echoes and (cells.reported[total] != cells.votes[total]).any():
            # The total takes the accepted votes unjudged, or their leap would be held there in turn.
            with_part = cells.votes[total] + np.maximum(cells.votes[row] - before, 0)
            ledger.overrule(total, np.maximum(np.minimum(with_part, cells.reported[total]), cells.votes[total]), now)
            ledger.vouched[total] = cells.reported[total].copy()
            ledger.judge_again([total], inputs, now)


def reject(ledger: Ledger, row: int, column: int | None, inputs: RaceInputs, now: float) -> None:
    """Rejects a figure, or else those in doubt or that came last. Each one's last stands until the feed changes it."""
    for each in (row, *_echoes(ledger, row)):
        _reject(ledger, each, column, now)
        ledger.judge_again([each], inputs, now, has_waited=True)


def take_back_acceptance(ledger: Ledger, row: int, inputs: RaceInputs, now: float) -> None:
    for each in (row, *ledger.cells.totals_of(row)):
        ledger.vouched.pop(each, None)
        if (doubt := ledger.settled.pop(each, None)) and each not in ledger.doubts:
            ledger.doubts[each] = doubt = replace(doubt, until=doubt.until + now - doubt.since)
            if doubt.fault.held:
                ledger.overrule(each, widened(doubt.before, ledger.cells.votes.shape[1]), now)
                ledger.cells.progress[each, [REPORTING, STATUS]] = np.nan
                if doubt.fault is Fault.REJECTED:
                    ledger.rejected[each] = {column: doubt.doubted[column] for column in doubt.columns}
                ledger.judge_again([each], inputs, now)


def take_back_rejection(ledger: Ledger, row: int, column: int | None, inputs: RaceInputs, now: float) -> None:
    for each in (row, *_echoes(ledger, row)):
        if rejected := ledger.rejected.get(each):
            ledger.rejected[each] = {at: votes for at, votes in rejected.items() if column not in (None, at)}
            ledger.doubts.pop(each, None)
            ledger.judge_again([each], inputs, now)


def _reject(ledger: Ledger, row: int, column: int | None, now: float) -> None:
    cells = ledger.cells
    reported, votes = cells.reported[row], cells.votes[row].copy()
    accepted = ledger.vouched.pop(row, None)
    settled = ledger.settled.pop(row, None) if accepted is not None else None
    doubt = ledger.doubts.get(row) or settled
    if column is not None:
        columns = [column]
    elif doubt and doubt.columns and (doubt.fault in TOO_LARGE or doubt.fault is Fault.LOST_DIGIT):
        columns = list(doubt.columns)
    else:
        columns = np.flatnonzero(reported != (votes if (reported != votes).any() else cells.replaced[row])).tolist()
    earlier = widened(doubt.before, len(votes)) if doubt and doubt.fault.held else cells.previous[row]
    counted = [at for at in columns if reported[at] == votes[at]]
    votes[counted] = earlier[counted]
    if counted and not (earlier if doubt and doubt.fault.held else cells.replaced[row]).any():
        votes[:] = 0  # a first report leaves nothing to fall back on
    before = np.where(votes == cells.votes[row], cells.replaced[row], votes) if counted and not doubt else votes
    ledger.overrule(row, votes, now)
    if counted:
        cells.progress[row, [REPORTING, STATUS]] = np.nan  # they came with the rejected votes
    ledger.rejected.setdefault(row, {}).update({at: int(reported[at]) for at in columns})
    if not (doubt and doubt.fault is Fault.EXTRA_DIGIT and row in ledger.doubts):
        doubt = Doubt(Fault.REJECTED, now, np.inf, tuple(before.tolist()), tuple(reported.tolist()), tuple(columns))
        ledger.doubts[row] = doubt


def _echoes(ledger: Ledger, row: int) -> list[int]:
    """The row's totals that are in doubt for the same fault, and for no other part's."""
    if not (doubt := ledger.doubts.get(row)):
        return []
    cells, doubts = ledger.cells, ledger.doubts
    totals = [total for total in cells.totals_of(row) if total in doubts and doubts[total].fault is doubt.fault]
    if not totals:
        return []
    others = (other for other, each in doubts.items() if each.fault is doubt.fault and other not in (row, *totals))
    shared = {total for other in others for total in cells.totals_of(other)}
    return [total for total in totals if total not in shared]
