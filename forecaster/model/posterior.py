"""Beliefs about every race's final shares, before and after the count."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from forecaster.election.arrays import Bools, Floats
from forecaster.election.prior import Prior


@dataclass(frozen=True, slots=True, eq=False)
class Priors:
    """Every race's Prior, padded to the longest ballot."""

    mean: Floats
    covariance: Floats
    swing: Floats
    from_past: Bools  # it rests on past results alone
    informed: Bools  # it rests on polls, past results or the user's word

    @classmethod
    def of(cls, priors: Sequence[Prior]) -> Self:
        width = max(len(prior.mean) for prior in priors)
        mean, swing = np.zeros((2, len(priors), width))
        covariance = np.zeros((len(priors), width, width))
        for at, prior in enumerate(priors):
            size = len(prior.mean)
            mean[at, :size], swing[at, :size], covariance[at, :size, :size] = prior.mean, prior.swing, prior.covariance
        from_past = ["baseline" in prior.sources and "polls" not in prior.sources for prior in priors]
        return cls(mean, covariance, swing, np.array(from_past), np.array([bool(prior.sources) for prior in priors]))

    def widened(self, scale: float) -> Self:
        return type(self)(self.mean, self.covariance * scale**2, self.swing * scale, self.from_past, self.informed)


@dataclass(frozen=True, eq=False)
class Posterior:
    """Final shares = mean + loadings · (the night's standard normals) + an error of the race's own."""

    mean: Floats  # (races, candidates)
    own: Floats  # (races, candidates, candidates)
    loadings: Floats  # (races, candidates, factors)
    gain: Floats  # (races, candidates, candidates): the count's weight, against the prior's

    @cached_property
    def covariance(self) -> Floats:
        return self.own + self.loadings @ self.loadings.transpose(0, 2, 1)


def multinomial(shares: Floats) -> Floats:
    """(races, candidates, candidates): diag(p) - p pᵀ, the shape of errors in shares that sum to one."""
    return np.asarray(shares[:, :, None] * (np.eye(shares.shape[1]) - shares[:, None, :]))
