"""The distribution of each party's and coalition's total in a chamber, from draws that are joint across races."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from forecaster.election.arrays import Floats, Ints
from forecaster.election.election import Election
from forecaster.election.forecast import ChamberForecast, PartyTotal, RaceForecast
from forecaster.election.outcome import first_few
from forecaster.election.race import Candidate, Race, Rule, Stake, can_win, is_candidate
from forecaster.matching.names import party_key, party_side
from forecaster.model.constants import Constants
from forecaster.model.figures.draws import DRAWS, draw_shares, fixed_order, seat_figures
from forecaster.model.figures.list_seats import ListSeats
from forecaster.model.fit import NightFit


def chamber_forecasts(
    fit: NightFit, election: Election, races: Mapping[str, RaceForecast], lists: ListSeats, constants: Constants
) -> tuple[ChamberForecast, ...]:
    chambers = defaultdict(list)
    for race in election.races.values():
        if race.chamber:
            chambers[race.chamber].append(race)
    return tuple(_chamber(name, chambers[name], fit, election, races, lists, constants) for name in sorted(chambers))


def _chamber(
    name: str,
    listed: Sequence[Race],
    fit: NightFit,
    election: Election,
    races: Mapping[str, RaceForecast],
    lists: ListSeats,
    constants: Constants,
) -> ChamberForecast:
    index, posterior, ids = fit.design.index, fit.posterior, {race.id for race in listed}
    members = {at: races[units.race] for at, units in enumerate(index.races) if units.race in ids}
    won = {at: lists.of_race[at] for at in members if at in lists.of_race}
    wanted = np.isin(np.arange(len(index.races)), [at for at, own in members.items() if _fills_its_seats(own.race)])
    spread = posterior.mean, posterior.own, posterior.loadings, constants.freedom, constants.party_correlation
    for at, draws in draw_shares(wanted, *spread):
        won[at] = _seats(members[at], [line.name for line in index.races[at].ballot], draws)

    totals: defaultdict[str, Ints] = defaultdict(lambda: np.zeros(DRAWS, dtype=np.int64))
    spelling, not_up, coalitions = dict[str, str](), Counter[str](), defaultdict[str, set[str]](set)
    for party, seats in sorted(election.holdovers.get(name, {}).items()):
        spelling.setdefault(side := party_side(Candidate(party, party)), party)
        not_up[side] += seats
        totals[side] += seats
    for at in sorted(won):
        race = members[at].race
        for line, own in zip(index.races[at].ballot, won[at], strict=True):
            if is_candidate(line.name):  # a seat that write-ins take is no party's
                is_party = party_key(line.party) and race.stake is not Stake.LISTS
                spelling.setdefault(side := party_side(line), line.party if is_party else line.name)
                totals[side] += own
                for bloc in (bloc for bloc in race.blocs if line.name in bloc.candidates):
                    coalitions[bloc.name].add(side)
    for side, own in lists.levelling.get(name, {}).items():
        totals[side] += own

    size = not_up.total() + sum(race.worth for race in listed)
    before = _seats_before(election.last_seats.get(name), listed, not_up)
    parties = [
        PartyTotal(spelling[side], *seat_figures(draws, size), side, not_up[side], before[side] if before else None)
        for side, draws in totals.items()
        if draws.any() or (before and before[side])
    ]
    parties.sort(key=lambda total: (-total.median, -total.hi90, total.party))
    joint = (
        PartyTotal(bloc, *seat_figures(np.sum([totals[side] for side in sides], axis=0), size))
        for bloc, sides in coalitions.items()
    )
    unforecast = size - not_up.total() - sum(members[at].race.worth for at in won)
    return ChamberForecast(name, size, unforecast, tuple(parties), tuple(joint))


def _fills_its_seats(race: Race) -> bool:
    """Whether draws of shares tell who is elected: not in a slice or for lists, nor where transfers fill seats."""
    return not (race.slice_of or race.stake is Stake.LISTS or (race.stake is Stake.RANKED and race.seats > 1))


def _seats(forecast: RaceForecast, names: Sequence[str], draws: Floats) -> Ints:
    """What each candidate wins in each draw. A tie goes to each in turn, and a runoff is taken for a toss-up."""
    race, contends = forecast.race, np.array([can_win(name) for name in names])
    if race.stake in (Stake.MAJORITY, Stake.RANKED) or race.rule is Rule.TOP_TWO:
        chances = {
            row.candidate: (row.outcome_probability or 0, row.outright_probability or 0) for row in forecast.candidates
        }
        outcome, outright = np.array([chances[name] for name in names]).T
        chance = outcome if race.stake is Stake.RANKED else (outcome + outright) / 2
        # The favourite takes the draws in which they do best, so that the seat still moves with the night.
        order, rank = (
            np.argsort(-chance, kind="stable"),
            np.argsort(np.lexsort((fixed_order(race.id), -draws[chance.argmax()]))),
        )
        winner = order[np.searchsorted(chance[order].cumsum()[:-1] / max(chance.sum(), 1e-300), (rank + 0.5) / DRAWS)]
        return np.asarray(race.worth * (winner == np.arange(len(names))[:, None]))
    places = race.seats if race.electoral_votes is None else 1
    taken = first_few(draws, contends, places)
    if (taken[:, 0] % 1).any():
        taken = np.diff(np.floor(taken.cumsum(axis=0) + (np.arange(DRAWS) + 0.5) / DRAWS), axis=0, prepend=0)
    return np.asarray(taken.astype(np.int64) * (race.worth // places))


def _seats_before(given: Mapping[str, int] | None, races: Sequence[Race], not_up: Counter[str]) -> Counter[str] | None:
    """Each party's seats going in: as given, or else from the holders, if every race names them."""
    if given:
        return Counter({party_side(Candidate(party, party)): seats for party, seats in given.items()})
    if not all(race.holders for race in races):
        return None
    before = not_up.copy()
    for race in races:
        for party in race.holders:
            before[party_side(Candidate(party, party))] += race.electoral_votes or 1
    return before
