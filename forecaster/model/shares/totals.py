"""Adds a section's fitted cells up to each race's final shares, with their uncertainty."""

from typing import NamedTuple, Self

import numpy as np

from forecaster.election.arrays import Bools, Floats, row_sums
from forecaster.model.posterior import multinomial
from forecaster.model.remaining.whole_race import TOGETHER
from forecaster.model.shares.share_model import ShareFit, ShareModel


class Totals(NamedTuple):
    """A row a race."""

    started: Bools  # it has votes
    left: Floats  # the part uncounted
    mean: Floats  # (races, candidates)
    covariance: Floats  # (races, candidates, candidates)
    reach: Floats  # (races, features): the covariance of its total with its coefficients
    # What the night pools: the coefficients in the lead along the night's axis.
    voice: Floats
    departures: Floats  # (races, features)
    slope_prior: Floats  # (races, features)
    slope_covariance: Floats  # (races, features, features)

    @classmethod
    def of(cls, model: ShareModel, fit: ShareFit, rest: Floats) -> Self:
        design, votes, remaining, regression = model.design, model.votes, model.remaining, fit.regression
        races, race = design.layout.cell_races, design.layout.cell_race
        started = races.sum(votes.counted) > 0
        race_final = np.maximum(races.sum(model.final), 1e-9)
        mean = races.sum(votes.present + remaining[:, None] * rest) / race_final[:, None]
        mean = np.where(started[:, None], mean, model.so_far)

        variance, loading = regression.total(model.final / race_final[race], fit.trends.bias)
        reach = (loading[:, None, :] @ regression.covariance)[:, 0]
        variance += (reach * loading).sum(axis=1) + _floor(model, fit, remaining / race_final[race])
        left = races.sum(remaining) / race_final
        shape = _shape(model, fit, mean, left)
        covariance = variance[:, None, None] * shape + _from_counts(model, rest, mean, race_final)

        counting = (left > 0) | (races.sum(votes.doubted) > 0)
        on_axis = np.einsum("rk,rkl,rl->r", design.axis, shape, design.axis)
        return cls(
            started,
            left,
            mean,
            covariance * (model.constants.widening**2 * counting[:, None, None]),
            reach * (started & counting)[:, None],
            design.independence * (on_axis > 0) / np.maximum(on_axis, 1e-9),
            np.einsum("rfk,rk->rf", fit.departures, design.axis),
            regression.variances.coefficients,
            regression.covariance,
        )


def _from_counts(model: ShareModel, rest: Floats, mean: Floats, race_final: Floats) -> Floats:
    """The covariance that comes from doubt about how many votes are left, and about those counted."""
    design, votes, races = model.design, model.votes, model.design.layout.cell_races
    # How many are left matters where they differ from the race.
    swing = (np.sqrt(model.doubt) / race_final[races.of_row])[:, None] * (rest - mean.take(races.of_row, axis=0))
    by_mode = design.mode_pools.sum(swing.take(design.by_mode, axis=0))
    covariance = races.cross(swing, swing) + TOGETHER * design.race_pools.cross(by_mode, by_mode)
    if votes.doubted.any():
        # A doubted count may be wrong by as much as it differs from what the rest predict.
        slip = races.sum((votes.counted[:, None] * rest - votes.present) * votes.doubted[:, None]) / race_final[:, None]
        covariance += slip[:, :, None] * slip[:, None, :]
    return covariance


def rest_shares(model: ShareModel, final_shares: Floats) -> Floats:
    """The uncounted votes are whatever takes each cell from its count to its likely final shares."""
    layout, votes, remaining = model.design.layout, model.votes, model.remaining
    rest = (final_shares * model.final[:, None] - votes.present) / np.maximum(remaining, 1e-9)[:, None]
    like_whole = (remaining <= 1e-3 * model.final) | votes.doubted
    rest = np.maximum(np.where(like_whole[:, None], final_shares, rest), 1e-6)
    rest *= layout.on_ballot.take(layout.cell_race, axis=0)
    return np.asarray(rest / row_sums(rest)[:, None])


def _floor(model: ShareModel, fit: ShareFit, left: Floats) -> Floats:
    """However smooth the count so far, what is left may differ from it in a way that nothing yet shows."""
    design, constants = model.design, model.constants
    unstarted = left * (model.votes.counted == 0)
    unmeasured = design.layout.cell_races.sum(unstarted * design.guessed[design.layout.cell_unit])
    by_unit = fit.spreads.unit * design.layout.cell_races.sum(unstarted) ** 2 + design.baseline_spread * unmeasured**2
    by_total: Floats = (constants.shift_floor * design.layout.cell_races.sum(left)) ** 2
    return np.where(design.several, constants.unit_floor**2 * by_unit, by_total)


def _shape(model: ShareModel, fit: ShareFit, mean: Floats, left: Floats) -> Floats:
    """How errors are shared among candidates: as in a multinomial, moved toward how the race's units vary."""
    on_ballot, races, regression = model.design.layout.on_ballot, model.design.layout.cell_races, fit.regression
    soft = 0.98 * mean + 0.02 * on_ballot / on_ballot.sum(axis=1, keepdims=True)
    shape = multinomial(soft)
    # A lopsided count with much left may be a lopsided corner of an even race.
    shape *= np.maximum(left / 2 / np.maximum(np.einsum("rkk->r", shape), 1e-3), 1)[:, None, None]
    if len(races) == len(races.of_row):  # one cell shows nothing of how they vary
        return shape
    seen = races.cross(regression.pull, regression.residual)
    seen_size = np.einsum("rkk->r", seen)
    cells = races.sum(regression.precision > 0)
    trust = cells / (cells + model.constants.shape_weight) * (cells > 1) * (seen_size > 1e-6)
    scale = trust * np.einsum("rkk->r", shape) / np.maximum(seen_size, 1e-6)
    return np.asarray((1 - trust)[:, None, None] * shape + scale[:, None, None] * seen)
