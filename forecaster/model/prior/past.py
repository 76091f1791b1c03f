"""What past results say of each share, and the swing from them that the night's polled races show.

polled lead - baseline lead = the night's swing + its slate's swing + a slope × baseline lead + the race's departure

A slate is the races that have the same two main candidates, as a president has in every state. Those hold to
their baselines far more tightly than races with candidates of their own, which together make slate 0.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forecaster.bayes.normal import FEWEST_POINTS, Normal, next_in_series, predict
from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.election import Election, PastShare
from forecaster.election.race import Ballot, Race, is_candidate
from forecaster.matching.names import match_parties
from forecaster.model.prior.constants import PriorConstants
from forecaster.model.prior.field import SMALLEST_SHARE, Field, PartyAxis, numbered, sums
from forecaster.model.prior.poll_pool import Pool

_UNOPPOSED = 0.97  # a share above this says who stood, not how the place votes
FEWEST_IN_SLATE = 3
SWEEPS = 3


@dataclass(frozen=True, slots=True, eq=False)
class PastResults:
    """Past results, matched to tonight's candidates."""

    share: Floats  # (slots,), NaN for a candidate with no past
    history_variance: Floats  # (races,), in lead², where the shares come from a regression; else NaN
    history_freedom: Floats  # (races,): that regression's degrees of freedom
    source: list[str]  # (races,): baseline, history or nothing


def past_results(election: Election, field: Field) -> PastResults:
    share, variance = np.full(len(field.race), np.nan), np.full(len(field.ballots), np.nan)
    freedom, source = np.ones(len(field.ballots)), [""] * len(field.ballots)
    for index, (race_id, ballot) in enumerate(field.ballots.items()):
        slots = field.slots(index)
        if history := election.history.get(race_id):
            contested = _contested(history)
            lines = _history_lines(contested, _year_of(election.race(race_id), history))
            if matched := _matched(ballot, {party: line.mean for party, line in lines.items()}):
                share[slots], source[index] = matched, "history"
                variance[index] = sum(line.sd**2 for line in lines.values()) / sum(
                    line.mean * (1 - line.mean) for line in lines.values()
                )
                freedom[index] = len({past.year for past in contested}) - 2
                continue
        if (baseline := election.baselines.get(race_id)) and (matched := _matched(ballot, baseline.party_shares)):
            share[slots], source[index] = matched, "baseline"
    return PastResults(share, variance, freedom, source)


def _contested(history: Sequence[PastShare]) -> list[PastShare]:
    unopposed = {past.year for past in history if past.share > _UNOPPOSED}
    return [past for past in history if past.year not in unopposed]


def _year_of(race: Race, history: Sequence[PastShare]) -> float:
    years = np.unique([past.year for past in history])
    return race.polls_close.year if race.polls_close else next_in_series(years) if len(years) > 1 else np.nan


def _history_lines(history: Sequence[PastShare], year: float) -> dict[str, Normal]:
    """Each party's share by regression on the year. A party with too few results for a line is left out."""
    lines = {}
    for party in sorted({past.party for past in history}):
        years, shares = np.array([(past.year, past.share) for past in history if past.party == party]).T
        if len(set(years)) >= FEWEST_POINTS:
            line = predict(years, shares, year)
            lines[party] = Normal(min(max(line.mean, 0.01), 0.99), line.sd)
    return lines


def _matched(ballot: Ballot, shares: dict[str, float]) -> list[float]:
    """A share a candidate, or nothing at all if no named candidate has one, as in a primary."""
    values, positions = list(shares.values()), match_parties(ballot, list(shares))
    if all(position is None or not is_candidate(name) for (name, _), position in zip(ballot, positions, strict=True)):
        return []
    return [np.nan if position is None else values[position] for position in positions]


def past_shares(
    field: Field, axis: PartyAxis, results: PastResults, constants: PriorConstants
) -> tuple[Floats, Floats]:
    """Each slot's expected share, and the part of its race's past vote that has lost its party."""
    known, named = ~np.isnan(results.share), ~field.other
    kept = np.nan_to_num(results.share)
    orphaned = (1 - field.spread_total(kept)).clip(min=0)
    newcomer = named & ~known
    claim = field.normalised(np.where(newcomer, constants.newcomer_pull, 1.0) * named)
    inherited = kept + orphaned * claim + newcomer * constants.minor_share
    # Having had no votes because it did not stand is no sign that a main party, or the only rival, will get none.
    challenger = newcomer & ((axis.side != 0) | (field.spread_total(known & named) == 1))
    inherited = np.maximum(inherited, constants.challenger_share * field.normalised(challenger))
    # A history of one party says how much the rest take, not that their votes are adrift.
    regressed = ~np.isnan(results.history_variance)[field.race]
    rest = regressed & (field.spread_total(newcomer) > 0)
    inherited = np.where(rest, kept + orphaned * field.normalised(newcomer), inherited)
    share = np.where(field.spread_total(known) > 0, inherited, _ballot_shares(field, axis, constants))
    # Other is drawn toward its usual size: a past protest vote seldom returns.
    other = np.sqrt(constants.other_share * np.where(known, kept, constants.other_share))
    other = np.where(field.pool, constants.pool_share, other)
    share = field.normalised(share * named) * (1 - field.spread_total(other * field.other)) + other * field.other
    return field.normalised(share.clip(min=SMALLEST_SHARE)), orphaned * ~rest


