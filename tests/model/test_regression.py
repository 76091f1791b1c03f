"""The solver against a dense solve of the same model, on simulated data."""

import numpy as np
import pytest

from forecaster.model.arrays.segments import Segments
from forecaster.model.regression import UnitEffects, Variances, regress


@pytest.mark.parametrize("has_units", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_a_dense_solve(seed, has_units):
    random = np.random.default_rng(seed)
    unit_race = np.arange(3).repeat(random.integers(1, 6, 3))
    unit = np.arange(len(unit_race)).repeat(random.integers(1, 4, len(unit_race)))
    race, rows = unit_race[unit], len(unit)
    bias, features, observed = (random.normal(size=(rows, columns)) for columns in (2, 3, 2))
    noise, own, weights = random.uniform(0.1, 2, (3, rows))
    noise[random.random(rows) < 0.3] = np.inf
    prior, of_unit = random.uniform(0.1, 2, (3, 5)), random.uniform(0.1, 2, len(unit_race)) * has_units
    effects = UnitEffects(Segments(unit), Segments(unit_race), of_unit) if has_units else None
    fit = regress(Segments(race), bias, features, observed, Variances(noise, own, prior, effects))
    total_variance = fit.total_variance(weights, bias)

    for number in range(3):
        # The unknowns are the coefficients, the units' effects and the rows' own.
        mine, seen = race == number, (race == number) & np.isfinite(noise)
        in_unit = np.eye(len(unit_race))[unit]
        design = np.hstack([bias, features, in_unit, np.eye(rows)])
        before = np.diag(np.r_[prior[number], of_unit, own])
        gain = before @ design[seen].T @ np.linalg.inv(design[seen] @ before @ design[seen].T + np.diag(noise[seen]))
        mean, covariance = gain @ observed[seen], before - gain @ design[seen] @ before
        total = (weights * mine) @ np.hstack([0 * bias, features, in_unit, np.eye(rows)])
        explained = np.hstack([bias, features, in_unit, np.zeros((rows, rows))])[mine]

        assert fit.coefficients[number] == pytest.approx(mean[:5])
        assert fit.covariance[number] == pytest.approx(covariance[:5, :5])
        assert fit.residual[mine] == pytest.approx(observed[mine] - explained @ mean)
        assert fit.leverage[mine] == pytest.approx(np.diag(explained @ covariance @ explained.T))
        assert total_variance[number] == pytest.approx(total @ covariance @ total)
