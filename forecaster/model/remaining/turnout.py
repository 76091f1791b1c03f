"""Final votes of units or modes, by a regression of finished and half-finished ones on their advance figures.

log final vote = log advance figure + features · (the night's coefficients + the pool's) + the count's own error
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.election import NO_SIZE
from forecaster.model.arrays.segments import Segments
from forecaster.model.arrays.tally import Progress
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design
from forecaster.model.distributions import likeliest_scale
from forecaster.model.regression import Regression, Variances, regress
from forecaster.model.remaining.growth import UNKNOWN, CountEvidence, Growth, VotesLeft, log_likelihood, weigh

BIASES = 2  # the first coefficients: of expected votes and of precinct counts
BASELINE, ELECTORATE, PRECINCTS, NOTHING = range(4)  # what a race's advance figures come from
_ENOUGH = 0.3  # of a race's units
_FLAT = 30.0  # the sd of a level of which nothing is known
_PROVISIONAL = 0.003  # of a unit's votes, where no baseline says
_FARTHEST = 10  # standard deviations of an open count's growth: a pool cannot be waiting for more
_FREAK = 16  # the most that one count's squared surprise adds to the variance


@dataclass(frozen=True, slots=True, eq=False)
class Sizes:
    """What is known in advance of how large each count will be. A pool is a race, or one mode of a race."""

    votes: Floats
    variance: Floats  # of log turnout about the regression, until the night says otherwise
    is_guess: Bools
    pools: Segments
    features: Floats  # (counts, features)
    own: Floats  # (pools, biases + features): the prior variances of each pool's coefficients
    shared: Floats  # (biases + features,): those of the part that all pools share
    independence: Floats  # (pools,): each one's weight in that
    of_modes: bool = False  # whose mix can move far, so that a mode which is short everywhere is no sign of anything


def size_sources(design: Design, progress: Progress, constants: Constants) -> tuple[Ints, Floats]:
    """Each race's best kind of advance figure that enough of its units have, and each unit's figure of that kind."""
    index, races = design.index, design.index.unit_races
    baseline = np.where(design.size_sd < NO_SIZE, design.size, np.nan)
    per_precinct = np.where(index.unit_bucket, np.nan, constants.usual_precinct)
    by_baseline = np.where(baseline > 0, baseline, progress.opening_expected)
    by_electorate = constants.usual_turnout * index.unit_electorate
    figures = np.column_stack([by_baseline, by_electorate, per_precinct * progress.precincts, per_precinct])
    is_place = ~index.unit_unplaced & ~index.unit_bucket
    covered = races.sum((figures > 0) * 1.0 * is_place[:, None]) > _ENOUGH * races.sum(is_place)[:, None]
    covered[:, NOTHING] = True
    source = covered.argmax(axis=1)
    return source, np.where(index.unit_unplaced, np.nan, figures[np.arange(len(figures)), source[races.of_row]])


def unit_sizes(design: Design, progress: Progress, source: Ints, figures: Floats, constants: Constants) -> Sizes:
    """Each unit's advance figure. One with none is like the others, but ABSENTEE and the like share an open count."""
    index, races, race = design.index, design.index.unit_races, design.index.unit_race
    known, by_baseline = figures > 0, source[race] == BASELINE
    total = np.maximum(races.sum(np.where(known, figures, 0)), constants.usual_precinct)
    usual = total / np.maximum(races.sum(known), 1)
    bucket = total * constants.open_spread / np.maximum(races.sum(index.unit_bucket), 1)
    votes = np.where(known, figures, np.where(index.unit_bucket, bucket[race], usual[race]))
    is_measured, scaled = known & (source[race] < PRECINCTS), (design.size_sd * by_baseline).clip(max=1)
    sd = np.where(is_measured, constants.turnout_unit * (1 + design.guessed), constants.size_unknown)

    opening = np.log(np.where(by_baseline & (progress.opening_expected > 0), progress.opening_expected / votes, 1))
    features = np.column_stack([np.eye(NOTHING + 1)[source[race]], opening, design.party_leans])
    own, shared = np.square([  # for each coefficient, a race's own sd and the night's
        (constants.expected_bias, constants.expected_bias),
        (constants.precinct_bias, constants.precinct_bias),
        (constants.turnout_race, constants.turnout_night),
        (constants.turnout_race, constants.turnout_unknown),
        (constants.turnout_unknown, constants.turnout_unknown),
        (_FLAT, 0),
        (constants.opening_slope, constants.opening_slope),
        *[(constants.turnout_party, 0)] * design.party_leans.shape[1],
    ]).T  # fmt: skip
    own, is_guess = own[None].repeat(len(races), axis=0), ~is_measured | (scaled > 0)
    return Sizes(votes, sd**2 + scaled**2, is_guess, races, features, own, shared, design.independence)


