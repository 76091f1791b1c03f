"""The regression of cells' final shares, seen through their partial counts, and learning its variance components.

θ = the race's level + baseline + features · β + unit + mode + the cell's own

As in MacKay (1992), each variance is learnt by comparing the summed squares of its effects, in units of the
variance assumed, with the number of effects that the data determine.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.model.arrays.cell_index import Blocks
from forecaster.model.arrays.tally import CellVotes, Progress, Series
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design
from forecaster.model.distributions import scales_by_race
from forecaster.model.regression import Regression, UnitEffects, Variances, regress
from forecaster.model.shares.trend import CANVASS, DRIFTS, STEADY, STRETCHES, Trends

_FLAT = 10.0  # the sd of a race's level: polls and past results join later
_DOUBTED = 0.1  # the noise of a doubted count, at which it teaches next to nothing


class Components(NamedTuple):
    """The variances that the night teaches, per unit of p (1 - p). Each is (races,)."""

    batches: Floats  # of a cell's batches, and in proportion of the race's stretches
    steady: Floats  # of the race's trend
    unit: Floats
    mode: Floats  # of a mode within its unit

    @classmethod
    def default(cls, design: Design, constants: Constants) -> Self:
        scale = _drift_scale(design, constants)
        unit = constants.unit**2 + (constants.unit_unmatched * design.unexplained(constants)) ** 2
        mode = np.full(len(unit), constants.mode_cell_share**2)
        return cls((constants.batches * scale) ** 2, (constants.drift_steady * scale) ** 2, unit, mode)


@dataclass(frozen=True, slots=True, eq=False)
class ShareFit:
    components: Components
    evidence: Floats  # of the drift, from the earlier counts
    regression: Regression


@dataclass(frozen=True, slots=True, eq=False)
class ShareModel:
    """The regression of one block's cells' final shares."""

    design: Design
    votes: CellVotes
    constants: Constants
    remaining: Floats  # (cells,)
    doubt: Floats  # (cells,): the variance of that
    in_canvass: Floats  # (cells,): the votes remaining that should come after the night
    final: Floats  # (cells,): the likely final vote
    mix: Floats  # (cells,): its part of its unit's
    so_far: Floats  # (races, candidates): the counted shares
    unit_shape: Floats  # (units,): a unit's variance against its race's
    trends: Trends
    columns: Floats  # (cells, coefficients after the drift's)
    slopes: Floats  # (races, coefficients): their prior variances, but for the drift's

    @classmethod
    def of(
        cls,
        design: Design,
        votes: CellVotes,
        series: Series,
        progress: Progress,
        remaining: Floats,
        doubt: Floats,
        on_night: Floats,
        constants: Constants,
    ) -> Self:
        index, final = design.index, votes.counted + remaining
        mix = np.maximum(final / np.maximum(index.cell_units.sum(final), 1)[index.cell_unit], 1e-3)
        so_far = index.cell_races.sum(votes.present) + 0.5 * index.on_ballot
        so_far /= so_far.sum(axis=1, keepdims=True)
        unit_shape = design.room * design.several[index.unit_race]
        trends = Trends.of(index, series, progress, final, doubt, on_night, constants)
        columns, slopes = _columns(design, mix), _slopes(design, constants)
        return cls(
            design,
            votes,
            constants,
            remaining,
            doubt,
            (final - on_night).clip(0, remaining),
            final,
            mix,
            so_far,
            unit_shape,
            trends,
            columns,
            slopes,
        )

    def fit(self, components: Components) -> ShareFit:
        design, races = self.design, self.design.index.cell_races
        trends, evidence = self.trends, self.trends.evidence(components.batches)
        regression = regress(
            races,
            trends.drift,
            self.columns,
            trends.shares - design.offset - self.so_far.take(races.of_row, axis=0),
            self._variances(components),
            evidence[:, :DRIFTS],
        )
        return ShareFit(components, evidence, regression)

    def final_shares(self, fit: ShareFit) -> Floats:
        """(cells, candidates): the posterior mean of θ."""
        regression = fit.regression
        drift = self.design.index.cell_races.times(self.trends.drift, regression.coefficients[:, :DRIFTS])
        own_effect = regression.variances.own[:, None] * regression.pull
        return np.asarray(self.trends.shares - drift - regression.residual + own_effect)

    def _variances(self, components: Components) -> Variances:
        """The regression's variances. Modes cancel in their unit: each has mode / mix, and the unit gives mode back."""
        design, index, race = self.design, self.design.index, self.design.index.unit_race
        unit = components.unit[race] * self.unit_shape + design.guessed * design.baseline_spread[race]
        unit += index.unit_unplaced * self.constants.unlisted**2 + design.lean_sd**2 * design.several[race]
        mode = design.split * components.mode[race]
        own = mode[index.cell_unit] / self.mix + 1 / np.maximum(self.final, 1)
        noise = np.where(
            self.votes.counted > 0,
            np.where(self.votes.doubted, _DOUBTED, self.trends.noise(components.batches[index.cell_race])),
            np.inf,
        )
        slopes = self.slopes.copy()
        slopes[:, STEADY] = components.steady
        slopes[:, CANVASS] = (self.constants.drift_canvass * _drift_scale(design, self.constants)) ** 2
        slopes[:, STRETCHES] = self.constants.drift_stretch**2 * components.batches[:, None]
        if index.any_modes:
            return Variances(noise, own, slopes, UnitEffects(index.cell_units, index.unit_races, unit - mode))
        return Variances(noise, own + unit, slopes)


def _drift_scale(design: Design, constants: Constants) -> Floats:
    """A factor on the drift: votes differ less through a count within one mode, and where no parties meet."""
    return np.asarray(constants.drift_in_modes**design.has_modes * constants.nonpartisan**~design.partisan)


def _columns(design: Design, mix: Floats) -> Floats:
    """The race's level, the design's features, and each mode against its unit's mix of modes."""
    index, unit = design.index, design.index.cell_unit
    columns = [np.ones((len(mix), 1)), design.cell_table]
    if index.any_modes:
        is_mode = index.cell_mode[:, None] == np.arange(1, len(index.modes))
        contrast = is_mode - index.cell_units.sum(is_mode * mix[:, None]).take(unit, axis=0)
        columns.append(contrast * design.room[unit][:, None])
    return np.concatenate(columns, axis=1)


def _slopes(design: Design, constants: Constants) -> Floats:
    unexplained = design.unexplained(constants)
    party = np.hypot(constants.party_slope, constants.unmatched_slope * unexplained)
    wider = 1 + constants.unmatched_covariate * unexplained
    other = {"party": party, "mode party": party}
    mode = np.where(
        design.has_mode_baseline, constants.mode_known, constants.mode_unknown * constants.nonpartisan**~design.partisan
    )
    sds = [np.full(len(party), _FLAT)] * (DRIFTS + 1)
    sds += [
        other.get(kind, constants.covariate_slope * wider) for kind, _ in design.unit_features + design.mode_features
    ]
    return np.asarray(np.array(sds + [mode] * (len(design.index.modes) - 1)).T ** 2)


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
