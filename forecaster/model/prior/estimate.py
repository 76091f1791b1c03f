"""Each race's prior: past results, moved by the night's swing, joined with its polls. See docs/model.md."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.election.election import Election
from forecaster.election.polls import Poll, Prior
from forecaster.election.race import Ballot
from forecaster.model.prior.constants import CONSTANTS, PriorConstants
from forecaster.model.prior.field import SMALLEST_SHARE, TINY, Belief, Field, PartyAxis, find_axis, impose_typed, sums
from forecaster.model.prior.national import NationalPoll, NationalShares, with_national_polls
from forecaster.model.prior.past import (
    PastResults,
    Slates,
    find_slates,
    learn_swing,
    past_results,
    past_shares,
    past_variance,
)
from forecaster.model.prior.poll_pool import Pool, correct_polls, pool
from forecaster.model.prior.poll_table import PollTable, tabulate


@dataclass(frozen=True, slots=True, eq=False)
class PriorEvidence:
    """The night's ballots, past results and polls, as arrays. Nothing here depends on a constant."""

    election: Election
    field: Field
    results: PastResults
    table: PollTable
    axis: PartyAxis
    slates: Slates
    national: Mapping[str, NationalPoll]  # by chamber

    @classmethod
    def of(
        cls,
        election: Election,
        ballots: Mapping[str, Ballot],
        polls: Mapping[str, Sequence[Poll]],
        national: Mapping[str, NationalPoll] | None = None,
    ) -> Self:
        field = Field.of(ballots)
        results, table = past_results(election, field), tabulate(election, field, polls)
        polled = field.normalised(sums(table.slot, table.share, len(field.race)))
        axis = find_axis(field, np.nan_to_num(results.share) + polled)
        return cls(election, field, results, table, axis, find_slates(field, axis, results), national or {})


class Estimate(NamedTuple):
    belief: Belief
    past: Belief  # the same without each race's own polls
    sources: list[tuple[str, ...]]


def race_priors(
    election: Election,
    ballots: Mapping[str, Ballot],
    polls: Mapping[str, Sequence[Poll]],
    discount: float = 1.0,
    national: Mapping[str, NationalPoll] | None = None,
) -> dict[str, Prior]:
    """A prior for every ballot.

    `polls` are already matched to the ballots. A poll's age is measured from its race's `polls_close`, or else from
    the night's newest poll. `discount` scales how fast old polls fade; at 0 they do not.
    """
    if not ballots:
        return {}
    evidence = PriorEvidence.of(election, ballots, polls, national)
    belief, _, sources = estimate(evidence, CONSTANTS, discount)
    return dict(zip(ballots, belief.priors(evidence.field, sources), strict=True))


def estimate(evidence: PriorEvidence, constants: PriorConstants, discount: float = 1.0) -> Estimate:
    """Pools the polls, moves past results by the swing that they show, and joins the two."""
    field, axis, results, table = evidence.field, evidence.axis, evidence.results, evidence.table
    polls = pool(field, axis, table, correct_polls(field, axis, table, constants, discount), constants, discount)
    share, orphaned = past_shares(field, axis, results, constants)
    # Results lie further than polls toward each place's habit.
    habit = field.total(share * axis.side) * evidence.slates.comparable
    polls = replace(polls, share=axis.moved(field, polls.share, constants.homecoming * habit))
    swing = learn_swing(field, axis, evidence.slates, share, polls, constants)
    seats = NationalShares(axis.moved(field, share, swing.shift), swing.shared, np.zeros_like(swing.learnt))
    if evidence.national:
        has_past = np.array(results.source) != ""
        seats = with_national_polls(evidence.election, field, evidence.national, share, has_past, seats, constants)
    share, shared, is_national = seats
    variance = past_variance(field, results, share, orphaned, swing.departure, constants)
    swings = axis.contested & np.isnan(results.history_variance)
    past = Belief(share, variance, axis.side * (shared * swings)[field.race], np.zeros(len(share)))
    typed = impose_typed(evidence.election, field, past)
    polled = field.total(polls.polled) > 0
    sources = list(map(_sources, polled.tolist(), typed, results.source, swing.learnt.tolist()))
    for at in np.flatnonzero(is_national & ~np.array(typed)):
        sources[at] += ("national polls",)
    return Estimate(_joined(evidence, past, polls, constants), past, sources)


def _sources(polled: bool, typed: bool, results: str, borrowed: bool) -> tuple[str, ...]:
    past = ("typed",) if typed else (results, "other races") if borrowed else (results,) if results else ()
    return ("polls", *past) if polled else past


def _joined(evidence: PriorEvidence, past: Belief, polls: Pool, constants: PriorConstants) -> Belief:
    """The normal update of the log shares. Polls fix only ratios among those they list, so their level is free."""
    field, swings = evidence.field, past.swing != 0
    repeated = swings & polls.polled & evidence.slates.comparable[field.race]
    polled_share = polls.share.clip(min=SMALLEST_SHARE)
    # A vague share is vaguer still in logarithms where it turns out small, or it would inflate minor candidates.
    smaller = np.where(polls.polled, past.share / polled_share, 1).clip(min=1)
    variance = past.variance * smaller * np.where(repeated, constants.overlap, 1)
    # Where the night's shared miss is not carried as a swing, it is part of the race's own error.
    noise = (polls.variance + ~swings * constants.shared_error**2) / polled_share
    precision = polls.polled / (variance + noise)
    gain, surprise = variance * precision, np.log(polled_share / past.share)
    surprise -= field.spread_total(field.normalised(precision) * surprise)
    return Belief(
        share=_fitting_left_over(field, field.normalised(past.share * np.exp(gain * surprise)), polls, constants),
        variance=variance * (1 - gain),
        swing=past.swing + gain * (np.sign(past.swing) * constants.shared_error - past.swing),
        level=gain / np.sqrt(field.spread_total(precision) + TINY**2),
    )


def _fitting_left_over(field: Field, share: Floats, polls: Pool, constants: PriorConstants) -> Floats:
    """Fits those whom the polls leave out within what the polls leave over. Other takes part of any excess."""
    unlisted = (field.spread_total(polls.polled) > 0) & ~polls.polled
    left_over = polls.left_over[field.race]
    excess = constants.unlisted_part * (left_over - constants.usual_undecided)
    outside = unlisted * np.where(field.other, np.maximum(share, excess), share)
    room = (constants.unlisted_part * left_over).clip(min=constants.other_share / 2)
    outside *= np.minimum(1, room / (field.spread_total(outside) + TINY))
    return outside + field.normalised(share * ~unlisted) * (1 - field.spread_total(outside))