def _ballot_shares(field: Field, axis: PartyAxis, constants: PriorConstants) -> Floats:
    lone_rivals = constants.lone_rival_share * field.normalised(axis.minor)
    minor = np.where(axis.contested[field.race], constants.minor_share, lone_rivals) * axis.minor
    major = field.normalised(~axis.minor & ~field.other) * (1 - field.spread_total(minor)).clip(min=0.5)
    return np.asarray(minor + major)


def past_variance(
    field: Field, results: PastResults, share: Floats, orphaned: Floats, departure: Floats, constants: PriorConstants
) -> Floats:
    """The variance of each log share. `departure` (races,) is how far results stray from baselines, in lead²."""
    regressed = ~np.isnan(results.history_variance)
    by_history = results.history_variance + constants.history_error**2 / results.history_freedom
    own = np.where(regressed, by_history, departure)[field.race]
    newcomer: Bools = np.isnan(results.share) & ~field.other
    implied = regressed[field.race] & (field.spread_total(newcomer) == 1)
    unknown = constants.unknown_error**2
    named = np.where(newcomer & ~implied, unknown, (own + (constants.transfer_error * orphaned) ** 2).clip(max=unknown))
    return np.where(field.other, constants.other_error**2, named) / share


@dataclass(frozen=True, slots=True, eq=False)
class Slates:
    """How races are related; each array is (races,)."""

    comparable: Bools  # both main parties stand, and both have a baseline
    slate: Ints


@dataclass(frozen=True, slots=True, eq=False)
class Swing:
    """Each race's likely move from its baseline, in lead, learnt without its own polls. Arrays are (races,)."""

    shift: Floats
    departure: Floats  # variance
    shared: Floats  # sd of the error that races share
    learnt: Bools


def find_slates(field: Field, axis: PartyAxis, results: PastResults) -> Slates:
    on_axis = axis.side != 0
    from_baseline = np.array([source == "baseline" for source in results.source], np.bool_)
    comparable = from_baseline & axis.partisan & (field.total(on_axis & np.isnan(results.share)) == 0)
    names: list[list[str]] = [[] for _ in field.ballots]
    everyone = (candidate for ballot in field.ballots.values() for candidate in ballot)
    for candidate, race, main in zip(everyone, field.race.tolist(), on_axis.tolist(), strict=True):
        if main:
            names[race].append(candidate.name)
    pairs = [frozenset(pair) if usable else None for pair, usable in zip(names, comparable, strict=True)]
    sizes = Counter(pairs)
    slate = numbered([None, *(pair if sizes[pair] >= FEWEST_IN_SLATE else None for pair in pairs)])[1:]
    return Slates(comparable, slate)


def learn_swing(
    field: Field, axis: PartyAxis, slates: Slates, past: Floats, pool: Pool, constants: PriorConstants
) -> Swing:
    """Regresses polled leads less baseline leads, by the equation at the top of this file."""
    on_axis = axis.side != 0
    seen = slates.comparable & (field.total(on_axis & pool.polled) == 2)
    baseline = axis.lead(field, past) * slates.comparable
    gap = (axis.lead(field, pool.share) - baseline) * seen
    noise = field.total(on_axis * pool.polled * pool.variance / pool.share.clip(min=0.01)) / 4
    member = np.eye(slates.slate.max() + 1)[slates.slate]
    # Scaled so that every coefficient is a standard normal beforehand.
    design = np.column_stack([
        np.full(len(gap), constants.swing_sd),
        member * constants.slate_swing_sd,
        member * baseline[:, None] * constants.slope_sd,
    ])  # fmt: skip
    usual = np.where(slates.slate > 0, constants.slate_error, constants.baseline_error) ** 2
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
        excess = sums(slates.slate, trust * (residual**2 - noise - doubt)).clip(min=0)[slates.slate]
        departure = (constants.error_races * usual + excess) / (
            constants.error_races + sums(slates.slate, trust)[slates.slate]
        )
    shift = np.where(seen, gap - residual, fitted)
    learnt = slates.comparable & (seen.sum() > seen)
    unlearnt = np.hypot(constants.swing_sd, constants.slate_swing_sd)
    shared = np.where(learnt, np.sqrt(doubt + constants.shared_error**2).clip(max=unlearnt), unlearnt)
    return Swing(shift * slates.comparable, departure, shared, learnt)
