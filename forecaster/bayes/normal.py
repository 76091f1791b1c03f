"""The normal distribution, the conjugate update of its mean, and its prediction by a straight line."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from forecaster.election.arrays import Floats

FEWEST_POINTS = 3  # two fix the line, and a third measures its error


class Normal(NamedTuple):
    mean: float
    sd: float

    def above(self, value: float) -> float:
        return math.erfc((value - self.mean) / (self.sd * math.sqrt(2))) / 2

    def quantile(self, probability: float) -> float:
        return NormalDist(self.mean, self.sd).inv_cdf(probability)

    def density(self, values: Floats) -> Floats:
        return np.exp(-(((values - self.mean) / self.sd) ** 2) / 2) / (self.sd * math.sqrt(2 * math.pi))


def combine(prior: Normal, evidence: Normal) -> Normal:
    """The posterior of two independent normal estimates: precisions add and weight the means."""
    gain = prior.sd**2 / (prior.sd**2 + evidence.sd**2)
    return Normal(prior.mean + gain * (evidence.mean - prior.mean), evidence.sd * math.sqrt(gain))


def predict(x: Floats, y: Floats, at: float) -> Normal:
    """The least-squares line at `at`, with the standard error of a new observation there.

    sd² = s² (1 + 1/n + (at - x̄)² / Σ(x - x̄)²), where s² = Σ residual² / (n - 2)
    """
    spread, distance = x - x.mean(), at - x.mean()
    slope = spread @ y / (spread @ spread)
    residuals = y - y.mean() - slope * spread
    variance = residuals @ residuals / (len(x) - 2) * (1 + 1 / len(x) + distance**2 / (spread @ spread))
    return Normal(float(y.mean() + slope * distance), float(np.sqrt(variance)))


def next_in_series(years: Floats) -> float:
    """The year of the coming election, if the usual gap holds."""
    return float(years.max() + np.median(np.diff(np.unique(years))))
