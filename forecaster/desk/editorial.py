"""What editors can decide on, and their calls, holds and embargo on projections. None moves a figure."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from forecaster.election.decision import EDITORS, Act, Decision
from forecaster.election.forecast import NightForecast, RaceForecast
from forecaster.election.race import Call, Rule

RACES_FILE, UNITS_FILE = "races.json", "units.json"
RULINGS = (Act.CALL, Act.HOLD, Act.RELEASE)


@dataclass(frozen=True, slots=True)
class Doubted:
    unit: str
    name: str  # the unit's
    mode: str
    votes: int
    figures: Mapping[str, int | None] = field(default_factory=dict)  # those that the desk page shows, by candidate


@dataclass(frozen=True, slots=True)
class RaceLookup:
    name: str
    parties: Mapping[str, str]  # by candidate
    counted: int = 0
    leader: str = ""  # of the count
    held: bool = False
    lines: Sequence[str] = ()  # that hold votes but are no candidates
    called: Sequence[str] = ()
    doubted: Sequence[Doubted] = ()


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
