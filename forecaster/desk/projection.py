"""The default rule for projecting that a candidate will finish first."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime

from forecaster.election.forecast import RaceForecast
from forecaster.election.lines import is_candidate
from forecaster.election.race import Rule

SURE_ENOUGH = 0.992
LEAST_COUNTED = 0.03  # of the likely final vote; below this a forecast is still the polls'
RESTS_ON_DOUBT = "The model is sure only with a count that is in doubt."


def is_projectable(forecast: RaceForecast, time: datetime) -> bool:
    race, favourite = forecast.race, forecast.candidates[0]
    return (
        favourite.win_probability >= SURE_ENOUGH
        and is_candidate(favourite.candidate)
        and favourite.lead > race.recount_limit
        and race.rule is not Rule.PARTY_LIST
        and not race.slice_of
        and not race.ambiguity
        and not forecast.held
        and not forecast.obstacles
        and forecast.count_agrees
        and not forecast.may_be_a_sliver
        and race.polls_close is not None
        and time >= race.polls_close
        and (counted := forecast.counted) > LEAST_COUNTED * (counted + forecast.remaining)
    )


def with_projections(
    races: Mapping[str, RaceForecast],
    time: datetime,
    flagged: set[str],
    without_flagged: Callable[[set[str]], Mapping[str, RaceForecast]],
) -> dict[str, RaceForecast]:
    """A race with flagged units is projected only if it also is with those units taken as uncounted."""
    races = {race: _with_ambiguity(forecast) for race, forecast in races.items()}
    sure = {race for race, forecast in races.items() if is_projectable(forecast, time)}
    if shaky := sure & flagged:
        races, otherwise = dict(races), without_flagged(shaky)
        for race in shaky:
            same = otherwise[race].candidates[0].candidate == races[race].candidates[0].candidate
            if not (same and is_projectable(otherwise[race], time)):
                sure.remove(race)
                races[race] = replace(races[race], obstacles=(RESTS_ON_DOUBT,))
    return {race: _projected(forecast) if race in sure else forecast for race, forecast in races.items()}


def _with_ambiguity(forecast: RaceForecast) -> RaceForecast:
    """As an obstacle it also stops any outcome, such as a runoff, and is shown to the desk."""
    sentence = forecast.race.ambiguity
    if not sentence or sentence in forecast.obstacles:
        return forecast
    return replace(forecast, obstacles=(*forecast.obstacles, sentence))


def _projected(forecast: RaceForecast) -> RaceForecast:
    favourite, *others = forecast.candidates
    return replace(forecast, candidates=(favourite._replace(projected=True), *others))
