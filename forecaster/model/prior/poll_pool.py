"""Corrects each poll for what the night's other polls show of its bias, and pools each race's, discounting old ones.

poll = the race's standing + its firm's lean + the night's trend since + the gap of a wider sample
       + the firm's error in this race + the poll's own error

A poll's precision is w = 2^(-age / half_life) / (1 / n + poll_noise²), and a firm's is 1 / (1 / Σw + its own errors),
so a firm gains little by polling again.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from forecaster.election.arrays import Bools, Floats
from forecaster.model.prior.constants import PriorConstants
from forecaster.model.prior.field import SMALLEST_SHARE, TINY, Field, PartyAxis, sums
from forecaster.model.prior.poll_table import PollTable

SWEEPS = 20
STEP = 0.9  # under one, as all firms move at once and two that share their races would overshoot for ever
TREND_KNOTS = np.array([0.0, 4, 8, 14, 21, 35, 60, 120])  # days before the night's newest poll
SCALINGS = 4
TWO_PARTY_SHARE = 0.8  # of the polled vote, that the main parties hold in the kind of race the constants were fitted on


@dataclass(frozen=True, slots=True, eq=False)
class CorrectedPolls:
    """What each poll says once corrected."""

    share: Floats  # (answers,), summing to one in each poll
    variance: Floats  # (polls,), in lead², before any discount
    firm_variance: Floats  # (polls,), in lead²: the error that it has in common with its firm's others in the race
    trend: Floats  # (polls,), in lead: the part of the correction that is the night's movement since


class _Biases(NamedTuple):
    house: Floats  # (polls,)
    trend: Floats  # (polls,)
    lean_variance: Floats  # (cells,)
    outlier_variance: Floats  # (cells,)


def correct_polls(
    field: Field, axis: PartyAxis, table: PollTable, constants: PriorConstants, discount: float
) -> CorrectedPolls:
    """Takes each poll's likely bias off its shares."""
    flattery = np.exp(2 * constants.sponsor_shift * table.flattered)
    share = table.normalised(_with_undecided(field, table, constants) / flattery)
    variance = 1 / np.nan_to_num(table.sample, nan=constants.usual_sample) + constants.poll_noise**2
    side = axis.side[table.slot]
    ours, theirs = (sums(table.poll, share * (side == sign)) for sign in (1, -1))
    lead = np.log((ours + TINY) / (theirs + TINY)) / 2 * (ours * theirs > 0)
    excess = lead * constants.exaggeration * _smallness(table)
    # The ratio of two small parties is measured less well than that of two halves.
    information = 4 * ours * theirs / (ours + theirs + TINY)
    precision = information * table.freshness(constants.half_life, discount) / variance
    biases = _biases(table, lead - excess, precision, constants)
    corrected = table.normalised(share * np.exp(-side * (excess + biases.house + biases.trend)[table.poll]))
    firm_variance = constants.firm_noise**2 + biases.lean_variance + biases.outlier_variance
    return CorrectedPolls(corrected, variance, firm_variance[table.cell], biases.trend)


def _with_undecided(field: Field, table: PollTable, constants: PriorConstants) -> Floats:
    """Shares out the undecided: some as the decided split, and the rest evenly among the viable candidates."""
    partial = sums(table.poll, ~field.other[table.slot]) < field.total(~field.other)[table.race]
    undecided = (1 - table.decided).clip(max=np.where(partial, constants.usual_undecided, 1))
    even = table.normalised(table.share.clip(TINY, constants.viable_share) * ~field.other[table.slot])
    share = table.share + (undecided * (1 - constants.undecided_follow))[table.poll] * (even - table.share)
    return np.asarray(share).clip(min=SMALLEST_SHARE)


def _smallness(table: PollTable) -> Floats:
    """How few races each poll's firm covers, against the night's average firm; 0 on a night of one race."""
    small = np.bincount(table.cell_firm)[table.cell_firm] ** -0.5
    return np.asarray(small - small.sum() / max(len(small), 1))[table.cell]


def _features(table: PollTable, constants: PriorConstants) -> tuple[Floats, Floats]:
    """A row for wider samples, then one for each stretch of the trend's random walk; and their prior variances."""
    days = np.diff(TREND_KNOTS)
    behind = table.age - table.age.min(initial=np.inf)  # so that nothing is extrapolated past the newest poll
    walked = ((behind - TREND_KNOTS[:-1, None]) / days[:, None]).clip(0, 1)
    return np.vstack([table.wider, walked]), np.append(constants.population_sd**2, constants.trend_sd**2 * days)


def _biases(table: PollTable, lead: Floats, precision: Floats, constants: PriorConstants) -> _Biases:
    """Each poll's biases. It fits twice, so that a freak poll found by the first fit does not bend the second."""
    first = _fit(table, lead, precision, np.zeros(len(table.cell_race)), constants)
    return _fit(table, lead, precision, first.outlier_variance, constants)


