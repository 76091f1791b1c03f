"""Every candidate of the night in one flat array, so that no step loops over races, and beliefs about their shares."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.election import Election
from forecaster.election.polls import Prior
from forecaster.election.race import Ballot, TypedPrior, is_candidate, is_pool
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


@dataclass(frozen=True, slots=True, eq=False)
class Belief:
    """log result = log `share` + √`variance` × e + `swing` × z + `level` × u, rescaled to sum to one.

    Each is (slots,). The standard normals are e for a candidate, u for a race and z for the night.
    """

    share: Floats
    variance: Floats
    swing: Floats
    level: Floats  # doubt about the polled candidates as a group, against the unpolled

    def lead(self, field: Field, contrast: Floats) -> tuple[Floats, Floats, Floats]:
        """For each race, `contrast` · shares: its mean, the sd of its own error, and its movement with z."""
        slope = self._in_shares(field, contrast)
        own = field.total(slope**2 * self.variance) + field.total(slope * self.level) ** 2
        return field.total(contrast * self.share), np.sqrt(own), field.total(slope * self.swing)

    def priors(self, field: Field, sources: Sequence[tuple[str, ...]]) -> list[Prior]:
        """The belief as a Prior for each race. It works through all ballots of one length at a time."""
        level, swing = self._in_shares(field, self.level), self._in_shares(field, self.swing)
        sizes, priors = np.diff(field.first), {}
        for size in set(sizes.tolist()):
            races = np.flatnonzero(sizes == size)
            slots = field.first[races, None] + np.arange(size)
            means = self.share[slots]
            jacobian = means[:, :, None] * (np.eye(size) - means[:, None, :])
            covariances = jacobian * self.variance[slots][:, None, :] @ jacobian
            covariances += level[slots][:, :, None] * level[slots][:, None, :]
            for race, mean, covariance, moves in zip(races.tolist(), means, covariances, swing[slots], strict=True):
                priors[race] = Prior(mean, covariance, moves, sources[race])
        return [priors[race] for race in range(len(sizes))]

    def _in_shares(self, field: Field, logs: Floats) -> Floats:
        """Multiplies by the Jacobian of shares in log shares, diag(p) - p pᵀ."""
        return self.share * (logs - field.spread_total(self.share * logs))


def impose_typed(election: Election, field: Field, belief: Belief) -> list[bool]:
    """Overwrites `belief` for each race whose typed prior names one of its candidates, and says which those are."""
    imposed = [False] * len(field.ballots)
    for index, (race_id, ballot) in enumerate(field.ballots.items()):
        if (race := election.races.get(race_id)) and race.prior:
            imposed[index] = _impose(belief, field.slots(index), ballot, race.prior)
    return imposed


def _impose(belief: Belief, slots: slice, ballot: Ballot, typed: TypedPrior) -> bool:
    share, variance = belief.share[slots], belief.variance[slots]
    chosen = next((at for at, (name, _) in enumerate(ballot) if name == typed.candidate), None)
    rivals = [
        position for position, candidate in enumerate(ballot) if is_candidate(candidate.name) and position != chosen
    ]
    if chosen is None or not rivals:
        return False
    contrast = np.zeros(len(ballot))
    contrast[[chosen, max(rivals, key=share.item)]] = (1, -1) if typed.lead >= 0 else (-1, 1)
    variance *= share
    share[:] = _with_lead(share, contrast, abs(typed.lead) / 100)
    variance /= share
    variance *= (typed.sd / 100) ** 2 / (variance @ (share * (contrast - share @ contrast)) ** 2)
    belief.swing[slots] = 0
    return True


def _with_lead(share: Floats, contrast: Floats, lead: float) -> Floats:
    """Scales the leader against all the others, who keep their proportions, until the pair is `lead` apart."""
    ahead, behind = contrast > 0, contrast < 0
    rest = np.where(behind, share[contrast != 0].max(), share) * ~ahead
    rest /= rest.sum()
    # leader - (1 - leader) × the trailer's part of the rest = lead
    leader = (min(lead, 1 - 2 * SMALLEST_SHARE) + rest @ behind) / (1 + rest @ behind)
    return np.asarray(leader * ahead + (1 - leader) * rest, np.float64)
