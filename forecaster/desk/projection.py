"""The default rule for projecting a race's outcome, and who will finish first in it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from forecaster.desk.prospects import Prospect, first_place, prospects
from forecaster.election.forecast import RaceForecast
from forecaster.election.outcome import Claim, Fate, outcome_of
from forecaster.election.race import Stake, is_candidate
from forecaster.election.report import Contradiction
from forecaster.phrases import phrase

SURE_ENOUGH = 0.995
_LEAST_TO_PROJECT = 0.03  # of the likely final vote; below this a forecast is still the polls'
_FIRST_HOURS = 5  # in which a count that only the clock measures may be a sliver of the vote
_FIRST_HOURS_WITH_VOTES = 3  # the same from its first votes, as some counts begin the next morning
_POLLS_OUT = 12  # points of lead
# The part of the final vote that may be mail of which no sign shows: where nothing vouches for the end of a count, and
# where only an expected vote does. One precinct that is still out may hold this many votes. Each halves in a week.
_UNSEEN_PART, _BEYOND_EXPECTED, _LARGE_PRECINCT, _HALF_LIFE = 0.5, 0.16, 3000, 7 * 24
# By how many points of lead such mail may differ from the count, and so may places whose lean nothing tells.
_UNSEEN_LEAN, _UNDESCRIBED_LEAN = 25, 60
_PARTISAN_LEAN = 50  # of such mail where parties urge different ways of voting, and no baseline's size gives it away
_FEW_VOTES = 20  # of lead, below which the count may be a handful of early ballots, whatever its shares
MAY_BE_MORE = phrase(
    "Nothing says how many ballots are left, and the lead might not outlast a large lot of them. "
    "The model waits for the feed or an editor to give that number or mark the count complete, or for time to tell."
)
MAY_DIFFER = phrase(
    "The lead might not outlast the votes left, if they are more than expected or unlike those counted."
)
SURE_ONLY_WITH_DOUBT = "The model is sure only with a count that is in doubt."
_REACH = 1.5  # from the low end of a 90% range to about the chance that a projection needs


class Projections(NamedTuple):
    first: str = ""  # who finishes first
    claims: tuple[Claim, ...] = ()


def projections(forecast: RaceForecast, time: datetime) -> Projections:
    """What may be projected. docs/model.md lists the conditions."""
    race, favourite = forecast.race, forecast.candidates[0]
    if race.slice_of or forecast.held or forecast.obstacles or race.polls_close is None or time < race.polls_close:
        return Projections()
    if (counted := forecast.counted) <= _LEAST_TO_PROJECT * (counted + forecast.remaining):
        return Projections()
    first = first_place(forecast, favourite)
    is_first = race.stake is not Stake.LISTS and is_candidate(favourite.candidate) and _is_sure(forecast, first)
    if race.stake is Stake.FIRST and race.threshold is None:
        return Projections(favourite.candidate, (first.claim,)) if is_first else Projections()
    claims = (each.claim for each in prospects(forecast) if each.is_news and _is_sure(forecast, each))
    return Projections(favourite.candidate if is_first else "", tuple(claims))


def _is_sure(forecast: RaceForecast, prospect: Prospect) -> bool:
    if prospect.chance < SURE_ENOUGH or forecast.is_certified:
        return prospect.chance >= SURE_ENOUGH and (prospect.chance == 1 or prospect.gap > 0)
    return prospect.gap > recount_limit(forecast) and is_safe(
        forecast, prospect.gap / prospect.scale, prospect.low / prospect.scale
    )


def recount_limit(forecast: RaceForecast) -> float:
    """The gap, in points, within which nothing is projected. A list's few seats bring no recount of the whole."""
    return 0 if forecast.race.stake is Stake.LISTS or forecast.is_certified else forecast.race.recount_limit


def is_safe(forecast: RaceForecast, margin: float, low: float) -> bool:
    """Whether a likely margin, whose range starts at `low`, survives what the feed and the polls cannot rule out."""
    outlasts_polls = max(low, 0) >= _POLLS_OUT * forecast.grounds.prior_weight
    return not _is_a_sliver(forecast) and margin >= margin_needed(forecast) and outlasts_polls


def _is_a_sliver(forecast: RaceForecast) -> bool:
    grounds = forecast.grounds
    is_young = grounds.hours_counting < _FIRST_HOURS or grounds.hours_with_votes < _FIRST_HOURS_WITH_VOTES
    return grounds.unmeasured and is_young


def margin_needed(forecast: RaceForecast) -> float:
    """The lead, in points, that a plausibly large and plausibly different remainder would take off."""
    grounds = forecast.grounds
    fading: float = 2 ** (-grounds.hours_counting / _HALF_LIFE)
    unseen = fading * (_UNSEEN_PART * grounds.unvouched + _BEYOND_EXPECTED * grounds.expected)
    precinct = fading * _LARGE_PRECINCT * grounds.has_places_out
    undescribed = max(grounds.undescribed, precinct / max(forecast.counted + precinct, 1))
    few_votes = 100 * fading * _FEW_VOTES * grounds.unvouched / max(forecast.counted, 1)
    partisan = _PARTISAN_LEAN * fading * _UNSEEN_PART * grounds.unsized_partisan
    return max(_UNSEEN_LEAN * unseen + _UNDESCRIBED_LEAN * undescribed, partisan, few_votes)


