"""The one path from reports to a forecast. It has no clock and does no I/O."""

from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain, groupby
from math import isfinite
from typing import NamedTuple

from forecaster.desk.editorial import with_rulings
from forecaster.desk.projection import with_contradictions, with_projections
from forecaster.desk.seats_won import with_seats_won
from forecaster.election.alert import NightCheck
from forecaster.election.decision import ON_THE_COUNT, RULINGS, Act, Decision, in_force, undone
from forecaster.election.election import Election
from forecaster.election.forecast import NightForecast, RaceForecast, Unfitted
from forecaster.election.report import Contradiction, Report
from forecaster.engine.beliefs import Beliefs, KnownPolls
from forecaster.engine.identity import Identities
from forecaster.engine.result import Details, Result, night_checks
from forecaster.matching.candidates import ids_now, name_now
from forecaster.model.constants import CONSTANTS, Constants
from forecaster.model.design.design import Designer
from forecaster.model.figures.chambers import chamber_forecasts
from forecaster.model.figures.list_seats import ListSeats, list_seats
from forecaster.model.figures.summary import summarise
from forecaster.model.fit import NightFit, fit_night
from forecaster.model.posterior import Priors
from forecaster.screening.race_listing import RaceInputs
from forecaster.screening.screen import Screen
from forecaster.screening.tally import ScreenedTally
from forecaster.text import LONG_AGO

_MOST_ROWS_WAITING = 20_000


class _Fitted(NamedTuple):
    forecast: NightForecast
    fit: NightFit
    tally: ScreenedTally
    beliefs: Beliefs


