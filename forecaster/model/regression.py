"""One Bayesian regression a race, with nested area effects, solved for all races at once in time linear in rows.

    observed = bias · γ + features · β + area effects + own effect + noise
    truth    =            features · β + area effects + own effect

Every column of `observed` shares the variances, so one solve serves all candidates.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from forecaster.election.arrays import Floats, Ints
from forecaster.screening.runs import Runs


class Level(NamedTuple):
    """Areas that each own a run of the rows, or of the areas one level down."""

    members: Runs
    race: Ints  # (areas,)


class Variances(NamedTuple):
    noise: Floats  # (rows,), infinite where nothing is observed
    own: Floats  # (rows,)
    areas: Sequence[Floats]  # (areas,) a level, smallest areas first
    coefficients: Floats  # (races, features)


@dataclass(frozen=True, eq=False)
class Regression:
    races: Runs
    levels: Sequence[Level]
    variances: Variances
    coefficients: Floats  # (races, features, columns)
    covariance: Floats  # (races, features, features)
    precision: Floats  # (rows,): of an observation about its area and features
    residual: Floats  # (rows, columns): what features and areas leave unexplained
    leverage: Floats  # (rows,): the variance of what they explain
    effect_variance: Floats | float  # the areas' part of that
    net_features: Floats  # (rows, features): features less the part that area effects take up
    area_precision: Sequence[Floats]  # a level: of an area's observations about its parent
    area_variance: Sequence[Floats]  # a level: the posterior variance of the effects above an area

    @cached_property
    def pull(self) -> Floats:
        """V⁻¹ (observed - features · β). An effect's posterior mean is its variance times its rows' summed pull."""
        return self.precision[:, None] * self.residual

    @cached_property
    def unexplained(self) -> Floats:
        """The residual as a part of what it would be were its own row left out of the fit."""
        return np.maximum(1 - self.precision * self.leverage, 1e-9)

    def area_pulls(self) -> Iterator[tuple[Floats, Floats]]:
        """For each level, its areas' summed pull, and the variance that this would have if the model were right."""
        if not self.levels:
            return
        pull = self.pull
        by_features = np.maximum(self.precision**2 * (self.leverage - self.effect_variance), 0)
        damping = 1 - self.races.sum(by_features) / np.maximum(
            self.races.sum(self.precision * self.unexplained + by_features), 1e-12
        )
        for level, precision, above in zip(self.levels, self.area_precision, self.area_variance, strict=True):
            pull = level.members.sum(pull)
            yield pull, precision * (1 - precision * above) * damping[level.race]

    def total(self, weights: Floats, bias: Floats) -> tuple[Floats, Floats]:
        """For Σ weight × truth in each race: its variance given β, and its loading on β."""
        loose = 1 - self.variances.own * self.precision
        exposure = weights * loose
        loading = self.races.sum(exposure[:, None] * self.net_features)
        loading[:, : bias.shape[1]] -= self.races.sum(weights[:, None] * bias)
        variance = self.races.sum(weights * exposure * self.variances.own)
        for level, spread, precision in zip(self.levels, self.variances.areas, self.area_precision, strict=True):
            exposure, loose = level.members.sum(exposure), 1 - spread * precision
            variance += np.bincount(level.race, exposure**2 * spread * loose, len(variance))
            exposure = exposure * loose
        return variance, loading


def regress(
    races: Runs,
    levels: Sequence[Level],
    bias: Floats,
    features: Floats,
    observed: Floats,
    variances: Variances,
    bias_evidence: Floats,
    prior_mean: Floats | None = None,
) -> Regression:
    """`bias_evidence` is a (races, bias columns, bias columns + observed columns) cross-product from other data."""
    biases, count = bias.shape[1], bias.shape[1] + features.shape[1]
    table = np.concatenate([bias, features, observed], axis=1)
    precision = 1 / (variances.noise + variances.own)
    weighted = table * precision[:, None]
    effects, effect_variance, area_precision, area_variance = _area_effects(
        levels, variances.areas, precision, weighted
    )
    net = np.subtract(table, effects, out=table) if levels else table
    cross = races.cross(weighted[:, :count], net)
    cross[:, :biases, :biases] += bias_evidence[:, :, :biases]
    cross[:, :biases, count:] += bias_evidence[:, :, biases:]
    if prior_mean is not None:
        cross[:, :, count:] += prior_mean / variances.coefficients[:, :, None]
    np.einsum("rff->rf", cross[:, :, :count])[:] += 1 / variances.coefficients
    covariance = np.asarray(np.linalg.inv(cross[:, :, :count]), float)
    coefficients = covariance @ cross[:, :, count:]
    net_features = net[:, :count]
    products = races.times(net_features, np.concatenate([covariance, coefficients], axis=2))
    leverage = effect_variance + np.einsum("rf,rf->r", products[:, :count], net_features)
    residual = net[:, count:] - products[:, count:]
    return Regression(
        races,
        levels,
        variances,
        coefficients,
        covariance,
        precision,
        residual,
        leverage,
        effect_variance,
        net_features,
        area_precision,
        area_variance,
    )


def _area_effects(
    levels: Sequence[Level], spreads: Sequence[Floats], precision: Floats, weighted: Floats
) -> tuple[Floats | float, Floats | float, list[Floats], list[Floats]]:
    """The posterior of the summed area effects under each column: one pass up the areas and one down."""
    if not levels:
        return 0.0, 0.0, [], []
    sums, precisions = [], []
    for level, spread in zip(levels, spreads, strict=True):
        precision = level.members.sum(precision)
        loose = 1 / (1 + spread * precision)
        precision, weighted = precision * loose, level.members.sum(weighted) * loose[:, None]
        sums.append(weighted)
        precisions.append(precision)
    effects, variance, above = 0.0, np.zeros(len(precision)), []
    for level, spread, weighted, precision in reversed(list(zip(levels, spreads, sums, precisions, strict=True))):
        loose = 1 - spread * precision
        above.append(variance)
        own = spread[:, None] * weighted
        effects = (own + effects * loose[:, None] if len(above) > 1 else own).take(level.members.of_row, axis=0)
        variance = ((variance * loose + spread) * loose)[level.members.of_row]
    return effects, variance, precisions, above[::-1]
