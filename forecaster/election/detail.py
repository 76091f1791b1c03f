"""What a race's page tells beyond the forecast table. Leads are the favourite's over the strongest rival."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from forecaster.election.arrays import Floats, Ints, Texts
from forecaster.election.prior import PollAverage
from forecaster.election.race import Race


@dataclass(frozen=True, slots=True, eq=False)
class CountPath:
    """Race-wide totals each time that they changed, oldest first. A long count's older ones are thinned."""

    times: Floats  # (snapshots,), seconds since 1970
    votes: Ints  # (snapshots, candidates)


@dataclass(frozen=True, slots=True, eq=False)
class UnitForecasts:
    """A row a unit and mode. A race with only totals has one row, with an empty id."""

    id: Texts
    name: Texts
    mode: Texts
    votes: Ints  # (rows, candidates)
    remaining: Floats  # (rows,)
    rest_shares: Floats  # (rows, candidates), per cent
    group: Texts | None = None  # the larger place that each row is in, empty where unknown


class Figure(NamedTuple):
    """One candidate's votes in a count that screening doubts."""

    candidate: str
    before: int
    now: int | None  # None where it cannot be read


class Flag(NamedTuple):
    """A count that screening doubts."""

    unit: str
    mode: str
    since: datetime
    reason: str  # a sentence
    held: bool  # left out of the counted votes; otherwise counted, with no projection resting on it
    votes: int = 0  # in the doubted count
    unit_id: str = ""  # where `unit` is given as a name
    figures: tuple[Figure, ...] = ()  # those in doubt, or the largest changes where the whole count is
    is_one_figure: bool = False  # and the place's others are not in doubt


class LeadRange(NamedTuple):
    lead: float
    lo90: float
    hi90: float


class ScaledForecast(NamedTuple):
    scale: float
    lead: LeadRange
    ahead_probability: float


@dataclass(frozen=True, slots=True)
class Sensitivity:
    """The forecast as one assumption is scaled; 1 is the published forecast."""

    forecasts: tuple[ScaledForecast, ...]
    flips_at: float | None  # the scale nearest to 1 at which the rival becomes the favourite


@dataclass(frozen=True, slots=True, eq=False)
class RaceDetail:
    """Arrays have a column a candidate, in the order of `RaceForecast.candidates`."""

    path: CountPath
    units: UnitForecasts
    flags: tuple[Flag, ...] = ()
    prior_sources: tuple[str, ...] = ()
    polls: PollAverage | None = None
    count_alone: LeadRange | None = None  # the forecast with no prior; None before any votes
    prior_width: Sensitivity | None = None
    poll_discount: Sensitivity | None = None
    tie_probability: float | None = None
    notes: tuple[str, ...] = ()  # inputs that did not match the feed, a sentence each
    waiting: tuple[str, ...] = ()  # why a lead of which the model is sure may not hold


class NightDetails(Mapping[str, RaceDetail]):
    """Details by race id that are worked out only when looked up."""

    @abstractmethod
    def stamp(self, race: str) -> object:
        """Cheap, and equal for as long as the race's counts, flags, polls and notes stay as they are."""

    @abstractmethod
    def awaited(self) -> list[Race]:
        """Listed races that have no forecast, as no count or poll has named their candidates yet."""
