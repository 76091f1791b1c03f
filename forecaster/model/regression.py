"""One Bayesian regression a race, solved for all races at once in time linear in rows.

    observed = bias · γ + features · β + the unit's effect + the row's own effect + noise
    truth    =            features · β + the unit's effect + the row's own effect

Units have effects only where they own several rows. Every column of `observed` shares the variances, so one solve
serves all candidates.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from propcache import cached_property

from forecaster.election.arrays import Floats
from forecaster.model.arrays.segments import Segments


class UnitEffects(NamedTuple):
    rows: Segments  # each unit's
    races: Segments  # each race's units
    variance: Floats  # (units,)


class Variances(NamedTuple):
    noise: Floats  # (rows,), infinite where nothing is observed
    own: Floats  # (rows,)
    coefficients: Floats  # (races, coefficients)
    units: UnitEffects | None = None


@dataclass(frozen=True, eq=False)
class Regression:
    races: Segments
    variances: Variances
    coefficients: Floats  # (races, coefficients, columns): γ, then β
    covariance: Floats  # (races, coefficients, coefficients)
    precision: Floats  # (rows,): of an observation about its unit and features
    residual: Floats  # (rows, columns): what features and units leave unexplained
    leverage: Floats  # (rows,): the variance of what they explain
    net_features: Floats  # (rows, coefficients): bias and features, less the part that units' effects take up

    @cached_property
    def pull(self) -> Floats:
        """V⁻¹ (observed - features · β). An effect's posterior mean is its variance times its rows' summed pull."""
        return self.precision[:, None] * self.residual

    @cached_property
    def unexplained(self) -> Floats:
        """The residual as a part of what it would be were its own row left out of the fit."""
        return np.maximum(1 - self.precision * self.leverage, 1e-9)

    def unit_pulls(self, units: UnitEffects) -> tuple[Floats, Floats]:
        """Each unit's summed pull, and the variance that this would have if the model were right."""
        precision = units.rows.sum(self.precision)
        exposure = units.rows.sum(self.precision[:, None] * self.net_features)
        explained = np.einsum("uf,uf->u", units.races.times(exposure, self.covariance), exposure)
        return units.rows.sum(self.pull), np.maximum(precision / (1 + units.variance * precision) - explained, 0)

    def total_variance(self, weights: Floats, bias: Floats) -> Floats:
        """(races,): the posterior variance of  Σ weight × truth."""
        exposure = weights * (1 - self.variances.own * self.precision)
        loading = self.races.sum(exposure[:, None] * self.net_features)
        loading[:, : bias.shape[1]] -= self.races.sum(weights[:, None] * bias)
        variance = self.races.sum(weights * exposure * self.variances.own)
        if units := self.variances.units:
            variance = variance + units.races.sum(units.rows.sum(exposure) ** 2 * _posterior(units, self.precision))
        return np.asarray(variance + np.einsum("rf,rfg,rg->r", loading, self.covariance, loading))


def regress(
    races: Segments,
    bias: Floats,
    features: Floats,
    observed: Floats,
    variances: Variances,
    bias_evidence: Floats | None = None,
) -> Regression:
    """Generalised least squares with normal priors of mean zero.

    `bias_evidence` is a (races, bias columns, bias columns + observed columns) cross-product from other data.
    """
    biases, count = bias.shape[1], bias.shape[1] + features.shape[1]
    net = np.concatenate([bias, features, observed], axis=1)
    precision = 1 / (variances.noise + variances.own)
    weighted, leverage = net * precision[:, None], np.zeros(len(net))
    if units := variances.units:
        # V⁻¹ x = precision × (x - the unit's effect, as x alone would estimate it)
        leverage = _posterior(units, precision)[units.rows.of_row]
        net -= leverage[:, None] * units.rows.sum(weighted).take(units.rows.of_row, axis=0)

    # covariance = (XᵀV⁻¹X + prior⁻¹)⁻¹,  coefficients = covariance · XᵀV⁻¹y
    cross = races.cross(weighted[:, :count], net)
    if bias_evidence is not None:
        cross[:, :biases, :biases] += bias_evidence[:, :, :biases]
        cross[:, :biases, count:] += bias_evidence[:, :, biases:]
    np.einsum("rff->rf", cross[:, :, :count])[:] += 1 / variances.coefficients
    covariance = np.asarray(np.linalg.inv(cross[:, :, :count]), float)
    coefficients = covariance @ cross[:, :, count:]

    net_features = net[:, :count]
    products = races.times(net_features, np.concatenate([covariance, coefficients], axis=2))
    leverage += np.einsum("rf,rf->r", products[:, :count], net_features)
    residual = net[:, count:] - products[:, count:]
    return Regression(races, variances, coefficients, covariance, precision, residual, leverage, net_features)


def _posterior(units: UnitEffects, precision: Floats) -> Floats:
    """(units,): the variance of each one's effect, given the coefficients."""
    return np.asarray(units.variance / (1 + units.variance * units.rows.sum(precision)))
