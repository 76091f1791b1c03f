"""The one path from reports to a forecast. It has no clock and does no I/O."""

from collections import deque
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain
from math import isfinite
from typing import NamedTuple, Self

from forecaster.desk.contradictions import with_contradictions
from forecaster.desk.projection import with_projections
from forecaster.desk.rulings import RULINGS, with_rulings
from forecaster.election.alert import NightCheck
from forecaster.election.contradiction import Contradiction
from forecaster.election.decision import Act, Decision, in_force, undone
from forecaster.election.detail import RaceDetail
from forecaster.election.election import Election
from forecaster.election.forecast import NightForecast, RaceForecast
from forecaster.election.report import Report
from forecaster.matching.race_ids import as_feed_spells
from forecaster.matching.respelling import ids_now
from forecaster.model.constants import CONSTANTS, Constants
from forecaster.model.design.designer import Designer
from forecaster.model.figures.chambers import chamber_forecasts
from forecaster.model.figures.summary import summarise
from forecaster.model.night import NightFit, fit_night
from forecaster.model.posterior import Priors
from forecaster.screening.ledger import Ledger
from forecaster.screening.screen import Screen
from forecaster.screening.statements import Statement
from forecaster.service.forecasting.details import Details
from forecaster.service.forecasting.isolation import sparing_the_rest
from forecaster.service.forecasting.pollbook import Beliefs, PollBook


class Folded(NamedTuple):
    """All that an engine has made of its reports and decisions, without its caches."""

    given: Election
    election: Election
    ledger: Ledger
    statements: list[Statement]
    decisions: list[Decision]
    undecided: list[Decision]


