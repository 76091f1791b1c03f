"""What a section's fit with the default spreads shows of the true ones.

As MacKay (1992) does, each variance compares the size of the effects found with how many effects the data determine.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecaster.election.arrays import Floats, Ints
from forecaster.model.shares.share_model import ShareFit, ShareModel
from forecaster.model.shares.slopes import LEVEL, PATH
from forecaster.model.shares.spreads import Spreads
from forecaster.model.shares.stages import SHIFTS


@dataclass(frozen=True, slots=True, eq=False)
class Findings:
    """Effects are (races, 2): their summed squares, in units of the variance assumed, and what those should come to."""

    assumed: Spreads
    shares: Floats  # (cells, candidates): the final ones, by this fit
    shift: Floats
    unit: Floats
    mode: Floats
    areas: list[Floats]
    slopes: Floats  # this and `stray` are as in Spreads, and need nothing from other races
    stray: Floats

    @classmethod
    def of(cls, model: ShareModel, fit: ShareFit) -> Self:
        layout, regression, used = model.design.layout, fit.regression, fit.spreads
        variety = np.maximum(1 - (model.so_far**2).sum(axis=1), 0.05)
        precision = regression.precision * regression.unexplained
        energy = np.einsum("ck,ck->c", regression.pull, regression.pull) / variety[layout.cell_race]

        def effects(variance: Floats, energy: Floats, precision: Floats, race: Ints) -> Floats:
            return np.array([np.bincount(race, variance * part, len(variety)) for part in (energy, precision)], float).T

        prior = regression.variances.coefficients
        found = np.einsum("rfk,rfk->rf", fit.departures, fit.departures) / variety[:, None] / prior
        determined = 1 - np.einsum("rff->rf", regression.covariance) / prior
        slopes = (model.constants.slope_weight + found) / (model.constants.slope_weight + determined)
        slopes[:, PATH] = slopes[:, LEVEL] = 1

        areas = [
            (np.einsum("ak,ak->a", pull, pull) / variety[level.race], area_precision, level.race)
            for level, (pull, area_precision) in zip(regression.levels, regression.area_pulls(), strict=True)
        ]
        units = areas.pop(0) if layout.any_modes else (energy, precision, layout.cell_race)
        mode = np.zeros((len(variety), 2))
        if layout.any_modes:
            within_energy, within_precision = (
                np.maximum(layout.cell_units.sum(cells / model.mix) - whole, 0)
                for cells, whole in ((energy, units[0]), (precision, units[1]))
            )
            variance = model.design.split * used.mode[layout.unit_race]
            mode = effects(variance, within_energy, within_precision, layout.unit_race)

        squares, due = _batches(model, fit)
        in_time = [squares / variety + found[:, PATH].sum(axis=1), due + determined[:, PATH].sum(axis=1)]
        across = effects(fit.trends.noise * fit.trends.from_shift, energy, precision, layout.cell_race)
        return cls(
            assumed=used,
            shares=fit.final_shares,
            shift=across + model.constants.trend_weight * np.array(in_time).T,
            unit=effects(used.unit[layout.unit_race] * model.unit_shape, *units),
            mode=mode,
            areas=[effects(spread[area[2]], *area) for spread, area in zip(used.areas, areas, strict=True)],
            slopes=slopes,
            stray=_stray(model, energy, precision),
        )


def _batches(model: ShareModel, fit: ShareFit) -> tuple[Floats, Floats]:
    """The surprise in each race's earlier counts, after the common shift."""
    shift, evidence = fit.regression.coefficients[:, :SHIFTS], fit.trends.evidence
    columns, crossed = evidence[:, :SHIFTS, :SHIFTS], evidence[:, :SHIFTS, SHIFTS:]
    squares = np.einsum("rkk->r", evidence[:, SHIFTS:, SHIFTS:])
    squares = squares + np.einsum("rsk,rsk->r", shift, columns @ shift - 2 * crossed)
    spent = np.einsum("rst,rst->r", columns, fit.regression.covariance[:, :SHIFTS, :SHIFTS])
    return squares, np.maximum(model.counts.races.sum(model.counts.is_earlier) - spent, 0)


def _stray(model: ShareModel, energy: Floats, precision: Floats) -> Floats:
    """The variance that a Student t would add to a count so far from what the others predict."""
    usual = 1 / np.maximum(precision, 1e-9)
    return np.maximum(energy * usual**2 - usual, 0) / (model.constants.outlier_freedom + 1) * (precision > 1e-9)
