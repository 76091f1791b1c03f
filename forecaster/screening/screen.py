"""Reports in, a screened tally out."""

from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import reduce

import numpy as np

from forecaster.election.decision import Act, Decision
from forecaster.election.detail import CountPath, Figure, Flag
from forecaster.election.election import Election, same_places
from forecaster.election.forecast import CountState, RaceForecast
from forecaster.election.race import Ballot
from forecaster.election.report import Report
from forecaster.screening import limits, settling
from forecaster.screening.cells import BLANK, STATUSES, Cells
from forecaster.screening.enrolment import Known
from forecaster.screening.gazetteer import Gazetteer
from forecaster.screening.ledger import Ledger
from forecaster.screening.obstacles import first_report_ends, obstacles
from forecaster.screening.places import Places
from forecaster.screening.roster import Roster
from forecaster.screening.sections import Sections
from forecaster.screening.statements import Statement, with_statement
from forecaster.screening.tally import Tally
from forecaster.screening.verdicts import Doubt, widened

_FIGURES_TOLD = 3
_HOUR = 3600


class Screen:
    def __init__(self, election: Election, ledger: Ledger | None = None, statements: Iterable[Statement] = ()) -> None:
        """Another screen's ledger and statements carry its night on."""
        self.election = election  # a race is looked up when it is first listed, so its id may be respelt until then
        self._gazetteers: dict[str, Gazetteer] = {}
        self.ledger = ledger or Ledger()
        self._first_close = _first_close(election)
        self._places: dict[str, tuple[object, Places]] = {}
        self._sections: Sections | None = None
        self.statements = list(statements)  # all that have not been undone, oldest first
        self._hour = -np.inf  # the last whole one
        self._known = Known(self._gazetteer, self._rehearsal_ends, self._closes)

    def take(self, report: Report) -> None:
        self.ledger.take(report, self._known)

    def advance(self, time: datetime) -> None:
        self.ledger.advance(time.timestamp(), self._known)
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
                yield first_report_ends(roster, self.election.race(race))

    def adopt(self, election: Election) -> set[str]:
        """Forgets and returns the races whose counts so far would have been screened differently under this one."""
        old, races, cells = self.election, set(self.ledger.rosters), self.ledger.cells
        changed = {
            race
            for race in races
            if not same_places(old, election, race) or old.race(race).votes_each != election.race(race).votes_each
        }
        self.election, self._first_close = election, _first_close(election)
        self._drop_caches(changed | self._gazetteers.keys() - races)
        stale = {race for race in races if self._rehearsal_ends(race) != cells.rehearsal_ends[cells.units_row[race]]}
        stale |= {race for race in races if self._closes(race) != cells.closes[cells.units_row[race]]}
        for race in changed - stale:
            rows = cells.rows_in(race)
            sizes = self._gazetteer(race).known_size([cells.keys[row][1] for row in rows])
            is_same_size = np.array_equal(sizes, cells.known_size[rows], equal_nan=True)
            if not (is_same_size and self._gazetteer(race).has_baseline_of(_gazetteer_of(old, race))):
                stale.add(race)
        self.forget(stale)
        return stale

    def forget(self, races: Collection[str]) -> None:
        """All their counts, and all that editors have said of those."""
        self.ledger.forget(races)
        self.statements = [said for said in self.statements if said.decision.race not in races]
        self._drop_caches(races)

    def _drop_caches(self, races: Iterable[str]) -> None:
        for race in races:
            self._gazetteers.pop(race, None)
            self._places.pop(race, None)

    def decide(self, decision: Decision) -> None:
        """Takes a decision on a count, in time order with the reports."""
        ledger, cells, now = self.ledger, self.ledger.cells, decision.time.timestamp()
        self.advance(decision.time)
        row = cells.row_of.get((decision.race, decision.unit, decision.mode), BLANK)
        if decision.kind in (Act.ACCEPT, Act.REJECT):
            column = self._column_of(decision)
            if row == BLANK or (decision.candidate and column is None):
                return
            # The feed may have moved on since the editor looked, and nobody has judged its new count.
            if decision.number in (None, cells.reported[row].sum() if column is None else cells.reported[row, column]):
                if decision.kind is Act.ACCEPT:
                    settling.accept(ledger, row, column, self._known, now)
                else:
                    settling.reject(ledger, row, column, self._known, now)
        else:
            counted = (
                cells.totals(np.array([row])) if decision.unit or row == BLANK else ledger.race_totals([decision.race])
            )
            self.statements.append(Statement(decision, int(counted.sum())))

    def undo(self, decision: Decision, time: datetime) -> None:
        """Takes back a decision on a count, from this time on."""
        self.advance(time)
        self.statements = [said for said in self.statements if said.decision != decision]
        row = self.ledger.cells.row_of.get((decision.race, decision.unit, decision.mode), BLANK)
        if row != BLANK and decision.kind is Act.ACCEPT:
            settling.take_back_acceptance(self.ledger, row, self._known, time.timestamp())
        elif row != BLANK and decision.kind is Act.REJECT:
            settling.take_back_rejection(self.ledger, row, self._column_of(decision), self._known, time.timestamp())

    def _column_of(self, decision: Decision) -> int | None:
        if not decision.candidate or not (roster := self.ledger.rosters.get(decision.race)):
            return None
        spellings = self.election.race(decision.race).spellings
        names = (decision.candidate, *(each.name for each in spellings if each.text == decision.candidate))
        return next((roster.columns[name] for name in names if name in roster.columns), None)

    def figures_of(self, race: str, candidate: str) -> dict[tuple[str, str], int]:
        """The feed's latest word on a candidate, or with none on all together, by unit and mode."""
        cells, roster = self.ledger.cells, self.ledger.rosters.get(race) or Roster()
        if not (columns := [column for name, column in roster.columns.items() if candidate in ("", name)]):
            return {}
        rows = [row for row in cells.rows_in(race) if cells.listed[row]]
        return {cells.keys[row][1:]: int(cells.reported[row, columns].sum()) for row in rows}

    def _gazetteer(self, race: str) -> Gazetteer:
        if race not in self._gazetteers:
            self._gazetteers[race] = _gazetteer_of(self.election, race)
        return self._gazetteers[race]

    def ballots(self) -> dict[str, Ballot]:
        return {race: roster.ballot for race, roster in self.ledger.rosters.items()}

    def tally(self, unreported: Mapping[str, Ballot], only: Container[str] | None = None) -> Tally:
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

    def tally_of(self, sections: Sections) -> Tally:
        started = np.array([self._started(race.race) for race in sections.night.places])
        begun = np.array([self._begun(race.race) for race in sections.night.places])
        time = max(self.ledger.last_change, self._hour)
        return Tally.of(self.ledger, sections, time, started, begun, reduce(with_statement, self.statements, []))

    def states(self, tally: Tally) -> list[CountState]:
        corrections = {race: roster.corrections for race, roster in self.ledger.rosters.items()}
        return [
            CountState(STATUSES[word], len(tally.doubts.get(places.race, ())), corrections.get(places.race, 0))
            for places, word in zip(tally.layout.places, tally.status.tolist(), strict=True)
        ]

    def flags(self, tally: Tally, race: int) -> tuple[Flag, ...]:
        cells, places, flags = self.ledger.cells, tally.layout.places[race], []
        for row, doubt in tally.doubts.get(places.race, {}).items():
            _, unit, mode = cells.keys[row]
            since, votes = datetime.fromtimestamp(doubt.since, UTC), int(cells.reported[row].sum())
            figures, is_one = _figures(cells, row, doubt, places), len(doubt.columns) == 1
            flags.append(Flag(unit, mode, since, doubt.fault.value, doubt.fault.held, votes, unit, figures, is_one))
        return tuple(sorted(flags))

    def with_obstacles(
        self, tally: Tally, races: Mapping[str, RaceForecast], time: datetime
    ) -> dict[str, RaceForecast]:
        blocked = dict(races)
        for at, places in enumerate(tally.layout.places):
            forecast = races[places.race]
            if found := tuple(obstacles(self.ledger, tally, at, forecast, time.timestamp())):
                blocked[places.race] = replace(forecast, obstacles=(*forecast.obstacles, *found))
        return blocked

    def path(self, places: Places, order: list[int]) -> CountPath:
        path = (self.ledger.rosters.get(places.race) or Roster()).path
        return CountPath(np.array(path.times), path.votes([places.columns[at] for at in order]))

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
            self._places[race] = key, Places.of(race, roster, self.ledger.cells, self._gazetteer(race), by_unit)
        return self._places[race][1]

    def _rehearsal_ends(self, race: str) -> float:
        if self._first_close and self.election.race(race).polls_close:
            return (self._first_close - limits.REHEARSAL_LEAD).timestamp()
        return -np.inf

    def _closes(self, race: str) -> float:
        close = self.election.race(race).polls_close
        return close.timestamp() if close else -np.inf

    def _started(self, race: str) -> float:
        """A count first seen long after its polls closed may be an old one played again, so its clock starts then."""
        first_votes, close = self._first_votes(race), self.election.race(race).polls_close
        return max(close.timestamp(), first_votes - limits.FIRST_VOTES_WAIT.total_seconds()) if close else first_votes

    def _begun(self, race: str) -> float:
        """When its first votes came, unless that was so late that they were of an old count."""
        first_votes = self._first_votes(race)
        return -np.inf if first_votes > self._closes(race) + limits.LATEST_START.total_seconds() else first_votes

    def _first_votes(self, race: str) -> float:
        roster = self.ledger.rosters.get(race)
        return roster.path.times[0] if roster and roster.path.times else np.nan


def _figures(cells: Cells, row: int, doubt: Doubt, places: Places) -> tuple[Figure, ...]:
    before, now = widened(doubt.before, cells.votes.shape[1]), cells.reported[row]
    names = {column: candidate.name for column, candidate in zip(places.columns, places.ballot, strict=True)}
    columns = doubt.columns or sorted(names, key=lambda column: -abs(now[column] - before[column]))[:_FIGURES_TOLD]
    return tuple(
        Figure(names[column], int(before[column]), None if cells.unreadable[row, column] else int(now[column]))
        for column in columns
        if column in names
    )


def _gazetteer_of(election: Election, race: str) -> Gazetteer:
    return Gazetteer.of(election.units.get(race), election.baselines.get(race), election.race(race).votes_each)


def _first_close(election: Election) -> datetime | None:
    return min((race.polls_close for race in election.races.values() if race.polls_close), default=None)
