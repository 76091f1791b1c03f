"""Editors' calls and holds. Neither moves a figure of the forecast."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from forecaster.election.decision import EDITORS, Act, Decision
from forecaster.election.forecast import RaceForecast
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
