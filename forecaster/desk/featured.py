"""Which races lead the night: those that editors chose, and then the top of the ballot."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from forecaster.election.forecast import RaceForecast

_MOST = 6  # unless editors choose more
_LIKE_SIZE = 0.5  # of the largest race for an office, for another to stand with it
_OFFICES = (
    r"^(u\.? ?s\.? |united states )?president(e|ial)?\b",
    r"^(\w\w )?governo?(ado)?r\b",
    r"^(u\.? ?s\.?|united states) senat",
    r"^(\w\w )?(lieutenant governor|attorney general|secretary of state|state (auditor|treasurer|controller))",
    r"^(proposition|state measure|constitutional amendment)\b",
    r"^(u\.? ?s\.?|united states) (rep|house)|\bcongress",
    r"\bmayor\b",
)


def featured_races(races: Iterable[RaceForecast]) -> list[str]:
    """Their ids, in order. An office with too many races of like size to show ends the list."""
    chosen, by_office = [], defaultdict(list)
    for each in races:
        if each.race.featured:
            chosen.append(each)
        elif each.race.featured is None and not each.race.slice_of and each.contested:
            by_office[office_rank(each.race.name)].append(each)
    chosen.sort(key=lambda each: office_rank(each.race.name))
    every = [each for rank in sorted(by_office) for each in by_office[rank]]
    for few in (every, [each for each in every if not each.race.chamber]):
        if len(chosen) + len(few) <= _MOST:
            return [each.race.id for each in (*chosen, *few)]
    for rank in sorted(by_office):
        least = _LIKE_SIZE * max(map(likely_votes, by_office[rank]))
        largest = [each for each in by_office[rank] if likely_votes(each) >= least]
        if len(chosen) + len(largest) > _MOST or (rank == len(_OFFICES) and len(by_office) > 1):
            break
        chosen += [each for each in largest if not each.race.chamber]
    return [each.race.id for each in chosen]


@lru_cache(1 << 16)
def office_rank(name: str) -> int:
    return next((at for at, office in enumerate(_OFFICES) if re.search(office, name, re.IGNORECASE)), len(_OFFICES))


def likely_votes(forecast: RaceForecast) -> float:
    """The ballots that it will end with."""
    return (forecast.counted + forecast.remaining) / forecast.race.votes_each
