"""Keeps a race from being projected while another feed's count would make somebody else the winner."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime

from forecaster.election.contradiction import Contradiction
from forecaster.election.forecast import RaceForecast

_REACH = 1.5  # from the low end of a 90% range to about the chance that a projection needs


def with_contradictions(
    races: Mapping[str, RaceForecast], contradictions: Iterable[Contradiction], time: datetime
) -> dict[str, RaceForecast]:
    """`contradictions` are in time order."""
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
    """Each forecast share is moved by as much as the other feed's share differs from the counted one."""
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
    if (bar := race.share_to_clear) and (favourite.share > bar) != (first > bar):
        return True
    likely = sorted(forecast.contenders, key=lambda row: -row.share)
    inside, outside = ([moved[row.candidate] for row in part] for part in (likely[: race.seats], likely[race.seats :]))
    return bool(outside) and min(inside) <= max(outside)