class Engine:
    """A forecast depends only on the election, the reports and decisions taken, and its time. The rest is a cache."""

    def __init__(self, election: Election, constants: Constants = CONSTANTS) -> None:
        self._given = self._election = election
        self._constants = constants
        self.contradictions: list[Contradiction] = []  # between live feeds just now; a recorded night has its own
        self._screen, self._designer = Screen(election), Designer()
        self._book = PollBook(election)
        self._time = datetime.min.replace(tzinfo=UTC)
        self._last: tuple[NightFit, Beliefs, NightForecast] | None = None
        self._undecided = deque(election.decisions)
        self._decided: list[Decision] = []
        self._ids = ids_now(election.races.values())

    @property
    def decisions(self) -> list[Decision]:
        """Those in effect, each under its race's present id."""
        return list(map(self._placed, self._decided))

    def _placed(self, decision: Decision) -> Decision:
        return decision._replace(race=self._ids[decision.race]) if decision.race in self._ids else decision

    def folded(self) -> Folded:
        screen = self._screen
        return Folded(self._given, self._election, screen.ledger, screen.statements, self._decided, [*self._undecided])

    @classmethod
    def resuming(cls, folded: Folded) -> Self:
        engine = cls(folded.election)
        engine._given, engine._screen = folded.given, Screen(folded.election, folded.ledger, folded.statements)
        engine._decided, engine._undecided = folded.decisions, deque(folded.undecided)
        return engine

    def decide(self, decisions: Iterable[Decision]) -> None:
        """Each waits for its time, which is after every report and forecast so far."""
        self._undecided = deque(sorted([*self._undecided, *decisions], key=lambda decision: decision.time))

    def _decide_until(self, time: datetime) -> None:
        while self._undecided and self._undecided[0].time <= time:
            self._decided.append(self._undecided.popleft())
            self._apply(len(self._decided) - 1)

    def _apply(self, at: int) -> None:
        decision = self._placed(self._decided[at])
        if decision.kind is not Act.UNDO:
            if _is_on_count(decision):
                self._screen.decide(decision)
        elif (target := undone(self._decided).get(at)) is not None:
            self._screen.undo(self._placed(self._decided[target]), decision.time)

    def figures_of(self, race: str, candidate: str) -> dict[tuple[str, str], int]:
        """The feed's latest word on a candidate, by unit and mode."""
        return self._screen.figures_of(race, candidate)

    def take(self, report: Report) -> None:
        """Reports come in time order. Whole files and only their changed rows give the same result."""
        self._decide_until(report.time - timedelta.resolution)
        ledger, races = self._screen.ledger, set(report.counts.race.tolist())
        if not races <= ledger.rosters.keys():
            self._use(as_feed_spells(self._given, races | ledger.rosters.keys()))
        self._screen.take(report)

    def adopt(self, election: Election, changed: Collection[str] = ()) -> set[str]:
        """Takes up other inputs, with the same decisions. Returns the races to `retake`, which it has forgotten.

        Those are the `changed` ones, and any whose counts would have been screened differently.
        """
        earlier, self._ids = self._ids, ids_now(election.races.values())
        changed = {*changed, *chain.from_iterable(earlier.items() ^ self._ids.items())}
        self._screen.forget(changed)
        respelt = as_feed_spells(election, self._screen.ledger.rosters)
        stale = self._screen.adopt(respelt)
        self._given = election
        self._use(respelt)
        return {*changed, *stale}

    def retake(self, races: Collection[str], reports: Iterable[Report]) -> None:
        """Folds forgotten races again from all their reports so far, with the decisions that fell between them."""
        decisions = self.decisions
        again = deque(at for at, decision in enumerate(decisions) if decision.race in races)
        for report in reports:
            while again and decisions[again[0]].time < report.time:
                self._apply(again.popleft())
            self.take(report)
        for at in again:
            self._apply(at)
        self._screen.statements.sort(key=lambda said: decisions.index(said.decision))

    def _use(self, election: Election) -> None:
        if election is not self._election:
            self._election = self._screen.election = election
            self._book = PollBook(election)

    def forecast(self, time: datetime) -> NightForecast:
        """`time` never goes back, and is not before the last report taken."""
        self._time, self._last = time, None
        self._decide_until(time)
        self._screen.advance(time)
        beliefs = self._book.beliefs(time, self._screen.ballots())
        return sparing_the_rest(partial(self._fit, time), beliefs)

    def _fit(self, time: datetime, beliefs: Beliefs) -> NightForecast:
        self._last = None
        if not beliefs.ballots:
            return NightForecast(time, {})
        tally = self._screen.tally(beliefs.unreported, only=beliefs.ballots)
        design, constants = self._designer.design(tally.sections), self._constants
        fit = fit_night(design, tally, beliefs.priors(), constants)
        flagged = {tally.layout.places[race].race for race in tally.layout.cell_race[tally.doubted]}
        rulings = [self._placed(each) for each in in_force(self._decided).values() if each.kind in RULINGS]
        races = with_rulings(self._screen.with_obstacles(tally, self._summarised(fit), time), rulings)
        races = with_contradictions(races, [*self._given.contradictions, *self.contradictions], time)
        races = with_projections(races, time, flagged, partial(self._without_flagged, beliefs))
        forecast = NightForecast(time, races, chamber_forecasts(fit, self._election, constants.freedom))
        self._last = fit, beliefs, forecast
        return forecast

    def _without_flagged(self, beliefs: Beliefs, races: Collection[str]) -> dict[str, RaceForecast]:
        """They are fitted apart from the night, so that one flag does not double the time of a large one."""
        sections, design = self._designer.apart(races)
        priors = Priors.of([beliefs.by_race[race.race] for race in sections.night.places])
        tally = self._screen.tally_of(sections).without_doubted()
        return self._summarised(fit_night(design, tally, priors, self._constants))

    def _summarised(self, fit: NightFit) -> dict[str, RaceForecast]:
        rules = [self._election.race(race.race) for race in fit.design.layout.places]
        return summarise(fit, rules, self._screen.states(fit.tally), self._constants)

    @property
    def fit(self) -> NightFit | None:
        """What the last forecast was drawn from. Later reports leave it as it is."""
        return self._last[0] if self._last else None

    def details(self) -> Mapping[str, RaceDetail]:
        """What the pages tell of each race in the last forecast. Look races up before taking another report."""
        return Details(*self._last, self._screen, self._constants) if self._last else {}

    def checks(self) -> NightCheck:
        """Flags, notes and the age of each count, as of the last forecast. Ask before taking another report."""
        if not self._last:
            return NightCheck({}, self._election.notes, list(self._election.races.values()))
        return Details(*self._last, self._screen, self._constants).checks()

    def next_change(self) -> datetime | None:
        """When the clock alone next changes the forecast: polls close, a poll or decision is due, a doubt ends."""
        times = [race.polls_close for race in self._election.races.values() if race.polls_close] + self._book.times
        times += (decision.time for decision in self._undecided)
        times += (datetime.fromtimestamp(due + 1e-3, UTC) for due in set(self._screen.next_changes()) if isfinite(due))
        times += (contradiction.time for contradiction in self._given.contradictions)
        return min((time for time in times if time > self._time), default=None)


def _is_on_count(decision: Decision) -> bool:
    return decision.kind not in (*RULINGS, Act.NOTE)
