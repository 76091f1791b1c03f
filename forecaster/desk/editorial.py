"""What editors can decide on, and their calls, holds and embargo on projections."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from forecaster.desk.projection import Projections, projected
from forecaster.desk.seats_won import with_seats_won
from forecaster.desk.standing import Standing
from forecaster.election.decision import EDITORS, TO_RUNOFF, Act, Decision
from forecaster.election.forecast import NightForecast, RaceForecast
from forecaster.election.race import Call, Rule

RACES_FILE, UNITS_FILE, TROUBLES_FILE = "races.json", "units.json", "troubles.json"


@dataclass(frozen=True, slots=True)
class Doubted:
    unit: str
    name: str  # the unit's
    mode: str
    votes: int
    figures: Mapping[str, int | None] = field(default_factory=dict)  # those that the desk page shows, by candidate
    before: Mapping[str, int] = field(default_factory=dict)  # the same ones, as they last stood
    reason: str = ""
    is_held: bool = False
    is_one_figure: bool = False  # and the place's others are not in doubt


@dataclass(frozen=True, slots=True)
class RaceLookup:
    name: str
    parties: Mapping[str, str]  # by candidate
    counted: int = 0
    leader: str = ""  # of the count, or the last who has a place in it
    placed: Sequence[str] = ()  # all whom the count would elect or send on
    places: int = 1  # that can be called at once
    has_runoff: bool = False
    answers: Sequence[str] = ()  # a measure's Yes and No
    held: bool = False
    lines: Sequence[str] = ()  # that hold votes but are no candidates
    called: Sequence[str] = ()
    doubted: Sequence[Doubted] = ()
    votes: Mapping[str, int] = field(default_factory=dict)  # the most first
    status: str = ""  # as the board has it
    part_counted: float = 0
    chances: Mapping[str, float] = field(default_factory=dict)  # of what the rule decides
    projected: Sequence[str] = ()
    obstacles: Sequence[str] = ()
    slice_of: str = ""
    featured: bool = False
    wire_calls: Sequence[str] = ()


def with_rulings(races: Mapping[str, RaceForecast], decisions: Iterable[Decision]) -> dict[str, RaceForecast]:
    ruled = dict(races)
    for decision in decisions:
        if decision.race in ruled:
            ruled[decision.race] = _after(ruled[decision.race], decision)
    return {
        race: _with_called_winners(each) if each.race.calls and each.is_certified else each
        for race, each in ruled.items()
    }


def _with_called_winners(forecast: RaceForecast) -> RaceForecast:
    """Makes the data agree with the pages, where a call is all that tells who won a certified ranked-choice race."""
    if not (elected := Standing(forecast).called_on_later_choices):
        return forecast
    rows = (row._replace(outcome_probability=float(row.candidate in elected)) for row in forecast.candidates)
    return replace(forecast, candidates=tuple(rows))


def editors_calls(calls: Iterable[Call]) -> list[str]:
    return [call.candidate for call in calls if call.by == EDITORS]


def _after(forecast: RaceForecast, decision: Decision) -> RaceForecast:
    race = forecast.race
    if decision.kind is Act.FEATURE:
        return replace(forecast, race=replace(race, featured=decision.number != 0))
    calls = [call for call in race.calls if call.by != EDITORS]
    if decision.kind is not Act.CALL:
        return replace(forecast, race=replace(race, calls=tuple(calls)), held=decision.kind is Act.HOLD)
    call = Call(decision.candidate, EDITORS, race.rule is Rule.TOP_TWO or decision.number == TO_RUNOFF)
    # A call joins earlier ones of its kind while there is room, and otherwise takes the place of the oldest.
    earlier = [own for own in race.calls if own[1:] == call[1:] and own != call]
    calls += [*earlier, call][-(max(race.places, 2) if call.advances else race.seats) :]
    return replace(forecast, race=replace(race, calls=tuple(calls)))


def for_readers(forecast: NightForecast) -> NightForecast:
    """The forecast under the embargo. The site and its alerts are drawn from this alone, so no template can leak."""
    withheld = {race: each.race for race, each in forecast.races.items() if _is_voting(each, forecast.time)}
    open_chambers = {race.chamber for race in withheld.values()}
    races = {race: projected(each, Projections()) for race, each in forecast.races.items() if race not in withheld}
    return replace(
        forecast,
        races=races,
        chambers=with_seats_won((each for each in forecast.chambers if each.name not in open_chambers), races),
        withheld=tuple(withheld.values()),
    )


def _is_voting(forecast: RaceForecast, time: datetime) -> bool:
    """Whether the polls are still open. With no closing time, only counted votes show that they have closed."""
    close = forecast.race.polls_close
    return time < close if close else not forecast.counted
