"""Reports in, a screened tally out."""

from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import reduce

import numpy as np

from forecaster.election.decision import Act, Decision
from forecaster.election.election import same_units
from forecaster.election.forecast import CountState, Figure, Flag, RaceForecast
from forecaster.election.race import Ballot
from forecaster.election.report import STATUSES, Report
from forecaster.model.arrays.cell_index import Blocks
from forecaster.model.arrays.reporting_units import BLANK, ReportingUnits
from forecaster.screening import decisions, limits
from forecaster.screening.cells import Cells
from forecaster.screening.decisions import Statement, with_statement
from forecaster.screening.ledger import Ledger
from forecaster.screening.obstacles import first_report_ends, obstacles, sheet_wait_ends
from forecaster.screening.race_listing import RaceInputs, RaceListing
from forecaster.screening.rules import Doubt, widened
from forecaster.screening.tally import ScreenedTally, cut_race, tally_of

_FIGURES_TOLD = 3
_HOUR = 3600


class Screen:
    def __init__(self, inputs: RaceInputs, ledger: Ledger | None = None, statements: Iterable[Statement] = ()) -> None:
        """Starts a night, or carries on from another screen's ledger and statements."""
        self.inputs, self.ledger = inputs, ledger or Ledger()
        self.statements = list(statements)  # all that have not been undone, oldest first
        self._units: dict[str, tuple[object, ReportingUnits]] = {}
        self._blocks: Blocks | None = None
        self._hour = -np.inf  # the last whole one

    def take(self, report: Report) -> None:
        self.ledger.take(report, self.inputs)

    def advance(self, time: datetime) -> None:
        self.ledger.advance(time.timestamp(), self.inputs)
        self._hour = min(time.timestamp() // _HOUR * _HOUR, self._ageing_ends)

    @property
    def _ageing_ends(self) -> float:
        """When a count stops ageing. Until then it ages by the hour, as less and less can still come."""
        return self.ledger.last_change + limits.LONGEST_CANVASS.total_seconds()

    def next_changes(self) -> Iterator[float]:
        """Times at which the clock alone may end a doubt or an obstacle, or age the count."""
        if self._hour < self._ageing_ends:
            yield self._hour + _HOUR
        yield self.ledger.next_expiry()
        for race, listing in self.ledger.listings.items():
            if listing.path.times and (listing.listed_at >= listing.path.times[0] or len(listing.path.times) == 1):
                yield first_report_ends(listing, self.inputs.election.race(race))
            if len(listing.parts) > 1:
                yield sheet_wait_ends(listing, self.inputs.election.race(race))

    def adopt(self, inputs: RaceInputs) -> set[str]:
        """Takes up other inputs. Forgets and returns the races whose counts would have been screened differently."""
        old, self.inputs, cells, stale = self.inputs, inputs, self.ledger.cells, set()
        for race, listing in self.ledger.listings.items():
            if (inputs.rehearsal_ends(race), inputs.closes(race)) != (old.rehearsal_ends(race), old.closes(race)):
                stale.add(race)
            elif same_units(old.election, inputs.election, race):
                inputs.references[race] = old.reference(race)
            else:
                self._units.pop(race, None)
                rows = cells.rows_in(race)
                sizes = inputs.sizes(race, [cells.keys[row][1] for row in rows], listing)
                is_same_size = np.array_equal(sizes, cells.known_size[rows], equal_nan=True)
                if not (is_same_size and inputs.reference(race).has_baseline_of(old.reference(race))):
                    stale.add(race)
        self._units = {race: own for race, own in self._units.items() if race in self.ledger.listings}
        self.forget(stale)
        return stale

    def forget(self, races: Collection[str]) -> None:
        """Forgets these races' counts, and all that editors have said of those."""
        self.ledger.forget(races)
        self.statements = [said for said in self.statements if said.decision.race not in races]
        for race in races:
            self._units.pop(race, None)

    def decide(self, decision: Decision, unit: str) -> None:
        """Takes a decision on the count of the unit with this id, in time order with the reports."""
        ledger, cells, now = self.ledger, self.ledger.cells, decision.time.timestamp()
        self.advance(decision.time)
        row = cells.row_of.get((decision.race, unit, decision.mode), BLANK)
        if decision.kind in (Act.ACCEPT, Act.REJECT):
            column = self._column_of(decision)
            if row == BLANK or (decision.candidate and column is None):
                return
            # The feed may have moved on since the editor looked, and nobody has judged its new count.
            if decision.number in (None, cells.reported[row].sum() if column is None else cells.reported[row, column]):
                if decision.kind is Act.ACCEPT:
                    decisions.accept(ledger, row, column, self.inputs, now)
                else:
                    decisions.reject(ledger, row, column, self.inputs, now)
        else:
            counted = cells.totals(np.array([row])) if unit or row == BLANK else ledger.race_totals([decision.race])
            totals = ledger.race_totals([decision.race])[0].tolist() if decision.race in cells.units_row else ()
            self.statements.append(Statement(decision, unit, int(counted.sum()), tuple(totals)))

    def undo(self, decision: Decision, unit: str, time: datetime) -> None:
        """Takes back a decision on a count, from this time on."""
        self.advance(time)
        self.statements = [said for said in self.statements if said.decision != decision]
        row = self.ledger.cells.row_of.get((decision.race, unit, decision.mode), BLANK)
        if row != BLANK and decision.kind is Act.ACCEPT:
            decisions.take_back_acceptance(self.ledger, row, self.inputs, time.timestamp())
        elif row != BLANK and decision.kind is Act.REJECT:
            decisions.take_back_rejection(self.ledger, row, self._column_of(decision), self.inputs, time.timestamp())

    def _column_of(self, decision: Decision) -> int | None:
        if not decision.candidate or not (listing := self.ledger.listings.get(decision.race)):
            return None
        spellings = self.inputs.election.race(decision.race).spellings
        names = (decision.candidate, *(each.name for each in spellings if each.text == decision.candidate))
        return next((listing.columns[name] for name in names if name in listing.columns), None)

    def figures_of(self, race: str, candidate: str) -> dict[tuple[str, str], int]:
        """The feed's latest word on a candidate, or with none on all together, by unit and mode."""
        cells, listing = self.ledger.cells, self.ledger.listings.get(race) or RaceListing()
        if not (columns := [column for name, column in listing.columns.items() if candidate in ("", name)]):
            return {}
        rows = [row for row in cells.rows_in(race) if cells.listed[row]]
        return {cells.keys[row][1:]: int(cells.reported[row, columns].sum()) for row in rows}

    def ballots(self) -> dict[str, Ballot]:
        return {race: listing.ballot for race, listing in self.ledger.listings.items()}

    def tally(self, unreported: Mapping[str, Ballot], only: Container[str] | None = None) -> ScreenedTally:
        """The count of every race that a feed has listed, or of `only` these, and of the others given."""
        listings = self.ledger.listings
        units = [
            self._cut(race, listings[race].version, listings[race], by_unit)
            for race, by_unit in zip(listings, self._counted_by_unit(), strict=True)
            if only is None or race in only
        ]
        units += [self._cut(race, ballot, RaceListing.of(ballot), False) for race, ballot in unreported.items()]
        units.sort(key=lambda race: race.race)
        if self._blocks is None or self._blocks.night.races != units:
            self._blocks = Blocks.of(units)
            self.ledger.cells.widen(self._blocks.night.columns.shape[1])
        return self.tally_of(self._blocks)

    def tally_of(self, blocks: Blocks) -> ScreenedTally:
        """The count of these blocks' races, as the model takes it."""
        statements = reduce(with_statement, self.statements, list[Statement]())
        return tally_of(self.ledger, self.inputs, blocks, max(self.ledger.last_change, self._hour), statements)

    def states(self, tally: ScreenedTally) -> list[CountState]:
        corrections = {race: listing.corrections for race, listing in self.ledger.listings.items()}
        return [
            CountState(
                STATUSES[word], len(tally.doubts.get(units.race, ())), corrections.get(units.race, 0), (some, every)
            )
            for units, word, (some, every) in zip(
                tally.index.races, tally.status.tolist(), tally.precincts.tolist(), strict=True
            )
        ]

    def flags(self, tally: ScreenedTally, race: int) -> tuple[Flag, ...]:
        cells, units, flags = self.ledger.cells, tally.index.races[race], []
        for row, doubt in tally.doubts.get(units.race, {}).items():
            _, unit, mode = cells.keys[row]
            since, votes = datetime.fromtimestamp(doubt.since, UTC), int(cells.reported[row].sum())
            figures, is_one = _figures(cells, row, doubt, units), len(doubt.columns) == 1
            flags.append(Flag(unit, mode, since, doubt.fault.value, doubt.fault.held, votes, unit, figures, is_one))
        return tuple(sorted(flags))

    def with_obstacles(
        self, tally: ScreenedTally, races: Mapping[str, RaceForecast], time: datetime
    ) -> dict[str, RaceForecast]:
        blocked = dict(races)
        for at, units in enumerate(tally.index.races):
            forecast = races[units.race]
            if found := tuple(obstacles(self.ledger, tally, at, forecast, time.timestamp())):
                blocked[units.race] = replace(forecast, obstacles=(*forecast.obstacles, *found))
        return blocked

    def _counted_by_unit(self) -> list[bool]:
        """Whether each race is taken unit by unit, as it is unless most of its votes are in no unit."""
        ledger, races = self.ledger, list(self.ledger.listings)
        if not any(any(listing.modes) for listing in ledger.listings.values()):
            return [False] * len(races)
        placed = ledger.cells.parts[[ledger.cells.units_row[race] for race in races]].sum(axis=1)
        enough = (2 * placed >= ledger.race_totals(races).sum(axis=1)).tolist()
        return [fit and any(listing.modes) for fit, listing in zip(enough, ledger.listings.values(), strict=True)]

    def _cut(self, race: str, version: object, listing: RaceListing, by_unit: bool) -> ReportingUnits:
        key = (version, by_unit)
        if race not in self._units or self._units[race][0] != key:
            self._units[race] = key, cut_race(race, listing, self.ledger.cells, self.inputs, by_unit)
        return self._units[race][1]


def _figures(cells: Cells, row: int, doubt: Doubt, units: ReportingUnits) -> tuple[Figure, ...]:
    before, now = widened(doubt.before, cells.votes.shape[1]), cells.reported[row]
    names = {column: candidate.name for column, candidate in zip(units.columns, units.ballot, strict=True)}
    columns = doubt.columns or sorted(names, key=lambda column: -abs(now[column] - before[column]))[:_FIGURES_TOLD]
    return tuple(
        Figure(names[column], int(before[column]), None if cells.unreadable[row, column] else int(now[column]))
        for column in columns
        if column in names
    )
