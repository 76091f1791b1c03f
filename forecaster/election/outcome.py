"""A race's outcome: from final votes and its rule to who is elected, who goes on, or whether a measure passes.

Forecasts apply these to draws from the posterior, and reviews and finished counts to the votes themselves. Arrays have
a row a candidate and a column a draw. Votes and shares serve alike.
"""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from forecaster.election.arrays import Bools, Floats
from forecaster.election.race import Race, Round, Rule, Stake, can_win, is_candidate

LESS_THAN_A_VOTE = 1e-10  # of all the votes
_MOST_IN_ROUNDS = 1.05  # times the counted votes: rounds that hold more are of a later count


class Fate(StrEnum):
    """What can be said of a candidate. The values are stored with alerts."""

    FIRST = ""  # finishes first, which is all that some rules ask
    ELECTED = "elected"
    ADVANCES = "advances"
    PASSES = "passes"  # said of a measure's Yes, and the next of its No
    FAILS = "fails"
    RUNOFF = "runoff"  # said of nobody
    CLEARS = "clears"  # the threshold
    MISSES = "misses"


class Claim(NamedTuple):
    fate: Fate
    candidate: str = ""


class Places(NamedTuple):
    """What each candidate takes, from 0 to 1. Those who are tied share what they are tied for."""

    elected: Floats  # for a measure, the answer that prevails
    advances: Floats


def bar_of(race: Race) -> float:
    """The part of all votes to be above, or NaN where the race has no threshold."""
    bar = race.share_to_clear
    return np.nan if bar is None else bar / 100 + (LESS_THAN_A_VOTE if race.must_exceed else -LESS_THAN_A_VOTE)


def clears(race: Race, votes: Floats, names: Sequence[str] = ()) -> Bools:
    """Who is over the threshold. A measure needs its rows' `names`, as only its Yes and No count towards it."""
    valid = votes[[name in race.answers for name in names]] if race.answers else votes
    return np.asarray(votes > bar_of(race) * valid.sum(axis=0))


def first_few(votes: Floats, contends: Bools, places: int) -> Floats:
    """Each candidate's part of one of the first so many places."""
    if contends.sum() <= places:
        return np.ones(votes.shape) * contends[:, None]
    last, first_out = either_side(votes[contends], places)
    taken = (votes >= last) & contends[:, None]
    if (last > first_out).all():
        return np.asarray(taken, float)
    level = taken & (votes == last)
    return np.asarray(taken + level * ((places - taken.sum(axis=0)) / level.sum(axis=0)))


def either_side(votes: Floats, places: int) -> tuple[Floats, Floats]:
    """The votes of the last who is in and the first who is out. Sorting rows whole beats sorting each short column."""
    best: list[Floats] = []
    for row in votes:
        for at, held in enumerate(best):
            best[at], row = np.maximum(held, row), np.minimum(held, row)
        best = [*best, row][: places + 1]
    return best[places - 1], best[places]


def places_of(race: Race, names: Sequence[str], votes: Floats) -> Places:
    """Applies the rule. Nobody is elected where later choices must decide, nor among lists, which are apportioned."""
    contends, nobody = np.array([can_win(name) for name in names]), np.zeros(votes.shape)
    match race.stake:
        case Stake.MEASURE:
            yes, no = (np.array([name == answer for name in names])[:, None] for answer in race.answers)
            passes = (clears(race, votes, names) & yes).any(axis=0)
            return Places(np.where(passes, yes, no) + nobody, nobody)
        case Stake.MAJORITY:
            outright = first_few(votes, contends, 1) * clears(race, votes)
            return Places(outright, first_few(votes, contends, 2) * ~outright.any(axis=0))
        case Stake.RANKED if contends.sum() <= race.seats or len(names) == 2:  # nothing can transfer
            return Places(first_few(votes, contends, race.seats), nobody)
        case Stake.RANKED:
            return Places((clears(race, votes) & contends[:, None]) + nobody, nobody)
        case Stake.LISTS:
            return Places(nobody, nobody)
    taken = first_few(votes, contends, 1 if race.slice_of else race.places)
    if race.rule is Rule.TOP_TWO and not race.slice_of:
        return Places(nobody, taken)
    return Places(taken if race.share_to_clear is None or race.slice_of else taken * clears(race, votes), nobody)


