"""Every candidate of the night in one flat array, so that no step loops over races."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.race import Ballot, is_candidate, is_pool
from forecaster.matching.names import main_parties, party_key

SMALLEST_SHARE = 0.001  # keeps logarithms finite
TINY = 1e-12  # keeps divisions finite
RARE = 1 / 3  # a minor party stands in under this part of the races that a main party does


def sums(group: Ints, values: Floats | Bools, groups: int = 0) -> Floats:
    return np.bincount(group, values, groups).astype(np.float64, copy=False)


def numbered(keys: Sequence[object]) -> Ints:
    """0, 1, 2, ... for each distinct key, in order of first appearance."""
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


@dataclass(frozen=True, slots=True, eq=False)
class Field:
    """Every candidate of the night, in one flat array. A slot is one candidate in one race."""

    ballots: Mapping[str, Ballot]
    first: Ints  # (races + 1,), each race's first slot
    race: Ints  # (slots,)
    parties: list[str]  # (slots,); empty where `other`
    other: Bools  # (slots,): no candidate, but Other, a pool of write-ins or a vote against all

    @classmethod
    def of(cls, ballots: Mapping[str, Ballot]) -> Self:
        sizes = [len(ballot) for ballot in ballots.values()]
        everyone = [candidate for ballot in ballots.values() for candidate in ballot]
        return cls(
            ballots,
            np.cumsum([0, *sizes]),
            np.repeat(np.arange(len(sizes)), sizes),
            [party_key(party) if is_candidate(name) else "" for name, party in everyone],
            np.array([not is_candidate(name) for name, _ in everyone], np.bool_),
        )

    @property
    def pool(self) -> Bools:
        """(slots,): a pool of write-ins."""
        return np.array([is_pool(name) for ballot in self.ballots.values() for name, _ in ballot], np.bool_)

    def slots(self, race: int) -> slice:
        return slice(self.first[race], self.first[race + 1])

    def total(self, values: Floats | Bools) -> Floats:
        """(slots,) -> (races,)"""
        return sums(self.race, values, len(self.ballots))

    def spread_total(self, values: Floats | Bools) -> Floats:
        """Each slot's race's total."""
        return self.total(values)[self.race]

    def normalised(self, values: Floats | Bools) -> Floats:
        return np.asarray(values / self.spread_total(values).clip(min=TINY**2))


@dataclass(frozen=True, slots=True, eq=False)
class PartyAxis:
    """The night's two main parties, between which swings and pollsters' leans are measured."""

    side: Floats  # (slots,): 1 for one party, -1 for the other, else 0
    contested: Bools  # (races,): both stand
    partisan: Bools  # (races,): both stand, and no party has two candidates, as it would in a primary
    minor: Bools  # (slots,): faces a main party, for a party that stands in few races

    def lead(self, field: Field, shares: Floats) -> Floats:
        """(races,): half the log ratio of the two parties' shares, which in a close race is the lead."""
        ours, theirs = (field.total(shares * (self.side == side)).clip(min=SMALLEST_SHARE) for side in (1, -1))
        return np.asarray(np.log(ours / theirs) / 2)

    def moved(self, field: Field, shares: Floats, shift: Floats) -> Floats:
        """The shares with `shift` (races,) added to each race's `lead`."""
        return field.normalised(shares * np.exp(self.side * shift[field.race]))

    def repeated(self, race: int, slots: slice, times: int) -> Self:
        """For a field of copies of one race."""
        races = [race] * times
        side, minor = np.tile(self.side[slots], times), np.tile(self.minor[slots], times)
        return type(self)(side, self.contested[races], self.partisan[races], minor)


def find_axis(field: Field, support: Floats) -> PartyAxis:
    """Finds the main parties: those that stand in most races, and then have most `support` in baselines and polls."""
    parties = _parties_or_names(field)
    stands = Counter(party for _, party in set(zip(field.race.tolist(), parties, strict=True)) if party)
    strength = {party: float(races) for party, races in stands.items()}
    for party, share in zip(parties, support.tolist(), strict=True):
        if party:
            strength[party] += share
    main = sorted(main_parties(strength))
    sides = dict(zip(main, (1.0, -1.0), strict=True)) if len(main) == 2 else {}
    side = np.array([sides.get(party, 0.0) for party in parties], np.float64)
    rare = np.array([stands[party] for party in parties]) < RARE * min((stands[party] for party in sides), default=0)
    contested = (field.total(side > 0) > 0) & (field.total(side < 0) > 0)
    entries = numbered(list(zip(field.race.tolist(), field.parties, strict=True)))
    repeats = (np.bincount(entries)[entries] > 1) & (side != 0) & np.array(list(map(bool, field.parties)), np.bool_)
    minor = rare & ~field.other & (field.spread_total(side != 0) > 0)
    return PartyAxis(side, contested, contested & (field.total(repeats) == 0), minor)


def _parties_or_names(field: Field) -> list[str]:
    """Each slot's party. A name stands in for a missing one, and for all on a night of one party's primaries."""
    telling = len(set(field.parties) - {""}) > 1
    names = (name for ballot in field.ballots.values() for name, _ in ballot)
    return [
        ((telling and party) or name) * is_candidate(name) for name, party in zip(names, field.parties, strict=True)
    ]
