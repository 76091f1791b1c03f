"""Learns the variance components from a fit that assumed their defaults.

As MacKay (1992) does, each compares the summed squares of its effects, in units of the variance assumed, with the
number of effects that the data determine.
"""

from collections.abc import Sequence

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.model.arrays.cell_index import Blocks
from forecaster.model.constants import Constants
from forecaster.model.distributions import scales_by_race
from forecaster.model.shares.share_model import Components, ShareFit, ShareModel
from forecaster.model.shares.trend import DRIFTS, STEADY, STRETCHES


def effects_found(model: ShareModel, fit: ShareFit) -> Floats:
    """(races, components, 2): the summed squares of each component's effects, and what those should come to."""
    index, regression, assumed = model.design.index, fit.regression, fit.components
    variety = np.maximum(1 - (model.so_far**2).sum(axis=1), 0.05)

    def paired(vectors: Floats, due: Floats, variety: Floats) -> Floats:
        return np.stack([np.einsum("...k,...k->...", vectors, vectors) / variety, due], axis=-1)

    cells = units = paired(regression.pull, regression.precision * regression.unexplained, variety[index.cell_race])
    mode = np.zeros((len(variety), 2))
    if regression.variances.units:
        units = paired(*regression.unit_pulls(regression.variances.units), variety[index.unit_race])
        within = np.maximum(index.cell_units.sum(cells / model.mix[:, None]) - units, 0)
        mode = assumed.mode[:, None] * index.unit_races.sum(within * model.design.split[:, None])
    unit = assumed.unit[:, None] * index.unit_races.sum(units * model.unit_shape[:, None])

    prior = regression.variances.coefficients[:, :DRIFTS]
    determined = 1 - np.einsum("rff->rf", regression.covariance)[:, :DRIFTS] / prior
    drifts = paired(regression.coefficients[:, :DRIFTS], determined, variety[:, None] * prior)
    batches = assumed.batches[:, None] * index.cell_races.sum(cells * model.trends.variance[:, :1])
    batches += _steps(model, fit, variety) + drifts[:, STRETCHES].sum(axis=1)
    return np.stack([batches, drifts[:, STEADY], unit, mode], axis=1)


def _steps(model: ShareModel, fit: ShareFit, variety: Floats) -> Floats:
    """The squares, and what they should come to, of the steps between earlier counts, less the race's drift."""
    drift, evidence = fit.regression.coefficients[:, :DRIFTS], fit.evidence
    columns, crossed = evidence[:, :DRIFTS, :DRIFTS], evidence[:, :DRIFTS, DRIFTS:]
    squares = np.einsum("rkk->r", evidence[:, DRIFTS:, DRIFTS:])
    squares = squares + np.einsum("rsk,rsk->r", drift, columns @ drift - 2 * crossed)
    spent = np.einsum("rst,rst->r", columns, fit.regression.covariance[:, :DRIFTS, :DRIFTS])
    return np.column_stack([squares / variety, model.trends.earlier - spent]).clip(min=0)


def learn_components(
    blocks: Blocks, defaults: Sequence[Components], found: Sequence[Floats], independence: Floats, constants: Constants
) -> list[Components]:
    """Each block's variances, rescaled by what the night shows. `independence` is each race's weight in that."""
    squares, due = blocks.of_races(found).T
    scales = scales_by_race(squares, due, independence, constants.race_weight)
    return [
        Components(*(np.array(own) * scales[:, block.races])) for own, block in zip(defaults, blocks.each, strict=True)
    ]