class LastRound(NamedTuple):
    """How published rounds of a ranked-choice count end."""

    leaders: tuple[str, ...]  # the winner, or all who are tied
    margin: int  # the fewest further votes that could change the winner
    missing: int  # counted first choices that the rounds lack


def last_round(race: Race, votes: Mapping[str, float]) -> LastRound | None:
    """None unless the rounds of a race for one seat are of this count, and go on to a majority or to the last two."""
    if race.stake is not Stake.RANKED or race.seats > 1 or not race.rounds:
        return None
    final = dict(race.rounds[-1])
    first, *others = sorted(final, key=lambda name: -final[name])
    lead = final[first] - sum(final[name] for name in others)
    opening = dict(race.rounds[0])
    is_later = sum(opening.values()) > _MOST_IN_ROUNDS * sum(votes.values())
    if (lead <= 0 and len(others) > 1) or is_later or first not in votes:
        return None
    margin = min([lead, *(_escape(*pair, first, others[:1]) for pair in pairwise(race.rounds))])
    missing = sum(max(count - opening.get(name, 0), 0) for name, count in votes.items() if is_candidate(name))
    # Rounds may name those whom the count lumps together, or the other way about.
    lumped = sum(count for name, count in votes.items() if not is_candidate(name))
    missing += max(
        lumped - sum(count for name, count in opening.items() if name not in votes or not is_candidate(name)), 0
    )
    return LastRound(tuple(name for name in final if final[name] == final[first]), max(margin, 0), round(missing))


def _escape(before: Round, after: Round, winner: str, runner_up: Sequence[str]) -> int:
    """By how many votes a round would have had to differ to drop one of the last two, or undo a majority."""
    votes, left = dict(before), dict(after)
    dropped = max((count for name, count in before if name not in left), default=0)
    majority = 2 * votes.get(winner, 0) - sum(votes.values())
    return max(majority, min(votes.get(name, 0) for name in (winner, *runner_up)) - dropped)


class Outcome(NamedTuple):
    """What one count decides, by name, with the most votes first."""

    first: tuple[str, ...]  # several, in a tie
    elected: tuple[str, ...]
    advances: tuple[str, ...]
    tied: tuple[str, ...]  # for the last place that counts
    clears: tuple[str, ...]
    is_runoff: bool
    is_open: bool  # later choices decide it, or some of its seats

    def is_like(self, other: "Outcome") -> bool:
        """Whether both say the same of everyone, in whatever order."""
        return all(set(ours) == set(theirs) for ours, theirs in zip(self[:5], other[:5], strict=True))

    def bears_out(self, claim: Claim) -> bool | None:
        """Whether a claim is right; None where this count cannot tell. Nobody has won what they are only tied for."""
        name = claim.candidate
        match claim.fate:
            case Fate.FIRST:
                return self.first == (name,)
            case Fate.ADVANCES:
                return name in self.advances
            case Fate.RUNOFF:
                return self.is_runoff or self.is_open
            case Fate.CLEARS | Fate.MISSES:
                return (name in self.clears) == (claim.fate is Fate.CLEARS)
        return name in self.elected or (None if self.is_open else False)


def outcome_of(race: Race, votes: Mapping[str, float]) -> Outcome:
    """The outcome of one count. Published rounds settle it unless they lack enough of its votes to matter."""
    names = sorted(votes, key=lambda name: -votes[name])
    column, contends = np.array([[votes[name]] for name in names], float), np.array([can_win(name) for name in names])
    elected, advances = (part[:, 0] for part in places_of(race, names, column))
    is_ranked = race.stake is Stake.RANKED
    if not elected.any() and (last := last_round(race, votes)) and last.missing < max(last.margin, 1):
        elected = np.isin(names, last.leaders) / len(last.leaders)

    def named(mask: Bools) -> tuple[str, ...]:
        return tuple(compress(names, mask))

    return Outcome(
        named(first_few(column, contends, 1)[:, 0] > 0),
        named(elected == 1),
        named(advances == 1),
        named((elected + advances) % 1 > 0),
        named(clears(race, column, names)[:, 0] & contends),
        bool(race.stake is Stake.MAJORITY and advances.any()),
        bool(is_ranked and elected.sum() < min(race.seats, contends.sum()) - 0.5),
    )
