"""What races teach each other: each race's coefficients are its own plus a part that the whole night shares."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecaster.election.arrays import Floats


@dataclass(frozen=True, slots=True, eq=False)
class Pooled:
    """The shared part is normal with this precision, and a mean of precision⁻¹ · pull."""

    precision: Floats  # (features, features)
    pull: Floats  # (features,)
    follows: Floats  # (races, features, features): how a race's coefficients move with the shared part

    @classmethod
    def of(cls, prior: Floats, covariance: Floats, departures: Floats, voice: Floats, shared_variance: Floats) -> Self:
        """Takes each race's coefficients: their prior variances, covariance and distance from their prior means."""
        follows = covariance / prior[:, None, :]
        heard = voice[:, None] / prior
        precision = np.diag(heard.sum(axis=0) + 1 / np.maximum(shared_variance, 1e-14))
        precision -= np.einsum("rf,rfg->fg", heard, follows)
        return cls(precision, (heard * departures).sum(axis=0), follows)
