"""What editors decide about the forecast: calls, holds, and an embargo on projections. None moves a figure."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime

from forecaster.election.decision import EDITORS, Act, Decision
from forecaster.election.forecast import NightForecast, RaceForecast
from forecaster.election.race import Call, Rule

RULINGS = (Act.CALL, Act.HOLD, Act.RELEASE)


def with_rulings(races: Mapping[str, RaceForecast], decisions: Iterable[Decision]) -> dict[str, RaceForecast]:
    ruled = dict(races)
    for decision in decisions:
        if decision.race in ruled:
            ruled[decision.race] = _after(ruled[decision.race], decision)
    return ruled


def editors_calls(calls: Iterable[Call]) -> list[str]:
    return [call.candidate for call in calls if call.by == EDITORS]


def _after(forecast: RaceForecast, decision: Decision) -> RaceForecast:
    race = forecast.race
    calls = [call for call in race.calls if call.by != EDITORS]
    if decision.kind is not Act.CALL:
        return replace(forecast, race=replace(race, calls=tuple(calls)), held=decision.kind is Act.HOLD)
    advances = race.rule is Rule.TOP_TWO
    earlier = editors_calls(race.calls) if advances or race.seats > 1 else []
    calls += (Call(each, EDITORS, advances) for each in dict.fromkeys([*earlier, decision.candidate]))
    return replace(forecast, race=replace(race, calls=tuple(calls)))


def for_readers(forecast: NightForecast) -> NightForecast:
    """The forecast under the embargo. The site and its alerts are drawn from this alone, so no template can leak."""
    withheld = {race: each.race for race, each in forecast.races.items() if _is_voting(each, forecast.time)}
    open_chambers = {race.chamber for race in withheld.values()}
    return replace(
        forecast,
        races={race: _unprojected(each) for race, each in forecast.races.items() if race not in withheld},
        chambers=tuple(chamber for chamber in forecast.chambers if chamber.name not in open_chambers),
        withheld=tuple(withheld.values()),
    )


def _is_voting(forecast: RaceForecast, time: datetime) -> bool:
    """Whether the polls are still open. With no closing time, only counted votes show that they have closed."""
    close = forecast.race.polls_close
    return time < close if close else not forecast.counted


def _unprojected(forecast: RaceForecast) -> RaceForecast:
    return replace(forecast, candidates=tuple(row._replace(projected=False) for row in forecast.candidates))