class Engine:
    """Takes reports, and forecasts from them. Races' ids must be the same in the election and in the reports.

    A forecast depends only on the election, the reports and decisions taken, and its time. The rest is a cache.
    """

    def __init__(self, election: Election, constants: Constants = CONSTANTS) -> None:
        self.identities = Identities(election)
        self.screen = Screen(RaceInputs(election, self.identities.input_ids))
        self.contradictions: list[Contradiction] = []  # between live feeds just now; a recorded night has its own
        self._constants, self._designer, self._polls = constants, Designer(), KnownPolls(election)
        self._time = LONG_AGO
        self._undecided = deque(election.decisions)
        self._decided: list[Decision] = []

    @property
    def election(self) -> Election:
        return self.identities.election

    @property
    def decisions(self) -> list[Decision]:
        """Those in effect, each under its race's present id."""
        return [self.identities.of_decision(each, self.election.races) for each in self._decided]

    def take(self, report: Report) -> None:
        """Screens a report. They come in time order; whole files and only their changed rows give the same result."""
        self.take_all([report])

    def take_all(self, reports: Iterable[Report]) -> None:
        """The same as taking each, but far quicker for many small ones."""
        times = [decision.time for decision in self._undecided]
        for _, between in groupby(reports, lambda report: bisect_left(times, report.time)):
            for together in _of_different_races(between):
                self._decide_until(together[0].time - timedelta.resolution)
                for report in together:
                    self.identities.take(report.counts)
                self.screen.take(*together)

    def decide(self, decisions: Iterable[Decision]) -> None:
        """Takes editors' decisions. Each waits for its time, which is after every report and forecast so far."""
        self._undecided = deque(sorted([*self._undecided, *decisions], key=lambda decision: decision.time))

    def forecast(self, time: datetime) -> NightForecast:
        """The forecast at this time, which never goes back and is not before the last report taken."""
        return self._forecast(time)[0]

    @property
    def notices(self) -> tuple[Decision, ...]:
        """The editors' notes to readers that stand, the newest first."""
        own = (each for each in reversed(in_force(self._decided).values()) if each.kind is Act.NOTICE)
        return tuple(self.identities.of_decision(each, self.election.races) if each.race else each for each in own)

    def result(self, time: datetime) -> Result:
        """The forecast with all that pages and alerts need besides. Later reports leave it as it is."""
        forecast, fitted = self._forecast(time)
        if not fitted:
            return Result(forecast, {}, NightCheck({}, self.election.notes, list(self.election.races.values())), None)
        checks = night_checks(forecast, fitted.tally, fitted.beliefs, self.screen, self.identities)
        details = Details(forecast, fitted.fit, fitted.beliefs, checks, self.screen.ledger.listings, self._constants)
        return Result(forecast, details, checks, fitted.fit)

    def next_change(self) -> datetime | None:
        """When the clock alone next changes the forecast: polls close, a poll or decision is due, a doubt ends."""
        times = [race.polls_close for race in self.election.races.values() if race.polls_close] + self._polls.times
        times += (decision.time for decision in self._undecided)
        times += (datetime.fromtimestamp(due + 1e-3, UTC) for due in set(self.screen.next_changes()) if isfinite(due))
        times += (contradiction.time for contradiction in self.election.contradictions)
        return min((time for time in times if time > self._time), default=None)

    def beliefs(self, time: datetime) -> Beliefs:
        return self._polls.beliefs(time, self.screen.ballots())

    def adopt(self, election: Election, changed: Collection[str] = ()) -> set[str]:
        """Takes up other inputs, with the same decisions. Returns the races to `retake`, which it has forgotten.

        Those are the `changed` ones, and any whose counts would have been screened differently.
        """
        renamed = self.identities.new_ids.items() ^ ids_now(election.races.values()).items()
        stale = {*changed, *chain.from_iterable(renamed)}
        self.screen.forget(stale)
        self.identities, self._polls = Identities(election, self.identities, stale), KnownPolls(election)
        return stale | self.screen.adopt(RaceInputs(election, self.identities.input_ids))

    def retake(self, races: Collection[str], reports: Iterable[Report]) -> None:
        """Screens forgotten races again from all their reports so far, with the decisions that fell between them."""
        decisions = self.decisions
        again = [at for at, decision in enumerate(decisions) if decision.race in races]
        times, applied = [decisions[at].time for at in again], 0
        for due, between in groupby(reports, lambda report: bisect_left(times, report.time)):
            for at in again[applied:due]:
                self._apply(at)
            applied = due
            self.take_all(between)
        for at in again[applied:]:
            self._apply(at)
        self.screen.statements.sort(key=lambda said: said.decision.time)

    def __getstate__(self) -> dict[str, object]:
        """Leaves the caches out of a checkpoint."""
        screen = Screen(
            RaceInputs(self.election, self.identities.input_ids), self.screen.ledger, self.screen.statements
        )
        return vars(self) | {"screen": screen, "_designer": Designer(), "_polls": KnownPolls(self.election)}

    def _decide_until(self, time: datetime) -> None:
        while self._undecided and self._undecided[0].time <= time:
            self._decided.append(self._undecided.popleft())
            self._apply(len(self._decided) - 1)

    def _apply(self, at: int) -> None:
        """Hands a decision on a count to screening, or takes back the one that it undoes."""
        is_undo = self._decided[at].kind is Act.UNDO
        if (target := undone(self._decided).get(at) if is_undo else at) is None:
            return
        decision = self.identities.of_decision(self._decided[target], self.election.races)
        if is_undo:
            self.screen.undo(decision, self.identities.unit_of(decision), self._decided[at].time)
        elif decision.kind in ON_THE_COUNT:
            self.screen.decide(decision, self.identities.unit_of(decision))

    def _forecast(self, time: datetime) -> tuple[NightForecast, _Fitted | None]:
        """Leaves out the races whose fit fails alone. Nothing is remembered, so a restart leaves out the same."""
        self._time = time
        self._decide_until(time)
        self.screen.advance(time)
        beliefs, fit, unfitted = self.beliefs(time), partial(self._fit, time), []
        if not beliefs.ballots:
            return NightForecast(time, {}), None
        try:
            fitted = fit(beliefs)
        except MemoryError:
            raise  # which says nothing of any race
        except Exception:
            unfitted = _failing_races(fit, beliefs, list(beliefs.ballots))
            beliefs = beliefs.only(beliefs.ballots.keys() - {race.id for race, _ in unfitted})
            if not beliefs.ballots:
                return NightForecast(time, {}, unfitted=tuple(unfitted)), None
            fitted = fit(beliefs)
        return replace(fitted.forecast, unfitted=tuple(unfitted)), fitted

    def _fit(self, time: datetime, beliefs: Beliefs) -> _Fitted:
        """Screens, fits and summarises, and then applies the desk's rules."""
        tally = self.screen.tally(beliefs.unreported, only=beliefs.ballots)
        fit = fit_night(self._designer.design(tally.blocks), tally, beliefs.priors(tally.blocks), self._constants)
        races, lists = self._summarised(fit, tally, beliefs)
        races = self.screen.with_obstacles(tally, races, time)
        races = with_rulings(races, self._rulings(races))
        races = with_contradictions(races, [*self.election.contradictions, *self.contradictions], time)
        flagged = {tally.index.races[race].race for race in tally.index.cell_race[tally.doubted]}
        races = with_projections(races, time, flagged, partial(self._without_flagged, beliefs))
        chambers = chamber_forecasts(fit, self.election, races, lists, self._constants)
        forecast = NightForecast(time, races, with_seats_won(chambers, races) if chambers else ())
        _require_finite(forecast)
        return _Fitted(forecast, fit, tally, beliefs)

    def _rulings(self, races: Mapping[str, RaceForecast]) -> Iterator[Decision]:
        """The calls, holds and features in force, under their races' and candidates' present ids and names."""
        for decision in in_force(self._decided).values():
            if (
                decision.kind in (*RULINGS, Act.FEATURE)
                and (own := self.identities.of_decision(decision, races)).race in races
            ):
                yield own._replace(candidate=name_now(races[own.race], own.candidate))

    def _without_flagged(self, beliefs: Beliefs, races: Collection[str]) -> dict[str, RaceForecast]:
        """Refits these races with their flagged counts left out, apart from the night so that it takes little time."""
        blocks, design = self._designer.apart(races)
        priors = Priors.by_block(blocks, beliefs.by_race)
        tally = self.screen.tally_of(blocks).without_doubted()
        return self._summarised(fit_night(design, tally, priors, self._constants), tally, beliefs)[0]

    def _summarised(
        self, fit: NightFit, tally: ScreenedTally, beliefs: Beliefs
    ) -> tuple[dict[str, RaceForecast], ListSeats]:
        rules = [beliefs.races[race.race] for race in tally.index.races]
        lists = list_seats(fit, rules, self._constants)
        return summarise(fit, rules, self.screen.states(tally), lists, self._constants), lists


