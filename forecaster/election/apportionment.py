"""Party lists' seats, in districts and by levelling. Arrays have a row a list and a column a draw.

The libraries for this take one count at a time, and a forecast has thousands.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.outcome import LESS_THAN_A_VOTE, clears
from forecaster.election.race import Race, SeatMethod

_FIRST_DIVISOR = 1.4  # of modified Sainte-Laguë
_SAME = 1e-12  # the relative difference within which two claims to a seat are equal


def apportion(votes: Floats, seats: int, method: SeatMethod, held: Ints | None = None) -> Ints:
    """Each list's seats, after `seats` more than any `held` have gone one by one to the strongest claim."""
    votes = votes * (1 + _SAME / 10 * np.random.default_rng(0).random(votes.shape))  # draws lots for ties
    total = votes.sum(axis=0).clip(min=1e-300)
    if held is None:
        # Under every method a list gets at least this many, which leaves at most two turns for each list.
        won, whole = np.floor(votes / total * max(seats - len(votes), 0)).astype(np.int64), np.full(len(total), seats)
    else:
        won, whole = held.copy(), held.sum(axis=0) + seats
    left, draws = (whole - won.sum(axis=0)) * votes.any(axis=0), np.arange(len(total))
    quota = _quota(votes, whole - (won * (votes == 0)).sum(axis=0), method)
    claims = _claims(votes, won, quota, method)
    for turn in range(left.max()):
        best = claims.argmax(axis=0), draws
        won[best] += turn < left
        claims[best] = _claims(votes[best], won[best], quota, method)
    return np.asarray(won)


def tied_for_a_seat(votes: Floats, won: Ints, method: SeatMethod) -> Bools:
    """The lists whose claim to the last seat is as good as that of one which did not get it."""
    quota = _quota(votes, won.sum(axis=0), method)
    last = np.where(won > 0, _claims(votes, np.maximum(won - 1, 0), quota, method), np.inf)
    following = _claims(votes, won, quota, method)
    has, lacks = (
        np.isclose(one, other, _SAME, _SAME)
        for one, other in ((last, following.max(axis=0)), (following, last.min(axis=0)))
    )
    return np.asarray(has | lacks)


def _quota(votes: Floats, seats: Ints, method: SeatMethod) -> Floats:
    total = votes.sum(axis=0).clip(min=1e-300)
    return np.asarray(np.floor(total / (seats + 1)) + 1 if method is SeatMethod.DROOP else total / seats.clip(min=1))


def _claims(votes: Floats, won: Ints, quota: Floats, method: SeatMethod) -> Floats:
    """Each list's claim to one more seat: its next average, or its remainder in quotas."""
    match method:
        case SeatMethod.DHONDT:
            claims = votes / (won + 1)
        case SeatMethod.SAINTE_LAGUE:
            claims = votes / (2 * won + 1)
        case SeatMethod.MODIFIED_SAINTE_LAGUE:
            claims = votes / np.maximum(2 * won + 1, _FIRST_DIVISOR)
        case _:
            claims = votes / quota - won
    return np.where(votes > 0, claims, -np.inf)


class ListCount(NamedTuple):
    """One district's final votes."""

    race: Race
    parties: Sequence[str]  # each line's, spelt alike in every district; empty for one that can take no seat
    votes: Floats


class ChamberSeats(NamedTuple):
    districts: list[Ints]
    tied: list[Bools]  # in the first draw, the lists that are tied for a district's last seat
    levelling: dict[str, Ints]  # by party


def chamber_seats(districts: Sequence[ListCount]) -> ChamberSeats:
    """Apportions each district, and then the levelling seats. Given two thresholds, a list needs only one of them."""
    parties = sorted({party for district in districts for party in district.parties})
    rows = [np.array([parties.index(party) for party in district.parties]) for district in districts]
    national = np.zeros((len(parties), districts[0].votes.shape[1]))
    for district, own in zip(districts, rows, strict=True):
        np.add.at(national, own, district.votes)
    share, stands = 100 * (national / national.sum(axis=0).clip(min=1e-300) + LESS_THAN_A_VOTE), np.array(parties) != ""
    seats, tied, held = [], [], np.zeros(national.shape, np.int64)
    for (race, _, votes), own in zip(districts, rows, strict=True):
        qualifies = clears(race, votes) | (race.threshold is None and race.national_threshold is None)
        qualifies |= share[own] >= (race.national_threshold or np.inf)
        votes = votes * (qualifies & stands[own, None])
        seats.append(apportion(votes, race.seats, race.seat_method))
        tied.append(tied_for_a_seat(votes[:, :1], seats[-1][:, :1], race.seat_method)[:, 0])
        np.add.at(held, own, seats[-1])
    levelled = [district.race for district in districts if district.race.levelling_seats]
    if not levelled:
        return ChamberSeats(seats, tied, {})
    # Carrying on from the districts' seats gives what the laws reach by setting over-represented parties aside.
    race, more = levelled[0], sum(race.levelling_seats for race in levelled)
    eligible = (share >= (race.levelling_threshold or race.national_threshold or 0)) & stands[:, None]
    added = apportion(national * eligible, more, race.seat_method, held) - held
    return ChamberSeats(seats, tied, {party: own for party, own in zip(parties, added, strict=True) if party})
