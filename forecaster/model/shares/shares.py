"""Each race's final shares from its count alone: fit with the default variances, learn the night's, and fit again."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from forecaster.election.arrays import Bools, Floats, Ints, row_sums
from forecaster.election.report import CERTIFIED
from forecaster.model.arrays.tally import Tally
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design
from forecaster.model.distributions import multinomial
from forecaster.model.remaining.remaining import Remaining
from forecaster.model.shares.share_model import Components, ShareFit, ShareModel, effects_found, learn_components
from forecaster.model.shares.trend import unevenness


@dataclass(frozen=True, slots=True, eq=False)
class CountFit:
    started: Bools  # (races,): it has votes
    certified: Bools  # (races,)
    mean: Floats  # (races, candidates)
    covariance: Sequence[Floats]  # (races, candidates, candidates) a block
    rest: list[Floats]  # (cells, candidates) a block: the likely shares of each cell's uncounted votes


def fit_shares(design: Design, tally: Tally, remaining: Remaining, constants: Constants) -> CountFit:
    """Each race's final shares, and the split of each cell's uncounted votes, by the count alone."""
    blocks, models = tally.blocks, []
    on_night = _on_night(tally, remaining)
    for at, (*_, cells) in enumerate(blocks.each):
        counts = tally.votes[at], tally.series[at], tally.cell_progress[cells]
        left = remaining.votes[cells], remaining.variance[cells], on_night[cells]
        models.append(ShareModel.of(design.blocks[at], *counts, *left, constants))
    defaults = [Components.default(model.design, constants) for model in models]
    found = [effects_found(model, model.fit(own)) for model, own in zip(models, defaults, strict=True)]
    learnt = learn_components(blocks, defaults, found, design.independence, constants)
    totals = (
        race_shares(model, model.fit(own), remaining, block.races)
        for model, own, block in zip(models, learnt, blocks.each, strict=True)
    )
    mean, covariance, rest = zip(*totals, strict=True)
    started = design.index.cell_races.sum(tally.counted) > 0
    return CountFit(started, tally.status == CERTIFIED, blocks.of_races(mean), covariance, list(rest))


def _on_night(tally: Tally, remaining: Remaining) -> Floats:
    """(cells,): the votes counted on election night, before the canvass; or those due then, if it is not over.

    Only a race's total at the night's end is kept, so its later votes are shared among the cells that have moved since.
    """
    races, race, counted = tally.index.cell_races, tally.index.cell_race, tally.counted
    moved = tally.cell_progress.changed_at > tally.night_ends[race]
    later = ((races.sum(counted) - tally.first_night) / np.maximum(races.sum(counted * moved), 1)).clip(0, 1)
    so_far = counted * (1 - later[race] * moved)
    return np.where(np.isnan(so_far), counted + remaining.votes - remaining.overdue, so_far)


def race_shares(model: ShareModel, fit: ShareFit, night: Remaining, own: Ints | slice) -> tuple[Floats, Floats, Floats]:
    """Each race's mean and covariance of  Σ final vote × θ / Σ final vote,  and the split of each cell's rest."""
    index, votes, remaining = model.design.index, model.votes, model.remaining
    left_variance, missing, unsized = night.race_variance[own], night.missing[own], night.unsized[own]
    races, race, rest = index.cell_races, index.cell_race, _rest_shares(model, model.final_shares(fit))
    race_final = np.maximum(races.sum(model.final), 1e-9)
    mean = races.sum(votes.present + remaining[:, None] * rest) / race_final[:, None]
    mean = np.where(races.sum(votes.counted)[:, None] > 0, mean, model.so_far)

    variance = fit.regression.total_variance(model.final / race_final[race], model.trends.drift)
    variance += _floor(model, fit, race_final, left_variance) + model.constants.unlisted**2 * missing / race_final**2
    variance += _selection(model, race_final, unsized)
    left = (races.sum(remaining) + unsized) / (race_final + unsized)
    covariance = variance[:, None, None] * _shape(model, mean, left) + _from_counts(model, rest, mean, race_final)
    counting = (left > 0) | (races.sum(votes.doubted) > 0)
    return mean, covariance * counting[:, None, None], rest


def _rest_shares(model: ShareModel, final_shares: Floats) -> Floats:
    """The split of each cell's uncounted votes: whatever takes it from its count to its likely final shares."""
    index, votes, remaining = model.design.index, model.votes, model.remaining
    rest = (final_shares * model.final[:, None] - votes.present) / np.maximum(remaining, 1e-9)[:, None]
    like_whole = (remaining <= 1e-3 * model.final) | votes.doubted
    rest = np.maximum(np.where(like_whole[:, None], final_shares, rest), 1e-6)
    rest *= index.on_ballot.take(index.cell_race, axis=0)
    return np.asarray(rest / row_sums(rest)[:, None])


