"""How polls of a whole chamber move each of its seats: by each party's ratio to its national share last time."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from forecaster.election.arrays import Bools, Floats
from forecaster.election.election import Election
from forecaster.election.polls import Prior
from forecaster.election.race import Ballot, is_candidate
from forecaster.matching.names import fold, match_parties, party_key
from forecaster.model.prior.constants import PriorConstants
from forecaster.model.prior.field import Field

_MOST = 0.9  # of a chamber's races, whose baselines then stand for the nation's


class NationalPoll(NamedTuple):
    swings: Mapping[str, float]  # by party: the logarithm of its polled share over its earlier one
    shares: Mapping[str, float]  # by party, as polled
    error: float  # in lead


def national_poll(election: Election, chamber: str, ballot: Ballot, average: Prior) -> NationalPoll | None:
    """Sets the polls' average against the last election. None unless two polled parties have a past."""
    past = _national_shares(election, chamber)
    parties, polled, earlier = list(past), {}, {}
    lines = tuple(line._replace(party=line.party or line.name) for line in ballot)
    for line, share, at in zip(lines, average.mean.tolist(), match_parties(lines, parties), strict=True):
        if at is not None and is_candidate(line.name):
            polled[parties[at]], earlier[parties[at]] = share, past[parties[at]]
    if len(polled) < 2:
        return None
    scale = sum(earlier.values()) / sum(polled.values())
    first, second = np.argsort(-average.mean)[:2]
    contrast = np.eye(len(ballot))[first] - np.eye(len(ballot))[second]
    error = np.hypot(np.sqrt(contrast @ average.covariance @ contrast), contrast @ average.swing)
    return NationalPoll(
        {party: np.log(scale * polled[party] / earlier[party]) for party in polled}, polled, float(error)
    )


def _national_shares(election: Election, chamber: str) -> dict[str, float]:
    """From the chamber's own baseline, or else its races', which speak for the nation only if all seats are up."""
    own = [baseline for race, baseline in election.baselines.items() if fold(race) == fold(chamber)]
    members = [race for race in election.races.values() if race.chamber == chamber]
    if not own and not any(election.holdovers.get(chamber, {}).values()):
        own = [election.baselines[race.id] for race in members if race.id in election.baselines]
        own = own if len(own) >= _MOST * len(members) else []
    votes = Counter[str]()
    for baseline in own:
        votes.update({party_key(party): count for party, count in baseline.party_votes.items() if party_key(party)})
    return {party: count / votes.total() for party, count in votes.items() if count > 0}


class NationalShares(NamedTuple):
    share: Floats  # (slots,)
    shared: Floats  # (races,): the sd of the error that races share
    informed: Bools  # (races,)


def with_national_polls(
    election: Election,
    field: Field,
    polls: Mapping[str, NationalPoll],
    past: Floats,
    has_past: Bools,
    seats: NationalShares,
    constants: PriorConstants,
) -> NationalShares:
    """Weighs the national swing against that of the polled seats, which moved `past` shares to those of `seats`.

    A seat with no past is taken to be like the nation.
    """
    share, shared, informed = seats.share.copy(), seats.shared.copy(), seats.informed.copy()
    for at, race in enumerate(field.ballots):
        if not (poll := polls.get(election.race(race).chamber)):
            continue
        slots, error = field.slots(at), max(poll.error, constants.shared_error)
        lines = zip(field.parties[slots], field.ballots[race], strict=True)
        parties = [party or party_key(line.name) for party, line in lines]
        is_polled = np.array([party in poll.swings and parties.count(party) == 1 for party in parties])
        if is_polled.sum() < 2:
            continue
        swung = past[slots] * np.exp([poll.swings.get(party, 0) for party in parties])
        like_nation = np.array([poll.shares.get(party, 0) for party in parties]) * is_polled
        like_nation = np.where(is_polled, like_nation * past[slots][is_polled].sum() / like_nation.sum(), past[slots])
        weight = shared[at] ** 2 / (shared[at] ** 2 + error**2)
        share[slots] = share[slots] ** (1 - weight) * swung**weight if has_past[at] else like_nation
        shared[at], informed[at] = max(np.sqrt(weight) * error, constants.shared_error), has_past[at]
    return NationalShares(field.normalised(share), shared, informed)
