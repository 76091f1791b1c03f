"""A forecast with all that pages and alerts need besides, frozen so that they never reach back into the engine."""

from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from propcache import cached_property

from forecaster.desk.editorial import for_readers
from forecaster.desk.projection import waiting_notes
from forecaster.desk.standing import Standing
from forecaster.election.alert import CountCheck, NightCheck
from forecaster.election.forecast import CountPath, NightDetails, NightForecast, RaceDetail, RaceForecast, UnitForecasts
from forecaster.election.outcome import bar_of
from forecaster.election.race import Stake
from forecaster.engine.beliefs import Beliefs
from forecaster.engine.identity import Identities
from forecaster.matching.ids import id_notes
from forecaster.model.constants import Constants
from forecaster.model.figures.details import Assumptions, PageMargin, RaceFit
from forecaster.model.fit import NightFit
from forecaster.screening.race_listing import RaceListing
from forecaster.screening.screen import Screen
from forecaster.screening.tally import ScreenedTally


class Result(NamedTuple):
    forecast: NightForecast
    details: Mapping[str, RaceDetail]  # what each race's page tells
    checks: NightCheck  # flags, notes and the age of each count
    fit: NightFit | None  # None while no race has a forecast

    def for_readers(self, projects: bool) -> tuple[NightForecast, Mapping[str, RaceDetail]]:
        """What readers may see. The two go together, as the details' columns are in their forecast's order."""
        shown = for_readers(self.forecast, projects)
        return shown, self.details.shown_with(shown) if isinstance(self.details, Details) else self.details


def night_checks(
    forecast: NightForecast, tally: ScreenedTally, beliefs: Beliefs, screen: Screen, identities: Identities
) -> NightCheck:
    """What the desk needs of every race, without the cost of a page's details."""
    election, races = beliefs.election, {}
    for at, units in enumerate(tally.index.races):
        race, names, listing = units.race, units.unit_names, screen.ledger.listings.get(units.race)
        last_count = datetime.fromtimestamp(listing.path.times[-1], UTC) if listing and listing.path.times else None
        flags = tuple(flag._replace(unit=names.get(flag.unit) or flag.unit) for flag in screen.flags(tally, at))
        notes = (*beliefs.notes.get(race, ()), *identities.notes(units), *beliefs.rule_notes.get(race, ()))
        races[race] = CountCheck(last_count, flags, (*waiting_notes(forecast.races[race]), *notes), names)
    listed = {race: race for race in races if race in election.races}
    notes = (*election.notes, *beliefs.notes[""], *id_notes(races, listed, election.races, "race"))
    return NightCheck(
        races, notes, [race for race in election.races.values() if race.id not in races], tally.officials.overtaken
    )


class Details(NightDetails):
    """Works out a race's details only when its page asks, from nothing that a later report can change."""

    def __init__(
        self,
        forecast: NightForecast,
        fit: NightFit,
        beliefs: Beliefs,
        checks: NightCheck,
        listings: Mapping[str, RaceListing],
        constants: Constants,
    ) -> None:
        self._forecast, self._fit, self._beliefs, self._checks = forecast, fit, beliefs, checks
        self._constants, self._shown = constants, forecast.races
        self._index = {race: at for at, race in enumerate(forecast.races)}
        self._paths = {race: listing.path.frozen(len(listing.columns)) for race, listing in listings.items()}

    def shown_with(self, forecast: NightForecast) -> Self:
        """The details of just that forecast's races, with their columns in its order of candidates."""
        details = copy(self)
        details._shown = forecast.races
        return details

    def __iter__(self) -> Iterator[str]:
        return iter(self._shown)

    def __len__(self) -> int:
        return len(self._shown)

    def stamp(self, race: str) -> object:
        at, tally = self._index[race], self._fit.tally
        votes = hash(tally.votes_of(at).tobytes())
        return (
            votes,
            tally.index.races[at],
            self._beliefs.polls.get(race),
            self._checks.races[race],
            self._checks.notes,
        )

    def has_places(self, race: str) -> bool:
        return sum(map(bool, self._fit.tally.index.races[self._index[race]].unit_id[:3])) > 1

    def units(self, race: str) -> UnitForecasts:
        return RaceFit(self._fit, self._index[race]).unit_forecasts(self._order(self._shown[race]))

    @cached_property
    def _assumptions(self) -> Assumptions:
        priors = partial(self._beliefs.priors, self._fit.tally.blocks)
        return Assumptions(self._fit, priors, list(map(self._comparison, self._index)), self._constants)

    def _comparison(self, race: str) -> PageMargin:
        standing, order = Standing(own := self._forecast.races[race]), self._order(own)
        if not standing.contested:
            return PageMargin(order[0], order[0], False, np.nan)
        if row := standing.against_threshold:
            return PageMargin(order[standing.forecast.candidates.index(row)], 0, False, bar_of(standing.race))
        ours, theirs = standing.columns
        return PageMargin(order[ours], order[theirs], standing.place == 1, np.nan)

    def _order(self, forecast: RaceForecast) -> list[int]:
        names = [candidate.name for candidate in self._beliefs.ballots[forecast.race.id]]
        return [names.index(candidate.candidate) for candidate in forecast.candidates]

    def __getitem__(self, race: str) -> RaceDetail:
        at, forecast, beliefs = self._index[race], self._shown[race], self._beliefs
        own, order, has_estimates = RaceFit(self._fit, at), self._order(forecast), forecast.race.shows_forecast
        contest = [candidate.candidate for candidate in forecast.contenders[:2]]
        contested, sources = has_estimates and len(contest) == 2, beliefs.by_race[race].sources
        polls = beliefs.averages.average(race, *contest) if contested and beliefs.polls.get(race) else None
        counting = contested and forecast.counted > 0
        standing = Standing(forecast)
        may_tie = counting and standing.contested and forecast.race.stake is not Stake.RANKED
        may_tie = may_tie and (
            not standing.against_threshold or (bool(standing.measure) and forecast.race.share_to_clear == 50)
        )
        check, waiting = self._checks.races[race], waiting_notes(self._forecast.races[race])
        path = self._paths.get(race) or CountPath(np.zeros(0), np.zeros((0, len(order)), np.int64))
        return RaceDetail(
            path=replace(path, votes=path.votes[:, [own.units.columns[column] for column in order]]),
            units=own.unit_forecasts(order),
            flags=tuple(flag._replace(unit=flag.unit_id) for flag in check.flags),
            prior_sources=sources,
            polls=polls,
            count_alone=self._assumptions.count_alone(at, *order[:2]) if counting else None,
            prior_width=self._assumptions.prior_width(at) if contested and sources else None,
            poll_discount=self._assumptions.poll_discount(at) if polls else None,
            tie_probability=own.tie_probability(forecast, standing.favourite, standing.rival) if may_tie else None,
            notes=(*self._checks.notes, *check.notes[len(waiting) :]),
            waiting=waiting if has_estimates else (),
        )