def _of_different_races(reports: Iterable[Report]) -> Iterator[list[Report]]:
    """Groups reports so that each race's stay in order. Screening twenty at once costs little more than one."""
    groups, next_group, rows = list[list[Report]](), dict[str, int](), 0
    for report in reports:
        if (at := max((next_group.get(race, 0) for race in report.races), default=0)) == len(groups):
            groups.append([])
        groups[at].append(report)
        next_group |= dict.fromkeys(report.races, at + 1)
        if (rows := rows + len(report.counts)) >= _MOST_ROWS_WAITING:
            yield from groups
            groups, next_group, rows = [], {}, 0
    yield from groups


def _failing_races(fit: Callable[[Beliefs], object], beliefs: Beliefs, races: Sequence[str]) -> list[Unfitted]:
    """Those whose fit fails alone. Halving finds one in about the time of two whole fits."""
    middle, unfitted = len(races) // 2, []
    for half in filter(None, (races[:middle], races[middle:])):
        try:
            fit(beliefs.only(set(half)))
        except MemoryError:
            raise
        except Exception as error:
            alone = [Unfitted(beliefs.election.race(half[0]), f"{type(error).__name__}: {error}")]
            unfitted += _failing_races(fit, beliefs, half) if len(half) > 1 else alone
    return unfitted


def _require_finite(forecast: NightForecast) -> None:
    rows = (row for race in forecast.races.values() for row in race.candidates)
    total = sum(row.share_lo90 + row.share + row.lead_lo90 + row.lead_hi90 + row.win_probability for row in rows)
    if not isfinite(total) or any(race.remaining_hi90 < 0 for race in forecast.races.values()):  # NaN, as an integer
        raise FloatingPointError("a figure is not finite")
