"""What editors can decide on, and their calls, holds and embargo on projections."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from forecaster.desk.projection import Projections, projected
from forecaster.desk.seats_won import with_seats_won
from forecaster.desk.standing import Standing
from forecaster.election.decision import EDITORS, TO_RUNOFF, Act, Decision
from forecaster.election.forecast import CandidateForecast, Margin, NightForecast, RaceForecast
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
    is_certified: bool = False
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


def for_readers(forecast: NightForecast, projects: bool = False) -> NightForecast:
    """What readers may see. The site and its alerts are drawn from this alone, so no template can leak the rest."""
    plain = {race: _count_alone(each) for race, each in forecast.races.items() if not each.race.shows_forecast}
    if projects and not plain:
        return forecast
    races, withheld = {**forecast.races, **plain}, {}
    if not projects:
        withheld = {race: each.race for race, each in races.items() if _is_voting(each, forecast.time)}
        races = {race: projected(each, Projections()) for race, each in races.items() if race not in withheld}
    hidden = {forecast.races[race].race.chamber for race in (*withheld, *plain)}
    return replace(
        forecast,
        races=races,
        chambers=with_seats_won((each for each in forecast.chambers if each.name not in hidden), races),
        withheld=tuple(withheld.values()),
    )


def _count_alone(forecast: RaceForecast) -> RaceForecast:
    """With the count in place of every estimate. Until the count is complete, more is left than could settle it."""
    standing = Standing(forecast)
    in_order = sorted(forecast.candidates, key=lambda row: (row not in standing.contenders, -row.votes, row.candidate))
    shares = ((row, standing.counted_share(row)) for row in in_order)
    rows = tuple(
        CandidateForecast(*row[:3], own, own, own, 0, 0, 0, 0, 0, 0, False, own, None, None, None)
        for row, own in shares
    )
    left = 0 if forecast.count.status and standing.complete else standing.counted + 1
    by_votes = [row.candidate for row in in_order]
    has_last_place = standing.contested and standing.place > 1
    margin = (
        Margin(by_votes[standing.place - 1], by_votes[standing.place], 0, 0, 0, 0, 0, 0) if has_last_place else None
    )
    return RaceForecast(
        forecast.race,
        rows,
        left,
        0,
        left,
        0,
        count=forecast.count,
        pool_could_win=forecast.pool_could_win,
        margin=margin,
    )


def _is_voting(forecast: RaceForecast, time: datetime) -> bool:
    """Whether the polls are still open. With no closing time, only counted votes show that they have closed."""
    close = forecast.race.polls_close
    return time < close if close else not forecast.counted
