"""Bayesian regression on one variable, with normal coefficients and half-normal noise, and no sampler."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from forecaster.election.arrays import Floats

_GRID = 161  # values of the noise
_LEAST_NOISE = 1e-3  # points that lie exactly on a line would otherwise drive it to zero
_NEGLIGIBLE = 25  # in log density below the peak
_HALVINGS = 60


@dataclass(frozen=True, slots=True, eq=False)
class Mixture:
    """Normals with these weights; `means` and `sds` are (..., components)."""

    weights: Floats
    means: Floats
    sds: Floats

    @property
    def mean(self) -> Floats:
        return self.means @ self.weights

    @property
    def sd(self) -> Floats:
        return np.sqrt((self.sds**2 + (self.means - self.mean[..., None]) ** 2) @ self.weights)

    def above(self, value: ArrayLike) -> Floats:
        return np.asarray(ndtr((self.means - np.asarray(value)[..., None]) / self.sds) @ self.weights)

    def density(self, values: Floats) -> Floats:
        scores = (values[..., None] - self.means) / self.sds
        return np.asarray(np.exp(-(scores**2) / 2) / (self.sds * np.sqrt(2 * np.pi)) @ self.weights)

    def quantile(self, probability: float) -> Floats:
        reach = self.sd / min(probability, 1 - probability) ** 0.5  # Chebyshev's bound
        guess = self.mean
        for _ in range(_HALVINGS):
            reach = reach / 2
            guess = guess + np.where(self.above(guess) > 1 - probability, reach, -reach)
        return guess


@dataclass(frozen=True, slots=True, eq=False)
class LinePosterior:
    """y = intercept + slope × x + noise. Given the noise it is normal, so it is a mixture over a grid of noises."""

    noises: Floats  # (grid,)
    weights: Floats  # (grid,)
    means: Floats  # (2, grid), along `axes`
    variances: Floats  # (2, grid), along `axes`
    axes: Floats  # (2, 2): the directions in (intercept, slope) that the data make independent

    @classmethod
    def fit(cls, x: Floats, y: Floats, prior_sd: float) -> Self:
        """Fits the line. Intercept and slope ~ Normal(0, prior_sd), noise ~ HalfNormal(prior_sd)."""
        basis, sizes, axes = np.linalg.svd(np.column_stack([np.ones(len(x)), x]), full_matrices=False)
        along = basis.T @ y
        squares = ((y - basis @ along) ** 2).sum()
        sizes, along = sizes[:, None], along[:, None]

        def log_density(noise: Floats) -> Floats:
            """The posterior's log density of log noise, with the coefficients integrated out."""
            spread = noise**2 + (prior_sd * sizes) ** 2
            fitted = (np.log(spread) + along**2 / spread).sum(axis=0)
            return np.asarray(
                (3 - len(x)) * np.log(noise) - (squares / noise**2 + fitted + (noise / prior_sd) ** 2) / 2
            )

        noises = np.geomspace(_LEAST_NOISE, 10 * max(prior_sd, float(np.abs(y).max()), 1), _GRID)
        for _ in range(3):  # closes in on where the mass is
            logs = log_density(noises)
            held = np.flatnonzero(logs >= logs.max() - _NEGLIGIBLE)
            noises = np.geomspace(noises[max(held[0] - 1, 0)], noises[min(held[-1] + 1, _GRID - 1)], _GRID)
        logs = log_density(noises)
        weights = np.exp(logs - logs.max())
        variances = 1 / ((sizes / noises) ** 2 + prior_sd**-2)
        return cls(noises, weights / weights.sum(), variances * sizes * along / noises**2, variances, axes)

    @property
    def noise(self) -> float:
        return float(self.weights @ self.noises)

    @property
    def slope(self) -> Mixture:
        return self._combination(np.array([0.0, 1.0]), 0.0)

    def line(self, x: ArrayLike) -> Mixture:
        return self._combination(np.stack(np.broadcast_arrays(1.0, x), axis=-1), 0.0)

    def observation(self, x: ArrayLike) -> Mixture:
        return self._combination(np.stack(np.broadcast_arrays(1.0, x), axis=-1), self.noises)

    def _combination(self, terms: Floats, noise: Floats | float) -> Mixture:
        along = terms @ self.axes.T
        return Mixture(self.weights, along @ self.means, np.sqrt(along**2 @ self.variances + noise**2))
