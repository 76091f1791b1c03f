"""Each race's prior: past results, moved by the night's swing, joined with its polls. See docs/reference/polls.md."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.election.election import Election
from forecaster.election.poll import Poll
from forecaster.election.prior import Prior
from forecaster.election.race import Ballot
from forecaster.model.prior.belief import Belief
from forecaster.model.prior.constants import CONSTANTS, PriorConstants
from forecaster.model.prior.evidence import Evidence
from forecaster.model.prior.field import SMALLEST_SHARE, TINY, Field
from forecaster.model.prior.past import past_shares, past_variance
from forecaster.model.prior.poll_bias import read_polls
from forecaster.model.prior.poll_pool import Pool, pool
from forecaster.model.prior.swing import learn_swing
from forecaster.model.prior.typed import impose_typed


class Estimate(NamedTuple):
    belief: Belief
    past: Belief  # the same without each race's own polls
    sources: list[tuple[str, ...]]


def race_priors(
    election: Election, ballots: Mapping[str, Ballot], polls: Mapping[str, Sequence[Poll]], discount: float = 1.0
) -> dict[str, Prior]:
    """A prior for every ballot.

    `polls` are already matched to the ballots. A poll's age is measured from its race's `polls_close`, or else from
    the night's newest poll. `discount` scales how fast old polls fade; at 0 they do not.
    """
    if not ballots:
        return {}
    evidence = Evidence.of(election, ballots, polls)
    belief, _, sources = estimate(evidence, CONSTANTS, discount)
    return dict(zip(ballots, belief.priors(evidence.field, sources), strict=True))


def estimate(evidence: Evidence, constants: PriorConstants, discount: float = 1.0) -> Estimate:
    field, axis, record, table = evidence.field, evidence.axis, evidence.record, evidence.table
    polls = pool(field, axis, table, read_polls(field, axis, table, constants, discount), constants, discount)
    share, orphaned = past_shares(field, axis, record, constants)
    # Results lie further than polls toward each place's habit.
    habit = field.total(share * axis.side) * evidence.kin.comparable
    polls = replace(polls, share=axis.moved(field, polls.share, constants.homecoming * habit))
    swing = learn_swing(field, axis, evidence.kin, share, polls, constants)
    share = axis.moved(field, share, swing.shift)
    variance = past_variance(field, record, share, orphaned, swing.departure, constants)
    swings = axis.contested & np.isnan(record.history_variance)
    past = Belief(share, variance, axis.side * (swing.shared * swings)[field.race], np.zeros(len(share)))
    typed = impose_typed(evidence.election, field, past)
    polled = field.total(polls.polled) > 0
    sources = list(map(_sources, polled.tolist(), typed, record.source, swing.learnt.tolist()))
    return Estimate(_joined(evidence, past, polls, constants), past, sources)


def _sources(polled: bool, typed: bool, record: str, borrowed: bool) -> tuple[str, ...]:
    past = ("typed",) if typed else (record, "other races") if borrowed else (record,) if record else ()
    return ("polls", *past) if polled else past


def _joined(evidence: Evidence, past: Belief, polls: Pool, constants: PriorConstants) -> Belief:
    """The normal update of the log shares. Polls fix only ratios among those they list, so their level is free."""
    field, swings = evidence.field, past.swing != 0
    repeated = swings & polls.polled & evidence.kin.comparable[field.race]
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
    """Those whom the polls leave out must fit within what the polls leave over, and Other takes part of any excess."""
    unlisted = (field.spread_total(polls.polled) > 0) & ~polls.polled
    left_over = polls.left_over[field.race]
    excess = constants.unlisted_part * (left_over - constants.usual_undecided)
    outside = unlisted * np.where(field.other, np.maximum(share, excess), share)
    room = (constants.unlisted_part * left_over).clip(min=constants.other_share / 2)
    outside *= np.minimum(1, room / (field.spread_total(outside) + TINY))
    return outside + field.normalised(share * ~unlisted) * (1 - field.spread_total(outside))
