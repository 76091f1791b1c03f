"""Editors' calls and holds. Neither moves a figure of the forecast."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from forecaster.election.decision import EDITORS, Act, Decision
from forecaster.election.forecast import RaceForecast
from forecaster.election.race import Call, Rule
from forecaster.matching.ids import match_units
from forecaster.matching.respelling import name_now

RULINGS = (Act.CALL, Act.HOLD, Act.RELEASE)


def with_rulings(races: Mapping[str, RaceForecast], decisions: Sequence[Decision]) -> dict[str, RaceForecast]:
    """A decision follows its race and its candidate when a feed comes to spell them otherwise."""
    ids, ruled = list(races), dict(races)
    named = sorted({decision.race for decision in decisions})
    found = {race: race for race in named if race in races}
    for race in set(named) - found.keys():
        if (at := match_units([race], ids)[0]) is not None:
            found[race] = ids[at]
    for decision in decisions:
        if decision.race in found:
            ruled[found[decision.race]] = _after(ruled[found[decision.race]], decision)
    return ruled


def editors_calls(calls: Iterable[Call]) -> list[str]:
    return [call.candidate for call in calls if call.by == EDITORS]


def _after(forecast: RaceForecast, decision: Decision) -> RaceForecast:
    race = forecast.race
    calls = [call for call in race.calls if call.by != EDITORS]
    if decision.kind is not Act.CALL:
        return replace(forecast, race=replace(race, calls=tuple(calls)), held=decision.kind is Act.HOLD)
    name = name_now(forecast, decision.candidate)
    advances = race.rule is Rule.TOP_TWO
    earlier = editors_calls(race.calls) if advances or race.seats > 1 else []
    calls += (Call(each, EDITORS, advances) for each in dict.fromkeys([*earlier, name]))
    return replace(forecast, race=replace(race, calls=tuple(calls)))
