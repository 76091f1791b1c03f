"""The discounted combination of each race's polls."""

from dataclasses import dataclass

import numpy as np

from forecaster.election.arrays import Bools, Floats
from forecaster.model.prior.constants import PriorConstants
from forecaster.model.prior.field import TINY, Axis, Field, sums
from forecaster.model.prior.poll_bias import Readings
from forecaster.model.prior.poll_table import PollTable

SWEEPS = 4
TWO_PARTY_SHARE = 0.8  # of the polled vote, that the main parties hold in the kind of race the constants were fitted on


@dataclass(frozen=True, slots=True, eq=False)
class Pool:
    """What each race's polls say of its result."""

    share: Floats  # (slots,), among the polled candidates
    polled: Bools  # (slots,)
    variance: Floats  # (slots,), in lead², apart from the error that the whole night shares
    left_over: Floats  # (races,), the share that the polls give to nobody
    weight: Floats  # (polls,), summing to one in each race


def pool(
    field: Field, axis: Axis, table: PollTable, readings: Readings, constants: PriorConstants, discount: float
) -> Pool:
    races, slots = len(field.ballots), len(field.race)
    precision = table.freshness(constants.half_life, discount) / readings.variance
    # However often a firm polls a race, its precision there stays under 1 / firm_variance.
    precision /= 1 + sums(table.cell, precision)[table.cell] * readings.firm_variance
    weight = precision / sums(table.race, precision)[table.race]
    share = _average(field, table, readings.share, weight)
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
    """Polls list different candidates, so each is scaled to the average's total for those that it lists."""
    answer_weight, slots = weight[table.poll], len(field.race)
    coverage = sums(table.slot, answer_weight, slots) + TINY**2
    listed = np.ones(len(weight))
    for _ in range(SWEEPS):
        share = field.normalised(sums(table.slot, answer_weight * shares * listed[table.poll], slots) / coverage)
        listed = sums(table.poll, share[table.slot])
    return share


def _on_the_day(field: Field, axis: Axis, share: Floats, constants: PriorConstants) -> Floats:
    """Between the main parties, small polled leads grow a little by election day and routs shrink."""
    lead = field.total(share * axis.side) * axis.partisan
    return axis.moved(field, share, lead * (constants.stretch - constants.flattening * np.abs(lead)))
