"""Reports in, a screened tally out."""

from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import reduce

import numpy as np

from forecaster.election.decision import Act, Decision
from forecaster.election.detail import Figure, Flag
from forecaster.election.election import same_places
from forecaster.election.forecast import CountState, RaceForecast
from forecaster.election.race import Ballot
from forecaster.election.report import STATUSES, Report
from forecaster.model.arrays.places import BLANK, Places
from forecaster.model.arrays.sections import Sections
from forecaster.screening import limits, settling
from forecaster.screening.cells import Cells
from forecaster.screening.known import Known
from forecaster.screening.ledger import Ledger
from forecaster.screening.obstacles import first_report_ends, obstacles
from forecaster.screening.places import cut_race
from forecaster.screening.roster import Roster
from forecaster.screening.statements import Statement, with_statement
from forecaster.screening.tally import ScreenedTally, tally_of
from forecaster.screening.verdicts import Doubt, widened

_FIGURES_TOLD = 3
_HOUR = 3600


class Screen:
    def __init__(self, known: Known, ledger: Ledger | None = None, statements: Iterable[Statement] = ()) -> None:
        """Another screen's ledger and statements carry its night on."""
        self.known, self.ledger = known, ledger or Ledger()
        self.statements = list(statements)  # all that have not been undone, oldest first
        self._places: dict[str, tuple[object, Places]] = {}
        self._sections: Sections | None = None
        self._hour = -np.inf  # the last whole one

    def take(self, report: Report) -> None:
        self.ledger.take(report, self.known)

    def advance(self, time: datetime) -> None:
        self.ledger.advance(time.timestamp(), self.known)
        self._hour = min(time.timestamp() // _HOUR * _HOUR, self._ageing_ends)

    @property
    def _ageing_ends(self) -> float:
        """A count ages by the hour, as less and less can still come, until this time."""
        return self.ledger.last_change + limits.LONGEST_CANVASS.total_seconds()

    def next_changes(self) -> Iterator[float]:
        """Times at which the clock alone may end a doubt or an obstacle, or age the count."""
        if self._hour < self._ageing_ends:
            yield self._hour + _HOUR
        yield self.ledger.next_expiry()
        for race, roster in self.ledger.rosters.items():
            if roster.path.times and (roster.listed_at >= roster.path.times[0] or len(roster.path.times) == 1):
                yield first_report_ends(roster, self.known.election.race(race))

    def adopt(self, known: Known) -> set[str]:
        """Takes up other inputs. Forgets and returns the races whose counts would have been screened differently."""
        old, self.known, cells, stale = self.known, known, self.ledger.cells, set()
        for race, roster in self.ledger.rosters.items():
            if (known.rehearsal_ends(race), known.closes(race)) != (old.rehearsal_ends(race), old.closes(race)):
                stale.add(race)
            elif same_places(old.election, known.election, race):
                known.gazetteers[race] = old.gazetteer(race)
            else:
                self._places.pop(race, None)
                rows = cells.rows_in(race)
                sizes = known.sizes(race, [cells.keys[row][1] for row in rows], roster)
                is_same_size = np.array_equal(sizes, cells.known_size[rows], equal_nan=True)
                if not (is_same_size and known.gazetteer(race).has_baseline_of(old.gazetteer(race))):
                    stale.add(race)
        self._places = {race: own for race, own in self._places.items() if race in self.ledger.rosters}
        self.forget(stale)
        return stale

    def forget(self, races: Collection[str]) -> None:
        """All their counts, and all that editors have said of those."""
        self.ledger.forget(races)
        self.statements = [said for said in self.statements if said.decision.race not in races]
        for race in races:
            self._places.pop(race, None)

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
                    settling.accept(ledger, row, column, self.known, now)
                else:
                    settling.reject(ledger, row, column, self.known, now)
        else:
            counted = cells.totals(np.array([row])) if unit or row == BLANK else ledger.race_totals([decision.race])
            self.statements.append(Statement(decision, unit, int(counted.sum())))

    def undo(self, decision: Decision, unit: str, time: datetime) -> None:
        """Takes back a decision on a count, from this time on."""
        self.advance(time)
        self.statements = [said for said in self.statements if said.decision != decision]
        row = self.ledger.cells.row_of.get((decision.race, unit, decision.mode), BLANK)
        if row != BLANK and decision.kind is Act.ACCEPT:
            settling.take_back_acceptance(self.ledger, row, self.known, time.timestamp())
        elif row != BLANK and decision.kind is Act.REJECT:
            settling.take_back_rejection(self.ledger, row, self._column_of(decision), self.known, time.timestamp())

    def _column_of(self, decision: Decision) -> int | None:
        if not decision.candidate or not (roster := self.ledger.rosters.get(decision.race)):
            return None
        spellings = self.known.election.race(decision.race).spellings
        names = (decision.candidate, *(each.name for each in spellings if each.text == decision.candidate))
        return next((roster.columns[name] for name in names if name in roster.columns), None)

    def figures_of(self, race: str, candidate: str) -> dict[tuple[str, str], int]:
        """The feed's latest word on a candidate, or with none on all together, by unit and mode."""
        cells, roster = self.ledger.cells, self.ledger.rosters.get(race) or Roster()
        if not (columns := [column for name, column in roster.columns.items() if candidate in ("", name)]):
            return {}
        rows = [row for row in cells.rows_in(race) if cells.listed[row]]
        return {cells.keys[row][1:]: int(cells.reported[row, columns].sum()) for row in rows}

    def ballots(self) -> dict[str, Ballot]:
        return {race: roster.ballot for race, roster in self.ledger.rosters.items()}

    def tally(self, unreported: Mapping[str, Ballot], only: Container[str] | None = None) -> ScreenedTally:
        """The count of every race that a feed has listed, or of `only` these, and of the others given."""
        rosters = self.ledger.rosters
        places = [
            self._cut(race, rosters[race].version, rosters[race], by_unit)
            for race, by_unit in zip(rosters, self._counted_by_unit(), strict=True)
            if only is None or race in only
        ]
        places += [self._cut(race, ballot, Roster.of(ballot), False) for race, ballot in unreported.items()]
        places.sort(key=lambda race: race.race)
        if self._sections is None or self._sections.night.places != places:
            self._sections = Sections.of(places)
            self.ledger.cells.widen(self._sections.night.columns.shape[1])
        return self.tally_of(self._sections)

    def tally_of(self, sections: Sections) -> ScreenedTally:
        statements = reduce(with_statement, self.statements, list[Statement]())
        return tally_of(self.ledger, self.known, sections, max(self.ledger.last_change, self._hour), statements)

    def states(self, tally: ScreenedTally) -> list[CountState]:
        corrections = {race: roster.corrections for race, roster in self.ledger.rosters.items()}
        return [
            CountState(STATUSES[word], len(tally.doubts.get(places.race, ())), corrections.get(places.race, 0))
            for places, word in zip(tally.layout.places, tally.status.tolist(), strict=True)
        ]

    def flags(self, tally: ScreenedTally, race: int) -> tuple[Flag, ...]:
        cells, places, flags = self.ledger.cells, tally.layout.places[race], []
        for row, doubt in tally.doubts.get(places.race, {}).items():
            _, unit, mode = cells.keys[row]
            since, votes = datetime.fromtimestamp(doubt.since, UTC), int(cells.reported[row].sum())
            figures, is_one = _figures(cells, row, doubt, places), len(doubt.columns) == 1
            flags.append(Flag(unit, mode, since, doubt.fault.value, doubt.fault.held, votes, unit, figures, is_one))
        return tuple(sorted(flags))

    def with_obstacles(
        self, tally: ScreenedTally, races: Mapping[str, RaceForecast], time: datetime
    ) -> dict[str, RaceForecast]:
        blocked = dict(races)
        for at, places in enumerate(tally.layout.places):
            forecast = races[places.race]
            if found := tuple(obstacles(self.ledger, tally, at, forecast, time.timestamp())):
                blocked[places.race] = replace(forecast, obstacles=(*forecast.obstacles, *found))
        return blocked

    def _counted_by_unit(self) -> list[bool]:
        """A race is taken unit by unit unless most of its votes are in no unit."""
        ledger, races = self.ledger, list(self.ledger.rosters)
        if not any(any(roster.modes) for roster in ledger.rosters.values()):
            return [False] * len(races)
        placed = ledger.cells.parts[[ledger.cells.units_row[race] for race in races]].sum(axis=1)
        enough = (2 * placed >= ledger.race_totals(races).sum(axis=1)).tolist()
        return [fit and any(roster.modes) for fit, roster in zip(enough, ledger.rosters.values(), strict=True)]

    def _cut(self, race: str, version: object, roster: Roster, by_unit: bool) -> Places:
        key = (version, by_unit)
        if race not in self._places or self._places[race][0] != key:
            self._places[race] = key, cut_race(race, roster, self.ledger.cells, self.known, by_unit)
        return self._places[race][1]


def _figures(cells: Cells, row: int, doubt: Doubt, places: Places) -> tuple[Figure, ...]:
    before, now = widened(doubt.before, cells.votes.shape[1]), cells.reported[row]
    names = {column: candidate.name for column, candidate in zip(places.columns, places.ballot, strict=True)}
    columns = doubt.columns or sorted(names, key=lambda column: -abs(now[column] - before[column]))[:_FIGURES_TOLD]
    return tuple(
        Figure(names[column], int(before[column]), None if cells.unreadable[row, column] else int(now[column]))
        for column in columns
        if column in names
    )
