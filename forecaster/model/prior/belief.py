"""A normal belief about every log share of the night, and a lead that the user types in its place."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.election.election import Election
from forecaster.election.polls import Prior
from forecaster.election.race import Ballot, TypedPrior, is_candidate
from forecaster.model.prior.field import SMALLEST_SHARE, Field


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
