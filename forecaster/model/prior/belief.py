"""A normal belief about every log share of the night, and what it means for the shares."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.election.prior import Prior
from forecaster.model.prior.field import Field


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
        """Works through all ballots of one length at a time."""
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