def mode_sizes(design: Design, units: Sizes, counted: Floats, constants: Constants) -> Sizes:
    """Each cell's advance figure, in the order of `design.by_mode`. Each mode's turnout has its own regression."""
    index, pools, order = design.index, design.mode_pools, design.by_mode
    unit, pool, race = index.cell_unit[order], pools.of_row, index.cell_race[order[pools.starts]]
    whole, baseline = units.votes[unit], index.cell_baseline[order]
    usual = pools.sum(np.fmax(baseline, 0)) / pools.sum(whole)
    provisional = design.is_mode("provisional")
    even = 1 / np.maximum(np.bincount(index.cell_unit, ~index.cell_unplaced & ~provisional), 1)[unit]
    part = np.where(usual[pool] > 0, usual[pool], np.where(provisional[order], _PROVISIONAL, even))
    votes, modes = np.where(baseline > 0, baseline, part * whole), len(index.modes)
    # Where nothing tells a unit's size, a mode that has begun nowhere is on the scale of those that have.
    so_far = (index.cell_units.sum(counted) / np.maximum(index.cell_units.sum(counted > 0), 1))[unit]
    is_unsized = (units.features[unit, NOTHING] > 0) & (pools.sum(counted[order]) == 0)[pool] & ~provisional[order]
    votes = np.where(is_unsized & ~(baseline > 0), np.maximum(votes, so_far), votes)

    wider = np.where(usual > 0, 1, constants.mode_unmeasured**2)
    variance = units.variance[unit] + constants.mode_cell**2 * wider[pool]
    features = np.column_stack([units.features.take(unit, axis=0), np.eye(modes)[index.cell_mode[order]]])
    own = np.column_stack([units.own[race], np.full((len(race), modes), constants.mode_cell**2)])
    shared = np.append(units.shared, np.full(modes, constants.mode_mix**2 * wider.min()))
    return Sizes(
        votes, variance, units.is_guess[unit], pools, features, own, shared, units.independence[race], of_modes=True
    )


def fit_turnout(sizes: Sizes, evidence: CountEvidence, constants: Constants) -> VotesLeft:
    """Weighs each count against its advance figure, fits turnout to the counts so weighed, and weighs them again."""
    pools, pool = sizes.pools, sizes.pools.of_row
    due, own = np.log(sizes.votes) - evidence.log_counted, sizes.variance + 0.5 / sizes.votes
    before = sizes.own + sizes.shared
    right = _weighed(sizes, evidence, Growth(due, _by_features(sizes, before) + own), 0 * before, before).right

    value, bias, precision = _observations(evidence, right, own)
    noise = np.where(precision > 1e-2, 1 / precision, np.inf)
    alone = regress(pools, bias, sizes.features, (value - due)[:, None], Variances(noise, own, sizes.own))
    fit = _Pooled.of(alone, sizes)
    telling = sizes.variance * alone.precision * alone.unexplained
    surprise = np.minimum(fit.residual**2 * alone.precision / alone.unexplained, _FREAK)
    scale = likeliest_scale(pools.sum(telling * surprise), pools.sum(telling), constants.race_weight)[pool]

    # What the others predict of a count: its value less its leave-one-out residual, e / (1 - leverage).
    unexplained = np.maximum(1 - alone.precision * fit.leverage, 1e-9)
    biased = np.einsum("cb,cb->c", bias, fit.coefficients[:, :BIASES].take(pool, axis=0))
    variance = own + sizes.variance * (scale - 1) + fit.leverage / unexplained
    size = Growth(value - fit.residual / unexplained - biased, variance)
    estimate = _weighed(sizes, evidence, size, fit.coefficients, fit.variances)
    if len(pools) == len(pool) or sizes.of_modes:
        return estimate
    level = np.einsum("cf,cf->c", sizes.features, fit.by_others[:, BIASES:].take(pool, axis=0))
    by_night = Growth(due + level, _by_features(sizes, sizes.own + fit.by_others_variances))
    return _with_open_pools(sizes, evidence, estimate, by_night, constants)


def _by_features(sizes: Sizes, variances: Floats) -> Floats:
    """The variance of each count's log size, given those of its pool's coefficients."""
    return np.asarray(np.einsum("cf,cf->c", sizes.features**2, variances[:, BIASES:].take(sizes.pools.of_row, axis=0)))


def _weighed(sizes: Sizes, evidence: CountEvidence, size: Growth, coefficients: Floats, variances: Floats) -> VotesLeft:
    """Takes each pool's biases off its expected votes and its precincts."""
    pool, guessed, scale = sizes.pools.of_row, evidence.guessed, evidence.scale
    bias, doubt = (each.T[:BIASES].take(pool, axis=1) for each in (coefficients, variances))
    feed = Growth(evidence.expected.mean - guessed * bias[0], evidence.expected.variance + guessed**2 * doubt[0])
    progress = Growth(evidence.if_right.mean - scale * bias[1], evidence.if_right.variance + scale**2 * doubt[1])
    # A guessed size is no evidence against signs that are likely to be right, unless its pool is there to bear it out.
    is_moot = sizes.is_guess & (evidence.counted > 0) & (evidence.log_odds > 0)
    is_moot &= (scale == 0) | (sizes.pools.lengths == 1)[pool]
    return weigh(evidence, Growth(size.mean, np.where(is_moot, UNKNOWN, size.variance)).joined(feed), progress)


