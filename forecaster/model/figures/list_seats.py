"""Draws of party lists' seats, which are joint across the districts of a chamber."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forecaster.election.apportionment import ListCount, chamber_seats
from forecaster.election.arrays import Bools, Ints
from forecaster.election.race import Race, Stake, is_candidate
from forecaster.matching.names import party_side
from forecaster.model.constants import Constants
from forecaster.model.figures.draws import draw_shares
from forecaster.model.fit import NightFit

_VOTES_A_SEAT = 10_000  # where nothing gives a district's size; only proportions matter


class ListSeats(NamedTuple):
    of_race: dict[int, Ints]  # (lists, draws), by the race's index
    tied: dict[int, Bools]  # for the last seat, in a certified count
    levelling: dict[str, dict[str, Ints]]  # (draws,), by chamber and party


def list_seats(fit: NightFit, races: Sequence[Race], constants: Constants) -> ListSeats:
    seats = ListSeats({}, {}, {})
    wanted = np.array([bool(race.seat_method) and race.stake is Stake.LISTS for race in races])
    if not wanted.any():
        return seats
    index, posterior = fit.design.index, fit.posterior
    final = index.cell_races.sum(fit.tally.counted + fit.remaining.votes).round()
    if not final[wanted].all():
        final = np.where(fit.count.certified, final, [_VOTES_A_SEAT * race.seats for race in races])
    chambers: defaultdict[str | int, dict[int, ListCount]] = defaultdict(dict)
    spread = posterior.mean, posterior.own, posterior.loadings, constants.freedom, constants.party_correlation
    for at, draws in draw_shares(wanted, *spread):
        parties = [party_side(line) if is_candidate(line.name) else "" for line in index.races[at].ballot]
        chambers[races[at].chamber or at][at] = ListCount(races[at], parties, (draws.clip(min=0) * final[at]).round())
    for chamber, districts in chambers.items():
        found = chamber_seats(list(districts.values()))
        seats.of_race.update(zip(districts, found.districts, strict=True))
        seats.tied.update((at, tied) for at, tied in zip(districts, found.tied, strict=True) if fit.count.certified[at])
        seats.levelling[str(chamber)] = found.levelling
    return seats
