"""What the night's polled races teach about every race's baseline.

polled lead - baseline lead = the night's swing + its slate's swing + a slope × baseline lead + the race's departure

A slate is the races that have the same two main candidates, as a president has in every state. Those hold to
their baselines far more tightly than races with candidates of their own, which together make slate 0.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.model.prior.constants import PriorConstants
from forecaster.model.prior.field import Axis, Field, numbered, sums
from forecaster.model.prior.past import Record
from forecaster.model.prior.poll_pool import Pool

FEWEST_IN_SLATE = 3
SWEEPS = 3


@dataclass(frozen=True, slots=True, eq=False)
class Kin:
    """How races are related; each array is (races,)."""

    comparable: Bools  # both main parties stand, and both have a baseline
    slate: Ints


@dataclass(frozen=True, slots=True, eq=False)
class Swing:
    """Each array is (races,), in lead, and owes nothing to the race's own polls."""

    shift: Floats
    departure: Floats  # variance
    shared: Floats  # sd of the error that races share
    learnt: Bools


def find_kin(field: Field, axis: Axis, record: Record) -> Kin:
    on_axis = axis.side != 0
    from_baseline = np.array([source == "baseline" for source in record.source], np.bool_)
    comparable = from_baseline & axis.partisan & (field.total(on_axis & np.isnan(record.share)) == 0)
    names: list[list[str]] = [[] for _ in field.ballots]
    everyone = (candidate for ballot in field.ballots.values() for candidate in ballot)
    for candidate, race, main in zip(everyone, field.race.tolist(), on_axis.tolist(), strict=True):
        if main:
            names[race].append(candidate.name)
    pairs = [frozenset(pair) if usable else None for pair, usable in zip(names, comparable, strict=True)]
    sizes = Counter(pairs)
    slate = numbered([None, *(pair if sizes[pair] >= FEWEST_IN_SLATE else None for pair in pairs)])[1:]
    return Kin(comparable, slate)


def learn_swing(field: Field, axis: Axis, kin: Kin, past: Floats, pool: Pool, constants: PriorConstants) -> Swing:
    on_axis = axis.side != 0
    seen = kin.comparable & (field.total(on_axis & pool.polled) == 2)
    baseline = axis.lead(field, past) * kin.comparable
    gap = (axis.lead(field, pool.share) - baseline) * seen
    noise = field.total(on_axis * pool.polled * pool.variance / pool.share.clip(min=0.01)) / 4
    member = np.eye(kin.slate.max() + 1)[kin.slate]
    # Scaled so that every coefficient is a standard normal beforehand.
    design = np.column_stack([
        np.full(len(gap), constants.swing_sd),
        member * constants.slate_swing_sd,
        member * baseline[:, None] * constants.slope_sd,
    ])  # fmt: skip
    usual = np.where(kin.slate > 0, constants.slate_error, constants.baseline_error) ** 2
    departure = usual
    for _ in range(SWEEPS):
        weight = seen / (departure + noise)
        covariance = np.linalg.inv(np.eye(design.shape[1]) + design.T * weight @ design)
        fitted = design @ (covariance @ (design.T @ (weight * gap)))
        doubt = ((design @ covariance) * design).sum(axis=1)
        # Leaving each race's own polls out of its fit, as they join it later.
        outside = 1 - weight * doubt
        residual = (gap - fitted) / outside * seen
        doubt /= outside
        trust = seen * (departure / (departure + noise + doubt)) ** 2
        excess = sums(kin.slate, trust * (residual**2 - noise - doubt)).clip(min=0)[kin.slate]
        departure = (constants.error_races * usual + excess) / (
            constants.error_races + sums(kin.slate, trust)[kin.slate]
        )
    shift = np.where(seen, gap - residual, fitted)
    learnt = kin.comparable & (seen.sum() > seen)
    unlearnt = np.hypot(constants.swing_sd, constants.slate_swing_sd)
    shared = np.where(learnt, np.sqrt(doubt + constants.shared_error**2).clip(max=unlearnt), unlearnt)
    return Swing(shift * kin.comparable, departure, shared, learnt)
