"""What the ballot and past results say of each share, before any poll."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forecaster.bayes.normal import Normal
from forecaster.bayes.regression import FEWEST_POINTS, next_in_series, predict
from forecaster.election.arrays import Bools, Floats
from forecaster.election.election import Election, PastShare
from forecaster.election.lines import is_candidate
from forecaster.election.race import Ballot, Race
from forecaster.matching.names import match_parties
from forecaster.model.prior.constants import PriorConstants
from forecaster.model.prior.field import SMALLEST_SHARE, Axis, Field

_UNOPPOSED = 0.97  # a share above this says who stood, not how the place votes


@dataclass(frozen=True, slots=True, eq=False)
class Record:
    """Past results, matched to tonight's candidates."""

    share: Floats  # (slots,), NaN for a candidate with no past
    history_variance: Floats  # (races,), in lead², where the shares come from a regression; else NaN
    history_freedom: Floats  # (races,): that regression's degrees of freedom
    source: list[str]  # (races,): baseline, history or nothing


def read_record(election: Election, field: Field) -> Record:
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
    return Record(share, variance, freedom, source)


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
    values, places = list(shares.values()), match_parties(ballot, list(shares))
    if all(place is None or not is_candidate(name) for (name, _), place in zip(ballot, places, strict=True)):
        return []
    return [np.nan if place is None else values[place] for place in places]


def past_shares(field: Field, axis: Axis, record: Record, constants: PriorConstants) -> tuple[Floats, Floats]:
    """Each slot's expected share, and the part of its race's past vote that has lost its party."""
    known, named = ~np.isnan(record.share), ~field.other
    kept = np.nan_to_num(record.share)
    orphaned = (1 - field.spread_total(kept)).clip(min=0)
    newcomer = named & ~known
    claim = field.normalised(np.where(newcomer, constants.newcomer_pull, 1.0) * named)
    inherited = kept + orphaned * claim + newcomer * constants.minor_share
    # Having had no votes because it did not stand is no sign that a main party, or the only rival, will get none.
    challenger = newcomer & ((axis.side != 0) | (field.spread_total(known & named) == 1))
    inherited = np.maximum(inherited, constants.challenger_share * field.normalised(challenger))
    # A history of one party says how much the rest take, not that their votes are adrift.
    regressed = ~np.isnan(record.history_variance)[field.race]
    rest = regressed & (field.spread_total(newcomer) > 0)
    inherited = np.where(rest, kept + orphaned * field.normalised(newcomer), inherited)
    share = np.where(field.spread_total(known) > 0, inherited, _ballot_shares(field, axis, constants))
    # Other is drawn toward its usual size: a past protest vote seldom returns.
    other = np.sqrt(constants.other_share * np.where(known, kept, constants.other_share))
    other = np.where(field.pool, constants.pool_share, other)
    share = field.normalised(share * named) * (1 - field.spread_total(other * field.other)) + other * field.other
    return field.normalised(share.clip(min=SMALLEST_SHARE)), orphaned * ~rest


def _ballot_shares(field: Field, axis: Axis, constants: PriorConstants) -> Floats:
    lone_rivals = constants.lone_rival_share * field.normalised(axis.minor)
    minor = np.where(axis.contested[field.race], constants.minor_share, lone_rivals) * axis.minor
    major = field.normalised(~axis.minor & ~field.other) * (1 - field.spread_total(minor)).clip(min=0.5)
    return np.asarray(minor + major)


def past_variance(
    field: Field, record: Record, share: Floats, orphaned: Floats, departure: Floats, constants: PriorConstants
) -> Floats:
    """The variance of each log share. `departure` (races,) is how far results stray from baselines, in lead²."""
    regressed = ~np.isnan(record.history_variance)
    by_history = record.history_variance + constants.history_error**2 / record.history_freedom
    own = np.where(regressed, by_history, departure)[field.race]
    newcomer: Bools = np.isnan(record.share) & ~field.other
    implied = regressed[field.race] & (field.spread_total(newcomer) == 1)
    unknown = constants.unknown_error**2
    named = np.where(newcomer & ~implied, unknown, (own + (constants.transfer_error * orphaned) ** 2).clip(max=unknown))
    return np.where(field.other, constants.other_error**2, named) / share
