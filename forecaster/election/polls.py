"""Opinion polls, and what is believed about a race before its count."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

from forecaster.election.arrays import Floats
from forecaster.election.race import Candidate


@dataclass(frozen=True, slots=True)
class Poll:
    """One question of one poll. Questions of the same poll in the same race share an `id`."""

    id: str
    race: str
    end_date: date
    answers: tuple[tuple[Candidate, float], ...]  # per cent of respondents; the undecided are left out
    pollster: str = ""
    sample_size: float | None = None
    population: str = ""  # lv, rv, v, a or unknown
    partisan: str = ""  # the sponsor's party
    known_at: datetime | None = None  # when a running daemon first saw it; no earlier forecast may use it
    contest: str = ""  # where a file has no race ids and `race` is empty: its own words for the race


@dataclass(frozen=True, slots=True, eq=False)
class Prior:
    """Final shares (0 to 1, in ballot order) = mean + swing × z + an error of the race's own.

    z is one standard normal for the whole night: the miss that every race's polls and past results share.
    """

    mean: Floats  # (candidates,), sums to one
    covariance: Floats  # (candidates, candidates), of the race's own error; rows sum to zero
    swing: Floats  # (candidates,), sums to zero
    sources: tuple[str, ...] = ()  # any of polls, baseline, history, typed, other races


class WeighedPoll(NamedTuple):
    poll: Poll
    lead: float  # points, as published
    weight: float  # its part of the average, 0 to 1


class AveragePoint(NamedTuple):
    day: date
    lead: float
    lo90: float
    hi90: float


@dataclass(frozen=True, slots=True)
class PollAverage:
    """What the polls alone say of one candidate's final lead over another, in points."""

    candidate: str
    rival: str
    polls: tuple[WeighedPoll, ...]  # oldest first
    path: tuple[AveragePoint, ...]  # the average as each day's polls came in; the last is the present one
