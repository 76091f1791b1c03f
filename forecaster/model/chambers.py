"""The distribution of each party's total in a chamber, from draws that are joint across races."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from forecaster.election.arrays import Ints
from forecaster.election.election import Election
from forecaster.election.forecast import ChamberForecast, PartyTotal
from forecaster.election.race import Race
from forecaster.matching.names import party_key
from forecaster.model.draws import DRAWS, draw_shares, night_normals
from forecaster.model.night import NightFit


def chamber_forecasts(fit: NightFit, election: Election, freedom: float) -> tuple[ChamberForecast, ...]:
    chambers = defaultdict(list)
    for race in election.races.values():
        if race.chamber:
            chambers[race.chamber].append(race)
    return tuple(_chamber(name, chambers[name], fit, election, freedom) for name in sorted(chambers))


def _chamber(name: str, races: Sequence[Race], fit: NightFit, election: Election, freedom: float) -> ChamberForecast:
    places, posterior = fit.design.layout.places, fit.posterior
    index = {race.race: at for at, race in enumerate(places)}
    night = night_normals(posterior.loadings.shape[2])
    totals: defaultdict[str, Ints] = defaultdict(lambda: np.zeros(DRAWS, dtype=np.int64))
    spelling: dict[str, str] = {}

    def add(party: str, seats: Ints | int) -> None:
        totals[spelling.setdefault(party_key(party) or party, party)] += seats

    held = election.holdovers.get(name, {})
    for party, seats in sorted(held.items()):
        add(party, seats)
    for race in sorted(races, key=lambda race: race.id):
        if (at := index.get(race.id)) is None:
            continue
        ballot, standing = places[at].ballot, np.flatnonzero(fit.design.contends[at])
        shared = posterior.loadings[at, : len(ballot)] @ night
        draws = draw_shares(race.id, ballot, posterior.mean[at], posterior.own[at], freedom, shared)[standing]
        for candidate, shares in zip(standing, draws, strict=True):
            ahead = (draws > shares).sum(axis=0)
            seats = race.electoral_votes * (ahead == 0) if race.electoral_votes is not None else ahead < race.seats
            add(ballot[candidate].party if party_key(ballot[candidate].party) else ballot[candidate].name, seats)

    size = sum(held.values()) + sum(map(_worth, races))
    parties = [_party_total(party, draws, size) for party, draws in totals.items() if draws.any()]
    parties.sort(key=lambda total: (-total.median, -total.hi90, total.party))
    return ChamberForecast(name, size, sum(_worth(race) for race in races if race.id not in index), tuple(parties))


def _worth(race: Race) -> int:
    return race.seats if race.electoral_votes is None else race.electoral_votes


def _party_total(party: str, draws: Ints, size: int) -> PartyTotal:
    chances = np.bincount(draws, minlength=size + 1) / DRAWS
    low, middle, high = np.searchsorted(chances.cumsum(), [0.05, 0.5, 0.95]).tolist()
    return PartyTotal(party, chances, middle, low, high, float(chances[size // 2 + 1 :].sum()))
