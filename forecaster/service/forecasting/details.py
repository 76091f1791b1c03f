"""Gathers what a race's page tells beyond the forecast table, when the page asks for it."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property

import numpy as np

from forecaster.desk.projection import waiting_notes
from forecaster.election.alert import CountCheck, NightCheck
from forecaster.election.detail import Flag, NightDetails, RaceDetail
from forecaster.election.forecast import NightForecast
from forecaster.election.race import Race
from forecaster.matching.candidates import rule_notes
from forecaster.matching.ids import unit_notes
from forecaster.model.constants import Constants
from forecaster.model.figures.assumptions import Assumptions
from forecaster.model.figures.breakdown import RaceFit
from forecaster.model.night import NightFit
from forecaster.screening.screen import Screen
from forecaster.service.forecasting.pollbook import Beliefs


class Details(NightDetails):
    def __init__(
        self, fit: NightFit, beliefs: Beliefs, forecast: NightForecast, screen: Screen, constants: Constants
    ) -> None:
        self._fit, self._beliefs, self._forecast, self._screen = fit, beliefs, forecast, screen
        self._constants = constants
        self._index = {race: at for at, race in enumerate(forecast.races)}

    def __iter__(self) -> Iterator[str]:
        return iter(self._index)

    def __len__(self) -> int:
        return len(self._index)

    def stamp(self, race: str) -> object:
        at, tally, beliefs = self._index[race], self._fit.tally, self._beliefs
        flags = self._screen.flags(tally, at) if self._forecast.races[race].count.flagged else ()
        votes = hash(tally.votes_of(at).tobytes())
        return (
            votes,
            flags,
            tally.layout.places[at],
            beliefs.polls.get(race),
            beliefs.notes.get(race),
            waiting_notes(self._forecast.races[race]),
            self._night_notes,
        )

    def awaited(self) -> list[Race]:
        return [race for race in self._beliefs.election.races.values() if race.id not in self._index]

    @cached_property
    def _assumptions(self) -> Assumptions:
        contenders = [self._order(race) for race in self._index]
        pairs = np.array([(order[0], order[min(1, len(order) - 1)]) for order in contenders])
        return Assumptions(self._fit, self._beliefs.priors, pairs, self._constants)

    @cached_property
    def _night_notes(self) -> tuple[str, ...]:
        election = self._beliefs.election
        unlisted = unit_notes(list(self._index), sorted(election.races), kind="race") if election.races else ()
        return (*election.notes, *self._beliefs.notes[""], *unlisted)

    def _order(self, race: str) -> list[int]:
        names = [candidate.name for candidate in self._beliefs.ballots[race]]
        return [names.index(candidate.candidate) for candidate in self._forecast.races[race].candidates]

    def __getitem__(self, race: str) -> RaceDetail:
        at, forecast, order, beliefs = self._index[race], self._forecast.races[race], self._order(race), self._beliefs
        own = RaceFit(self._fit, at)
        contest = [candidate.candidate for candidate in forecast.contenders[:2]]
        contested, sources = len(contest) == 2, beliefs.by_race[race].sources
        polls = beliefs.averages.average(race, *contest) if contested and beliefs.polls.get(race) else None
        counting = contested and forecast.counted > 0
        return RaceDetail(
            path=self._screen.path(own.places, order),
            units=own.units(order),
            flags=self._screen.flags(self._fit.tally, at),
            prior_sources=sources,
            polls=polls,
            count_alone=self._assumptions.count_alone(at) if counting else None,
            prior_width=self._assumptions.prior_width(at) if contested and sources else None,
            poll_discount=self._assumptions.poll_discount(at) if polls else None,
            tie_probability=own.tie_probability(forecast) if counting else None,
            notes=(*self._night_notes, *self._notes(race)),
            waiting=waiting_notes(forecast),
        )

    def checks(self) -> NightCheck:
        """What the desk needs of every race, without the cost of a page's details."""
        races = {}
        for race, at in self._index.items():
            roster = self._screen.ledger.rosters.get(race)
            last_count = datetime.fromtimestamp(roster.path.times[-1], UTC) if roster and roster.path.times else None
            flags = self._named_flags(at) if self._forecast.races[race].count.flagged else ()
            notes = (*waiting_notes(self._forecast.races[race]), *self._notes(race))
            races[race] = CountCheck(last_count, flags, notes, self._fit.design.layout.places[at].unit_names)
        return NightCheck(races, self._night_notes, self.awaited(), self._fit.tally.stated.overtaken)

    def _named_flags(self, at: int) -> tuple[Flag, ...]:
        names = self._fit.design.layout.places[at].unit_names
        flags = self._screen.flags(self._fit.tally, at)
        return tuple(flag._replace(unit=names.get(flag.unit) or flag.unit) for flag in flags)

    def _notes(self, race: str) -> tuple[str, ...]:
        places, rules = self._fit.design.layout.places[self._index[race]], self._forecast.races[race].race
        return (*self._beliefs.notes.get(race, ()), *places.notes, *rule_notes(rules, places.ballot))
