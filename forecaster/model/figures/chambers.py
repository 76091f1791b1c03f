"""The distribution of each party's total in a chamber, from draws that are joint across races."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import compress

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.election import Election
from forecaster.election.forecast import ChamberForecast, PartyTotal
from forecaster.election.race import Candidate, Race, is_candidate
from forecaster.matching.names import party_key
from forecaster.model.figures.draws import DRAWS, draw_shares
from forecaster.model.fit import NightFit


def chamber_forecasts(fit: NightFit, election: Election, freedom: float) -> tuple[ChamberForecast, ...]:
    chambers = defaultdict(list)
    for race in election.races.values():
        if race.chamber:
            chambers[race.chamber].append(race)
    return tuple(_chamber(name, chambers[name], fit, election, freedom) for name in sorted(chambers))


def _chamber(name: str, races: Sequence[Race], fit: NightFit, election: Election, freedom: float) -> ChamberForecast:
    index, posterior, by_id = fit.design.index, fit.posterior, {race.id: race for race in races}
    members = {at: by_id[units.race] for at, units in enumerate(index.races) if units.race in by_id}
    totals: defaultdict[str, Ints] = defaultdict(lambda: np.zeros(DRAWS, dtype=np.int64))
    spelling: dict[str, str] = {}

    @cache
    def spelt(party: str) -> str:
        return spelling.setdefault(party_key(party) or party, party)

    held = election.holdovers.get(name, {})
    for party, seats in sorted(held.items()):
        totals[spelt(party)] += seats
    wanted = np.isin(np.arange(len(index.races)), list(members))
    for at, draws in draw_shares(index, wanted, posterior.mean, posterior.own, posterior.loadings, freedom):
        contends = fit.design.contends[at, : len(draws)]
        standing = compress(index.races[at].ballot, contends)
        for candidate, seats in zip(standing, _seats(members[at], draws[contends]), strict=True):
            if is_candidate(candidate.name):  # a seat that write-ins take is no party's
                totals[spelt(_side(candidate))] += seats

    size = sum(held.values()) + sum(map(_worth, races))
    parties = [_party_total(party, draws, size) for party, draws in totals.items() if draws.any()]
    parties.sort(key=lambda total: (-total.median, -total.hi90, total.party))
    return ChamberForecast(name, size, sum(map(_worth, races)) - sum(map(_worth, members.values())), tuple(parties))


def _side(candidate: Candidate) -> str:
    return candidate.party if party_key(candidate.party) else candidate.name


def _seats(race: Race, draws: Floats) -> Ints | Bools:
    """What each contender wins in each draw."""
    if race.seats > 1 and race.electoral_votes is None:
        return np.asarray(draws >= np.sort(draws, axis=0)[-race.seats :].min(axis=0, initial=np.inf))
    return np.asarray(_worth(race) * (draws >= draws.max(axis=0, initial=-np.inf)))


def _worth(race: Race) -> int:
    return race.seats if race.electoral_votes is None else race.electoral_votes


def _party_total(party: str, draws: Ints, size: int) -> PartyTotal:
    chances = np.bincount(draws, minlength=size + 1) / DRAWS
    low, middle, high = np.searchsorted(chances.cumsum(), [0.05, 0.5, 0.95]).tolist()
    return PartyTotal(party, chances, middle, low, high, float(chances[size // 2 + 1 :].sum()))
