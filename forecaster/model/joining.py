"""Joins each race's count with its prior, and lets the races teach each other what they share."""

from functools import cache
from typing import NamedTuple

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design
from forecaster.model.posterior import Posterior, Priors, multinomial
from forecaster.model.scales import likeliest_scale
from forecaster.model.shares.shares import CountFit

_MISSES = 2  # the night's factors that move the priors; the others move the counts
_MOST_YIELD = 2  # of a count's variance: the votes left can do only so much


class _Night(NamedTuple):
    """The factors' posterior, given that  count - prior = loading · factors + the two errors."""

    mean: Floats
    covariance: Floats
    miss: Floats  # (races, candidates): what the factors leave unexplained
    precision: Floats  # (races, candidates, candidates): of the two errors together; 0 before any votes
    pull: Floats  # that precision times the miss


def combine(design: Design, count: CountFit, priors: Priors, constants: Constants) -> Posterior:
    started, shape = count.started[:, None, None], multinomial(priors.mean)
    # Priors miss together in two ways: toward one party, and by making races look closer than they are.
    stretch = design.axis * (design.axis * priors.mean).sum(axis=1, keepdims=True) / 2
    misses = np.stack([priors.swing, constants.stretch * stretch * count.started.any()], axis=2)
    loading = np.concatenate([misses, -design.axis[:, :, None] / 2 * count.follows[:, None, :]], axis=2)

    # A baseline says little of the places that it leaves out.
    stated = (
        priors.covariance + (constants.unlisted * design.uncovered**2 * priors.from_past)[:, None, None] ** 2 * shape
    )
    # Nothing foretells a write-in campaign, so a pool's prior gives way to its count.
    campaign = ((count.mean - priors.mean) * design.is_pool).sum(axis=1) * count.started
    stated = stated + (10 * campaign[:, None, None]) ** 2 * multinomial(count.mean)
    # Late errors are mostly small and now and then large, so the count outweighs the prior more than its variance says.
    core = (count.left[:, None, None] + 1e-3) ** constants.late_core
    prior, counted = stated * constants.prior_core ** (2 * priors.informed[:, None, None]), count.covariance * core
    first = _night(design, count, count.mean - priors.mean, loading, prior + counted)
    usual_prior, usual_count = _yielded(design, prior, counted, first, constants)
    night = _night(design, count, count.mean - priors.mean, loading, usual_prior + usual_count)

    # Now and then a prior is far out. The result has the moments of a mixture of that case and the usual one.
    wide = prior + constants.astray_spread**2 * shape
    wide_precision = _inverse(design, wide + counted)
    fits = _likelihood(night.miss, wide + counted, wide_precision, constants)
    odds = constants.astray_odds * fits / _likelihood(night.miss, prior + counted, first.precision, constants)
    astray = (odds / (1 + odds) * (priors.informed & count.started))[:, None, None]
    usual_gain, wide_gain = usual_prior @ night.precision, wide @ wide_precision
    gain, gap = usual_gain + astray * (wide_gain - usual_gain), (wide_gain - usual_gain) @ night.miss[:, :, None]
    joined = (1 - astray) * usual_gain @ usual_count + astray * wide_gain @ counted

    mean = priors.mean + misses @ night.mean[:_MISSES] + (gain @ night.miss[:, :, None])[:, :, 0]
    mean = np.maximum(mean, 0) * design.layout.on_ballot
    mean /= mean.sum(axis=1, keepdims=True)
    wider = np.where(started, constants.range_widening / np.sqrt(core), 1)
    own = np.where(started, joined * wider**2, stated) + astray * (1 - astray) * gap * gap.transpose(0, 2, 1)
    own += (constants.canvass * ~count.certified)[:, None, None] ** 2 * multinomial(mean)
    loadings = -gain @ loading
    loadings[:, :, :_MISSES] += misses
    return Posterior(mean, own, wider * loadings @ np.linalg.cholesky(night.covariance))


def _night(design: Design, count: CountFit, surprise: Floats, loading: Floats, errors: Floats) -> _Night:
    precision = _inverse(design, errors) * count.started[:, None, None]
    factors = loading.shape[2]
    heard = (precision @ loading * design.independence[:, None, None]).reshape(-1, factors).T
    information, pull = heard @ loading.reshape(-1, factors), heard @ surprise.ravel()
    information[:_MISSES, :_MISSES] += np.eye(_MISSES)
    information[_MISSES:, _MISSES:] += count.night.precision
    pull[_MISSES:] += count.night.pull
    covariance = np.asarray(np.linalg.inv(information), float)
    mean = covariance @ pull
    miss = surprise - loading @ mean
    return _Night(mean, covariance, miss, precision, (precision @ miss[:, :, None])[:, :, 0])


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


def _yielded(design: Design, prior: Floats, counted: Floats, night: _Night, constants: Constants) -> list[Floats]:
    """Where prior and count conflict, each widens as a Student t would, by how far out it would have to be."""
    errors, freedom = np.array([prior, counted]), constants.conflict_freedom
    found, usual = (
        np.einsum("rk,erkl,rl->er", night.pull, errors, night.pull),
        np.einsum("rkl,erkl->er", night.precision, errors),
    )
    # Priors that miss all night are all widened.
    tonight = likeliest_scale(design.independence @ found[0], design.independence @ usual[0], constants.prior_weight)
    least = np.array([[max(float(tonight), 1)], [1]])
    scales = np.maximum((freedom * least + found) / (freedom + usual), least)
    return [prior * scales[0, :, None, None], counted * np.minimum(scales[1], _MOST_YIELD)[:, None, None]]


def _likelihood(miss: Floats, errors: Floats, precision: Floats, constants: Constants) -> Floats:
    """Of a Student t, less a constant, taking the miss as one of a single lead."""
    squares = np.einsum("rk,rkl,rl->r", miss, precision, miss) / np.maximum(
        np.einsum("rkl,rkl->r", precision, errors), 1
    )
    freedom = constants.freedom
    return np.asarray(
        (1 + squares / (freedom - 2)) ** -((freedom + 1) / 2) / np.sqrt(np.einsum("rkk->r", errors) + 1e-12)
    )
