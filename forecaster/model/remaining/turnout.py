"""Final votes of units or modes: a regression of log turnout on what finished and half-finished ones show."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.model.constants import Constants
from forecaster.model.pooling import Pooled
from forecaster.model.regression import Level, Regression, Variances, regress
from forecaster.model.remaining.progress import NOTHING, Evidence, Guess, Progress, weigh
from forecaster.model.scales import likeliest_scale
from forecaster.screening.runs import Runs

BIASES = 2  # of expected votes and of precinct counts
_FREAK = 16  # the most that one count's squared surprise adds to the spread


@dataclass(frozen=True, slots=True, eq=False)
class Sizes:
    """What is known in advance of how large each count will be. A pool is a race, or one mode of a race."""

    votes: Floats  # NaN where nothing is known
    spread: Floats  # the variance of log turnout about the regression, until the night says otherwise
    pools: Runs
    levels: Sequence[Level]
    features: Floats  # the level, then any others
    prior: Floats  # (pools, biases + features): variances
    shared: Floats  # (biases + features,): the variances of what all pools share
    voice: Floats  # (pools,): each one's weight in that


def fit_turnout(sizes: Sizes, evidence: Evidence, pace: Floats, constants: Constants) -> Progress:
    """Weighs each count against its advance figure, fits turnout to the counts so weighed, and weighs them again."""
    pools, pool, sized = sizes.pools, sizes.pools.of_row, sizes.votes > 0
    votes = np.where(sized, sizes.votes, 1)
    due, chance = np.log(votes) - evidence.log_counted, 0.5 / votes

    def weighed(mean: Floats, variance: Floats, bias: Floats, bias_variance: Floats) -> Progress:
        expected, guessed, scale, late = evidence.expected, evidence.guessed, evidence.scale, evidence.late
        (feed_bias, signs_bias), (feed_doubt, signs_doubt) = (
            each.T[:BIASES].take(pool, axis=1) for each in (bias, bias_variance)
        )
        feed = Guess(expected.mean - guessed * feed_bias, expected.variance + guessed**2 * feed_doubt)
        signs_variance = evidence.scale_variance + scale**2 * signs_doubt + late**2 + 1e-18
        size = Guess(mean, np.where(sized, variance, NOTHING)).joined(feed)
        return weigh(evidence, size, Guess(scale * (1 - signs_bias) + late, signs_variance), constants)

    before = sizes.prior + sizes.shared
    told = weighed(due, before[:, BIASES][pool] + sizes.spread, 0 * before, before).told
    own = sizes.spread + chance
    value, bias, precision = _observations(evidence, told, constants.done_doubt * own)
    noise = np.where(sized & (precision > 1e-2), 1 / precision, np.inf)
    areas = [np.full(len(level.race), constants.turnout_area**2) for level in sizes.levels]
    history = np.zeros((len(pools), BIASES, BIASES + 1))
    history[:, 1, 1:] = pace
    variances = Variances(noise, own, areas, sizes.prior)
    fit = regress(pools, sizes.levels, bias, sizes.features, (value - due)[:, None], variances, history)
    coefficients, residual = _pooled(fit, sizes)

    telling = sizes.spread * fit.precision * fit.unexplained
    surprise = np.minimum(residual**2 * fit.precision / fit.unexplained, _FREAK)
    scale = likeliest_scale(pools.sum(telling * surprise), pools.sum(telling), constants.scale_weight)
    by_others = (
        value - residual / fit.unexplained - np.einsum("cb,cb->c", bias, coefficients[:, :BIASES].take(pool, axis=0))
    )
    variance = sizes.spread * scale[pool] + chance + fit.leverage / fit.unexplained
    return weighed(by_others, variance, coefficients, np.einsum("pff->pf", fit.covariance))


def _observations(evidence: Evidence, told: Floats, doubt: Floats) -> tuple[Floats, Floats, Floats]:
    """Each count's signs and expected vote as one observation: its value, how biases enter it, and its precision."""
    by_signs = told / (evidence.scale_variance + evidence.late**2 + doubt * (1 - told) + 1e-5)
    by_feed = 1 / evidence.expected.variance
    precision = by_signs + by_feed
    value = (by_signs * (evidence.scale + evidence.late) + by_feed * evidence.expected.mean) / precision
    return value, (np.array([by_feed * evidence.guessed, by_signs * evidence.scale]) / precision).T, precision


def _pooled(fit: Regression, sizes: Sizes) -> tuple[Floats, Floats]:
    """The coefficients and residuals once the pools have taught each other."""
    coefficients, residual = fit.coefficients[:, :, 0], fit.residual[:, 0]
    if not sizes.shared.any():
        return coefficients, residual
    night = Pooled.of(sizes.prior, fit.covariance, coefficients, sizes.voice, sizes.shared)
    change = night.follows @ np.linalg.solve(night.precision, night.pull)
    return coefficients + change, residual - np.einsum(
        "cf,cf->c", fit.net_features, change.take(sizes.pools.of_row, axis=0)
    )