def _floor(model: ShareModel, fit: ShareFit, final: Floats, left_variance: Floats) -> Floats:
    """The least variance: however smooth the count, what is left may differ in a way that nothing yet shows.

    It has two parts: a lean that all unstarted units may share, and a drift in the rest of the started ones.
    """
    design, constants, races = model.design, model.constants, model.design.index.cell_races
    left = model.remaining / final[races.of_row]
    unstarted = left * (model.votes.counted == 0)
    by_unit = constants.unit_floor**2 * fit.components.unit * races.sum(unstarted) ** 2
    unforeseen = (races.sum(model.in_canvass) / final) ** 2 + left_variance / final**2 * (races.sum(unstarted) == 0)
    by_drift = (constants.drift_floor * races.sum(left - unstarted)) ** 2 + constants.canvass_floor**2 * unforeseen
    return np.asarray(by_unit * design.several + by_drift)


def _selection(model: ShareModel, final: Floats, unsized: Floats) -> Floats:
    """The variance due to the first votes not being a random sample. No count shows it, so it is not learnt.

    With no baseline, places' shares go with how early they report, by an unknown slope. The first part f of a normal
    order lies φ(Φ⁻¹(f)) / f standard deviations from its mean: the inverse Mills ratio, which grows as f shrinks.
    The variance of batches is linear in the votes left, so for a count that may be a sliver it takes their mean.
    """
    design, constants, races = model.design, model.constants, model.design.index.cell_races
    seen = np.maximum(1 - races.sum(model.remaining * design.guessed[design.index.cell_unit]) / final, 1e-9)
    earliness = np.exp(-(ndtri(seen) ** 2) / 2) / np.sqrt(2 * np.pi) / seen
    slope = np.where(design.partisan, constants.selection, constants.selection_nonpartisan) * design.several
    odds = unsized / np.maximum(races.sum(model.votes.counted), 1)
    sliver = constants.batches**2 * unevenness(np.nan, final, constants) * odds
    return np.asarray((slope * earliness) ** 2 + sliver)


def _shape(model: ShareModel, mean: Floats, left: Floats) -> Floats:
    """The shape of each race's covariance: errors are shared among candidates as in a multinomial."""
    on_ballot = model.design.index.on_ballot
    shape = multinomial(0.98 * mean + 0.02 * on_ballot / on_ballot.sum(axis=1, keepdims=True))
    # A lopsided count with much left may be a lopsided corner of an even race.
    return np.asarray(shape * np.maximum(left / 2 / np.maximum(np.einsum("rkk->r", shape), 1e-3), 1)[:, None, None])


def _from_counts(model: ShareModel, rest: Floats, mean: Floats, race_final: Floats) -> Floats:
    """The covariance that comes from doubt about how many votes are left, and about those counted."""
    design, votes, races = model.design, model.votes, model.design.index.cell_races
    # How many are left matters where they differ from the race.
    swing = (np.sqrt(model.doubt) / race_final[races.of_row])[:, None] * (rest - mean.take(races.of_row, axis=0))
    by_mode = design.mode_pools.sum(swing.take(design.by_mode, axis=0))
    covariance = races.cross(swing, swing) + design.race_pools.cross(by_mode, by_mode)
    if votes.doubted.any():
        # A doubted count may be wrong by as much as it differs from what the rest predict.
        slip = races.sum((votes.counted[:, None] * rest - votes.present) * votes.doubted[:, None]) / race_final[:, None]
        covariance += slip[:, :, None] * slip[:, None, :]
    return covariance