def _observations(evidence: CountEvidence, right: Floats, own: Floats) -> tuple[Floats, Floats, Floats]:
    """Each count's signs and expected vote as one observation: its value, how biases enter it, and its precision."""
    by_progress = right / (evidence.if_right.variance + own * (1 - right) + 1e-5)
    if_open = (1 - right) * (evidence.counted > 0) / (evidence.if_open.variance + own)
    by_feed = 1 / evidence.expected.variance
    precision = by_progress + if_open + by_feed
    value = by_progress * evidence.if_right.mean + if_open * evidence.if_open.mean + by_feed * evidence.expected.mean
    bias = np.array([by_feed * evidence.guessed, (by_progress + if_open) * evidence.scale])
    return value / precision, (bias / precision).T, precision


class _Pooled(NamedTuple):
    """The regression once the pools have taught each other.

    A pool's coefficients are b + F s, where b is its own fit, s the night's part, and F its covariance over its prior.
    """

    coefficients: Floats  # (pools, coefficients)
    variances: Floats
    by_others: Floats  # (pools, coefficients): s as the other pools alone tell it, in pools of several counts
    by_others_variances: Floats
    residual: Floats  # (counts,)
    leverage: Floats

    @classmethod
    def of(cls, fit: Regression, sizes: Sizes) -> Self:
        coefficients, follows = fit.coefficients[:, :, 0], fit.covariance / sizes.own[:, None, :]
        weighted = sizes.independence[:, None] / sizes.own
        precisions = weighted[:, :, None] * (np.eye(len(sizes.shared)) - follows)
        precision = precisions.sum(axis=0) + np.diag(1 / np.maximum(sizes.shared, 1e-14))
        covariance, pulls = np.linalg.inv(precision), weighted * coefficients
        shared, several = covariance @ pulls.sum(axis=0), sizes.pools.lengths > 1
        without = np.linalg.inv(precision - precisions[several])
        by_others, by_others_variances = np.zeros((2, *pulls.shape))
        by_others[several] = np.einsum("rfg,rg->rf", without, pulls.sum(axis=0) - pulls[several])
        by_others_variances[several] = np.einsum("rff->rf", without)
        exposure = sizes.pools.times(fit.net_features, follows)
        return cls(
            coefficients + follows @ shared,
            np.einsum("rff->rf", fit.covariance) + np.einsum("rfg,rfg->rf", follows @ covariance, follows),
            by_others,
            by_others_variances,
            fit.residual[:, 0] - exposure @ shared,
            fit.leverage + np.einsum("cf,cf->c", exposure @ covariance, exposure),
        )


def _with_open_pools(
    sizes: Sizes, evidence: CountEvidence, estimate: VotesLeft, by_night: Growth, constants: Constants
) -> VotesLeft:
    """Allows for pools whose counts all end far short of the night's: a low turnout, or else mail still to come."""
    pools, pool, counted = sizes.pools, sizes.pools.of_row, evidence.counted * evidence.unfinished
    final = (counted + estimate.remaining) * (counted > 0)
    is_expected = evidence.expected.variance < UNKNOWN
    due = counted * np.exp(np.where(is_expected, evidence.expected.mean, by_night.mean))
    shortfall = np.log((pools.sum(due) + 1) / (pools.sum(final) + 1)).clip(min=0)

    # Bayes' rule between two shortfalls, of which an open pool's is the wider.
    usual, more = (
        pools.sum(each.variance * due) / (pools.sum(due) + 1) + 1e-9 for each in (by_night, evidence.if_open)
    )
    log_ratio = log_likelihood(shortfall, usual + more) - log_likelihood(shortfall, usual)
    chance = (expit(log_ratio - np.log(constants.race_odds)) * (pools.lengths > 1))[pool]
    missing = final * np.expm1(np.minimum(shortfall, _FARTHEST * np.sqrt(more)))[pool]
    # An open pool may also outgrow its sizes, which may be from a lower turnout than tonight's.
    beyond = final**2 * np.minimum(evidence.if_open.variance, by_night.variance) * ~is_expected
    # As a median would, the estimate takes in the missing votes only once they are likelier than not.
    taken = np.maximum(2 * chance - 1, 0) * missing
    variance = estimate.variance + chance * ((missing - taken) ** 2 + beyond) + (1 - chance) * taken**2
    return VotesLeft(
        estimate.remaining + taken, variance, estimate.right, estimate.overdue + taken, chance * missing**2
    )