def waiting_notes(forecast: RaceForecast) -> tuple[str, ...]:
    """A sentence where the model is sure, and only votes that the feed does not rule out keep it from saying so."""
    race = forecast.race
    if (
        race.stake is Stake.LISTS
        or race.slice_of
        or forecast.is_certified
        or not (forecast.counted and forecast.contested)
    ):
        return ()
    gaps = [
        each.gap / each.scale
        for each in prospects(forecast)
        if each.is_news and each.chance >= SURE_ENOUGH and each.gap > 0
    ]
    if not gaps or (min(gaps) >= margin_needed(forecast) and not _is_a_sliver(forecast)):
        return ()
    return (MAY_BE_MORE if forecast.grounds.unvouched > 0.5 else MAY_DIFFER,)


def with_projections(
    races: Mapping[str, RaceForecast],
    time: datetime,
    flagged: set[str],
    without_flagged: Callable[[set[str]], Mapping[str, RaceForecast]],
) -> dict[str, RaceForecast]:
    """Marks what is projected. A race with flagged counts must also be sure with those left out."""
    races = {race: _with_ambiguity(forecast) for race, forecast in races.items()}
    sure = {race: own for race, forecast in races.items() if any(own := projections(forecast, time))}
    if shaky := sure.keys() & flagged:
        otherwise = without_flagged(shaky)
        for race in shaky:
            (first, claims), then = sure[race], projections(otherwise[race], time)
            sure[race] = Projections(
                first * (first == then.first), tuple(each for each in claims if each in then.claims)
            )
            if not sure[race].claims and (claims or not sure[race].first):
                sure[race], races[race] = Projections(), replace(races[race], obstacles=(SURE_ONLY_WITH_DOUBT,))
    return {race: projected(forecast, sure[race]) if race in sure else forecast for race, forecast in races.items()}


def _with_ambiguity(forecast: RaceForecast) -> RaceForecast:
    """Makes a race's ambiguity an obstacle, which also stops any outcome, such as a runoff, and shows on the desk."""
    sentence = forecast.race.ambiguity
    if not sentence or sentence in forecast.obstacles:
        return forecast
    return replace(forecast, obstacles=(*forecast.obstacles, sentence))


def projected(forecast: RaceForecast, said: Projections) -> RaceForecast:
    """The forecast with just these projections. A list's outcome is a seat, or else its threshold."""
    names = {name for fate, name in said.claims if fate is not Fate.MISSES}
    if forecast.race.stake is Stake.LISTS and forecast.race.seat_method:
        names = {name for fate, name in said.claims if fate is Fate.ELECTED}
    rows = tuple(
        row
        if (marks := (row.candidate == said.first, row.candidate in names)) == (row.projected, row.outcome_projected)
        else row._replace(projected=marks[0], outcome_projected=marks[1])
        for row in forecast.candidates
    )
    return replace(forecast, candidates=rows, projections=said.claims)


def with_contradictions(
    races: Mapping[str, RaceForecast], contradictions: Iterable[Contradiction], time: datetime
) -> dict[str, RaceForecast]:
    """Adds an obstacle where another feed's count could change the winner. `contradictions` are in time order."""
    latest = {(each.race, each.feed): each for each in contradictions if each.time <= time}
    result = dict(races)
    for (race, feed), contradiction in sorted(latest.items()):
        if race in result and _could_change_winner(forecast := result[race], votes := dict(contradiction.votes)):
            rows = (row for row in forecast.candidates if row.candidate in votes)
            row = max(rows, key=lambda row: abs(votes[row.candidate] - row.votes))
            sentence = (
                f"The feed “{feed}” contradicts this count in a way that could change the winner: "
                f"by its figures {row.candidate} has {votes[row.candidate]:,} votes, not {row.votes:,}."
            )
            result[race] = replace(forecast, obstacles=(*forecast.obstacles, sentence))
    return result


def _could_change_winner(forecast: RaceForecast, votes: Mapping[str, int]) -> bool:
    """Whether the winner changes once each share is moved by as much as the other feed's differs from the count's."""
    rows = [row for row in forecast.candidates if row.candidate in votes]
    ours, theirs = sum(row.votes for row in rows), sum(votes[row.candidate] for row in rows)
    if not (ours and theirs and forecast.contenders):
        return False
    shift = {row.candidate: 100 * (votes[row.candidate] / theirs - row.votes / ours) for row in rows}
    moved = {row.candidate: row.share + shift.get(row.candidate, 0) for row in forecast.contenders}
    race, favourite = forecast.race, forecast.contenders[0]
    doubt = max(race.recount_limit, _REACH * (favourite.lead - favourite.lead_lo90))
    first, *rest = moved.values()
    if first - max(rest, default=0) <= doubt:
        return True
    likely = {row.candidate: row.share for row in forecast.candidates}
    return not outcome_of(race, likely | moved).is_like(outcome_of(race, likely))