def _fit(table: PollTable, lead: Floats, precision: Floats, outlying: Floats, constants: PriorConstants) -> _Biases:
    """One ridge regression, solved by turns for the features' slopes and the firms' leans.

    Only differences between polls of the same race are evidence, so the average firm is taken to have no lean.
    """
    race, firm, cell = table.cell_race, table.cell_firm, table.cell
    features, feature_variance = _features(table, constants)
    cell_precision = sums(cell, precision) + TINY
    within = precision / cell_precision[cell]
    cell_lead, cell_features = sums(cell, within * lead), np.stack([sums(cell, within * row) for row in features])
    variance = 1 / cell_precision + constants.firm_noise**2
    weight = 1 / (variance + outlying)
    race_weight = sums(race, weight)[race]

    def centred(values: Floats) -> Floats:
        return values - sums(race, weight * values)[race] / race_weight

    # The slopes show both inside a firm's run of polls, whatever its lean, and between firms.
    inside, between = features - cell_features[:, cell], np.stack([centred(row) for row in cell_features])
    inverse = np.linalg.inv(
        np.diag(1 / feature_variance) + inside * precision @ inside.T + between * weight @ between.T
    )
    from_inside = inside @ (precision * lead)
    independent = 1 - weight / race_weight  # a firm alone in a race cannot differ from it
    lean_precision = sums(firm, weight * independent) + constants.lean_sd**-2
    lean = np.zeros(len(lean_precision))
    for _ in range(SWEEPS):
        slopes = inverse @ (from_inside + between @ (weight * (cell_lead - lean[firm])))
        residual = centred(cell_lead - slopes @ cell_features - lean[firm])
        lean += STEP * (sums(firm, weight * residual) - lean / constants.lean_sd**2) / lean_precision
    # A Student t's reweighting: a firm far from the others counts for less.
    excess = (residual**2 - independent * variance).clip(min=0) * (cell_precision > 2 * TINY)
    return _Biases(
        house=slopes[0] * features[0] + lean[firm][cell],
        trend=slopes[1:] @ features[1:],
        lean_variance=1 / lean_precision[firm],
        outlier_variance=excess / (constants.outlier_freedom + independent),
    )


@dataclass(frozen=True, slots=True, eq=False)
class Pool:
    """What each race's polls say of its result."""

    share: Floats  # (slots,), among the polled candidates
    polled: Bools  # (slots,)
    variance: Floats  # (slots,), in lead², apart from the error that the whole night shares
    left_over: Floats  # (races,), the share that the polls give to nobody
    weight: Floats  # (polls,), summing to one in each race


def pool(
    field: Field,
    axis: PartyAxis,
    table: PollTable,
    corrected_polls: CorrectedPolls,
    constants: PriorConstants,
    discount: float,
) -> Pool:
    """Averages each race's corrected polls by their precision, which halves with each half-life of age."""
    races, slots = len(field.ballots), len(field.race)
    precision = table.freshness(constants.half_life, discount) / corrected_polls.variance
    # However often a firm polls a race, its precision there stays under 1 / firm_variance.
    precision /= 1 + sums(table.cell, precision)[table.cell] * corrected_polls.firm_variance
    weight = precision / sums(table.race, precision)[table.race]
    share = _average(field, table, corrected_polls.share, weight)
    left_over = sums(table.race, weight * (1 - table.decided), races)
    two_party = axis.partisan & (field.total(share * (axis.side != 0)) >= TWO_PARTY_SHARE)
    common = (
        constants.race_error**2
        + constants.unfamiliar_error**2 * ~two_party
        + (constants.undecided_error * left_over) ** 2
        + constants.daily_drift**2 * sums(table.race, weight * table.age, races)
        + constants.trend_sd**2 * (table.age.min() if len(table.age) else 0)
    )
    sampling = 1 / (sums(table.slot, precision[table.poll], slots) + TINY**2)
    return Pool(_on_the_day(field, axis, share, constants), share > 0, sampling + common[field.race], left_over, weight)


def _average(field: Field, table: PollTable, shares: Floats, weight: Floats) -> Floats:
    """The weighted mean shares. Each poll is scaled to the average's total for the candidates that it lists."""
    answer_weight, slots = weight[table.poll], len(field.race)
    coverage = sums(table.slot, answer_weight, slots) + TINY**2
    listed = np.ones(len(weight))
    for _ in range(SCALINGS):
        share = field.normalised(sums(table.slot, answer_weight * shares * listed[table.poll], slots) / coverage)
        listed = sums(table.poll, share[table.slot])
    return share


def _on_the_day(field: Field, axis: PartyAxis, share: Floats, constants: PriorConstants) -> Floats:
    """Carries shares to election day: between the main parties, small leads grow a little and routs shrink."""
    lead = field.total(share * axis.side) * axis.partisan
    return axis.moved(field, share, lead * (constants.stretch - constants.flattening * np.abs(lead)))
