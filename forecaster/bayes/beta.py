"""The Beta distribution of a share, and the beta-binomial distribution of a count."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, betaincinv, betaln, gammaln, xlog1py, xlogy

from forecaster.election.arrays import Floats
from forecaster.election.errors import ForecasterError

_SERIES_FROM = 200.0  # where two terms of the series are good to rounding error


class Beta(NamedTuple):
    alpha: float
    beta: float

    @classmethod
    def matching(cls, mean: float, sd: float) -> Self:
        """The Beta with this mean and sd: α = m c and β = (1 - m) c, where c = m (1 - m) / v - 1."""
        if sd**2 >= mean * (1 - mean):
            widest = math.sqrt(mean * (1 - mean))
            raise ForecasterError(
                f"No Beta has mean {mean:g} and sd {sd:g}: with that mean the sd must be under {widest:g}."
            )
        concentration = mean * (1 - mean) / sd**2 - 1
        return cls(mean * concentration, (1 - mean) * concentration)

    @property
    def mean(self) -> float:
        return self.alpha / (self.alpha + self.beta)

    @property
    def sd(self) -> float:
        return math.sqrt(self.mean * (1 - self.mean) / (self.alpha + self.beta + 1))

    def after(self, successes: float, trials: float) -> Self:
        return type(self)(self.alpha + successes, self.beta + trials - successes)

    def above(self, value: float) -> float:
        return float(betainc(self.beta, self.alpha, 1 - value))

    def quantile(self, probability: float) -> float:
        return float(betaincinv(self.alpha, self.beta, probability))

    def density(self, values: Floats) -> Floats:
        logs = xlogy(self.alpha - 1, values) + xlog1py(self.beta - 1, -values) - betaln(self.alpha, self.beta)
        return np.asarray(np.exp(logs))


def beta_binomial(successes: ArrayLike, trials: ArrayLike, share: Beta) -> Floats:
    """C(n, k) B(α + k, β + n - k) / B(α, β), and 0 where k is outside 0 to n.

    Those terms are so large that their logarithms cancel to a few digits. So this uses Bayes' rule backwards, at the
    posterior mean p, where every term is small: P(k) = Binomial(k | p) × prior(p) / posterior(p).
    """
    wanted, n = np.asarray(successes, np.float64), np.asarray(trials, np.float64)
    k = wanted.clip(0, n)
    alpha, beta = share.alpha + k, share.beta + (n - k)
    p, q = alpha / (alpha + beta), beta / (alpha + beta)
    # A Beta's density is α β / ((α + β) p q) times the binomial mass of α successes and β failures.
    logs = _log_binomial(k, n - k, p, q) + _log_binomial(*share, p, q) - _log_binomial(alpha, beta, p, q)
    return np.where(k == wanted, np.exp(logs) * share.beta * share.mean / (beta * p), 0.0)


def binomial(successes: ArrayLike, trials: float, share: float) -> Floats:
    """The same where the share is known, for whole numbers of successes from 0 to `trials`."""
    k = np.asarray(successes, np.float64)
    return np.asarray(np.exp(_log_binomial(k, trials - k, share, 1 - share)))


def _log_binomial(yes: Floats | float, no: Floats | float, p: Floats | float, q: Floats | float) -> Floats:
    """The log of a binomial coefficient, by Stirling's formula, arranged so that its large terms never appear."""
    n = np.add(yes, no)
    excess, scale = yes * q - no * p, np.maximum(n, 1e-300)
    deviance = xlog1py(yes, excess / (scale * p)) + xlog1py(no, -excess / (scale * q))
    return np.asarray(_stirling_rest(n) - _stirling_rest(yes) - _stirling_rest(no) - deviance)


def _stirling_rest(x: Floats | float) -> Floats:
    """log x! - (x log x - x)"""
    large = np.maximum(x, _SERIES_FROM)
    series = np.log(2 * np.pi * large) / 2 + (1 / 12 - 1 / (360 * large**2)) / large
    return np.asarray(np.where(x < _SERIES_FROM, gammaln(x + 1) - xlogy(x, x) + x, series))
