"""Joins each race's count with its prior. The priors' misses are partly the whole night's, so races teach each other.

count - prior = loadings · the night's swing + the prior's own error + the count's
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design
from forecaster.model.posterior import Posterior, Priors, multinomial
from forecaster.model.scales import scales_by_race
from forecaster.model.shares.shares import CountFit

_LONG_BALLOT = 10  # candidates, at which equal shares say next to nothing
_UNFORETOLD = 4  # times its prior share, beyond which a line's count owes nothing to that prior


class _Night(NamedTuple):
    """The factors' posterior."""

    mean: Floats
    covariance: Floats
    precision: Floats  # (races, candidates, candidates): of the two errors together; 0 before any votes
    pull: Floats  # (races, candidates): that precision times what the factors leave unexplained


def combine(design: Design, count: CountFit, priors: Priors, constants: Constants) -> Posterior:
    surprise, loading = count.mean - priors.mean, priors.swing[:, :, None]
    # A baseline says little of the places that it leaves out, or that are only part of its own.
    unseen = (constants.unlisted * design.uncovered**2) ** 2 + design.race_lean_sd**2
    stated = priors.covariance + (unseen * priors.from_past)[:, None, None] * multinomial(priors.mean)
    # Equal shares are a worse guess the longer the ballot is.
    pairs = (design.contends & ~design.is_pool).sum(axis=1).clip(2, _LONG_BALLOT) / 2
    prior = (
        stated * np.where(priors.informed, constants.prior_core, constants.prior_vague * pairs**2)[:, None, None] ** 2
    )
    unforetold = _unforetold(count, priors)

    # Priors that miss by more than they should are widened, tonight's as a whole and then each on its own.
    first = _night(design, count, surprise, loading, prior + unforetold + count.covariance)
    found = np.einsum("rk,rkl,rl->r", first.pull, prior, first.pull)
    due = np.einsum("rkl,rkl->r", first.precision, prior)
    scale = scales_by_race(found, due, design.independence * priors.informed, constants.prior_weight)
    prior = prior * np.where(priors.informed, np.maximum(scale, 1), 1)[:, None, None] + unforetold
    night = _night(design, count, surprise, loading, prior + count.covariance)

    # The normal update, with gain G = prior (prior + count)⁻¹.
    gain = prior @ night.precision
    mean = np.maximum(priors.mean + loading @ night.mean + (prior @ night.pull[:, :, None])[:, :, 0], 0)
    mean *= design.layout.on_ballot
    mean /= mean.sum(axis=1, keepdims=True)
    # A prior's core sets its weight, but its tails still bring their error:  G count + (I - G) tails (I - G)ᵀ.
    tails = stated * (max(1 - constants.prior_core**2, 0) * priors.informed)[:, None, None]
    weight = np.eye(gain.shape[1]) - gain
    own = np.where(count.started[:, None, None], gain @ count.covariance + weight @ tails @ weight.mT, stated)
    own += (constants.recanvass * ~count.certified)[:, None, None] ** 2 * multinomial(mean)
    return Posterior(mean, own, weight @ loading @ np.linalg.cholesky(night.covariance), gain)


def _unforetold(count: CountFit, priors: Priors) -> Floats:
    """More variance for a line far above its prior, as a write-in campaign or the star of a long ballot is."""
    excess = np.maximum(count.mean - _UNFORETOLD * priors.mean, 0) * count.started[:, None]
    directions = 10 * excess[:, :, None] * (np.eye(excess.shape[1]) - count.mean[:, None, :])
    return np.asarray(directions.mT @ directions)


def _night(design: Design, count: CountFit, surprise: Floats, loading: Floats, errors: Floats) -> _Night:
    precision, factors = _inverse(design, errors) * count.started[:, None, None], loading.shape[2]
    heard = (precision @ loading * design.independence[:, None, None]).reshape(-1, factors).T
    covariance = np.asarray(np.linalg.inv(np.eye(factors) + heard @ loading.reshape(-1, factors)), float)
    mean = covariance @ (heard @ surprise.ravel())
    return _Night(mean, covariance, precision, (precision @ (surprise - loading @ mean)[:, :, None])[:, :, 0])


def _inverse(design: Design, errors: Floats) -> Floats:
    """Shares sum to one, so errors are singular along (1, 1, ...). Adding that direction changes no other."""
    inverse, by_ballot = np.zeros(errors.shape), design.layout.by_ballot
    for size, races in by_ballot.items():
        own = (races if len(by_ballot) > 1 else slice(None), slice(size), slice(size))
        inverse[own] = np.linalg.inv(errors[own] + _null_space(size))
    return inverse


@cache
def _null_space(size: int) -> Floats:
    return 1 + 1e-12 * np.eye(size)
