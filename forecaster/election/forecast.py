"""A night's forecast, and what a race's page tells beyond it. Shares and leads are in points; chances run to 1."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from propcache import cached_property

from forecaster.election.arrays import Floats, Ints, Texts
from forecaster.election.outcome import Claim
from forecaster.election.polls import PollAverage
from forecaster.election.race import Race, Rule, is_candidate, is_pool


class CandidateForecast(NamedTuple):
    """One candidate's forecast. The fields up to `projected` are the forecast table's columns of the same names."""

    candidate: str
    party: str
    votes: int
    share: float
    share_lo90: float
    share_hi90: float
    lead: float
    lead_lo50: float
    lead_hi50: float
    lead_lo90: float
    lead_hi90: float
    win_probability: float  # of finishing first
    projected: bool  # to finish first
    rest_share: float  # the likely share of the uncounted votes
    needed_share: float | None  # of the uncounted votes, to draw level for the last place; over 100 is out of reach
    threshold_probability: float | None  # of ending above the race's `share_to_clear`, where it has one
    place_probability: float | None  # of ending within the race's `places`, where it has more than one
    outcome_probability: float | None = None  # of what the rule decides; None where nothing here can tell
    outcome_projected: bool = False
    outright_probability: float | None = None  # of being elected with no runoff or later choices, where there may be
    seats: int | None = None  # a list's: the median, and its 90% range
    seats_lo90: int | None = None
    seats_hi90: int | None = None
    majority_probability: float | None = None  # of over half of the race's seats


class Margin(NamedTuple):
    """One candidate's final lead over one rival, in points."""

    candidate: str
    rival: str
    lead: float
    lead_lo50: float
    lead_hi50: float
    lead_lo90: float
    lead_hi90: float
    probability: float  # that it is above zero


class BlocForecast(NamedTuple):
    name: str
    share: float
    share_lo90: float
    share_hi90: float
    largest_probability: float  # of ending ahead of every other bloc
    seats: int | None = None  # these four as for a list
    seats_lo90: int | None = None
    seats_hi90: int | None = None
    majority_probability: float | None = None


class CountState(NamedTuple):
    status: str = ""  # complete or certified, once the feed has said so of every place
    flagged: int = 0  # counts that screening doubts now
    corrections: int = 0  # times so far that a place's count has fallen by more than rounding
    precincts: tuple[int, int] = (0, 0)  # reporting and in all, where the feed says


class Grounds(NamedTuple):
    """What a race's forecast rests on, for the desk to judge whether it can bear a projection."""

    count_agrees: bool = True  # the count alone, with no polls or past shares, has the same favourite
    prior_weight: float = 0.0  # the part of the favourite's lead that follows the prior's
    # Parts of the likely final vote:
    unvouched: float = 0.0  # in places for whose end no expected vote, official's figure or status speaks
    unsized_partisan: float = 0.0  # in those of them that have no baseline either, if two parties meet
    expected: float = 0.0  # in places for whose end only an expected vote does
    undescribed: float = 0.0  # still to be counted, where neither a baseline by place nor a prior tells its lean
    has_places_out: bool = False  # some precinct among those has not reported, and nothing vouches for its size
    unmeasured: bool = False  # nothing but the clock tells how much of the vote the count is
    hours_counting: float = 0.0
    hours_with_votes: float = 0.0  # fewer, where the count began long after the close
    has_prior: bool = True  # from polls, past results or the user's word


@dataclass(frozen=True)
class RaceForecast:
    race: Race
    candidates: tuple[CandidateForecast, ...]  # the contenders, likeliest to finish first at the front; then the rest
    remaining: int  # estimated uncounted votes, then their 90% range
    remaining_lo90: int
    remaining_hi90: int
    recount_probability: float  # that the deciding margin ends within the race's recount limit
    blocs: tuple[BlocForecast, ...] = ()
    count: CountState = CountState()  # noqa: RUF009
    grounds: Grounds = Grounds()  # noqa: RUF009
    pool_could_win: bool = False  # write-ins that are not told apart could take a candidate's place
    held: bool = False  # by an editor, so that nobody is projected
    obstacles: tuple[str, ...] = ()  # why nobody may be projected, however sure the model is: a sentence each
    margin: Margin | None = None  # the one that decides, where it is not the favourite's lead or a threshold
    tied_lists: tuple[str, ...] = ()  # for the last seat of a finished count
    projections: tuple[Claim, ...] = ()

    @property
    def is_certified(self) -> bool:
        return self.count.status == "certified"

    @property
    def outright_probability(self) -> float:
        """The chance that somebody wins with no runoff or later choices."""
        return min(sum(row.outright_probability or 0 for row in self.candidates), 1.0)

    @property
    def valid_share(self) -> float:
        """The per cent of the likely votes of which a threshold is a share: all but a measure's write-ins."""
        answers = self.race.answers
        return (
            max(100 - sum(row.share for row in self.candidates if row.candidate not in answers), 1) if answers else 100
        )

    @property
    def votes(self) -> dict[str, int]:
        return {row.candidate: row.votes for row in self.candidates}

    @cached_property
    def facts(self) -> dict[str, Any]:
        """Where each `Standing` of it keeps what it has worked out, so that none is worked out twice."""
        return {}

    @cached_property
    def counted(self) -> int:
        return sum(candidate.votes for candidate in self.candidates)

    @cached_property
    def contested(self) -> bool:
        return len(self.contenders) > (1 if self.race.rule is Rule.PARTY_LIST else self.race.seats)

    @cached_property
    def contenders(self) -> tuple[CandidateForecast, ...]:
        """The candidates, with any pool of write-ins for as long as it could win."""
        return tuple(
            row
            for row in self.candidates
            if is_candidate(row.candidate) or (self.pool_could_win and is_pool(row.candidate))
        )


@dataclass(frozen=True, slots=True, eq=False)
class PartyTotal:
    party: str
    chances: Floats  # of ending with 0, 1, 2, ... of the chamber's seats, holdovers included
    median: int
    lo90: int
    hi90: int
    majority_probability: float
    key: str = ""  # the party, spelt alike in every race
    not_up: int = 0
    before: int | None = None  # its seats going in, where all are known
    won: int = 0  # tonight: certified, called, projected or uncontested
    gains: int = 0  # of those, from another party
    holds: int = 0
    losses: int = 0


@dataclass(frozen=True, slots=True)
class ChamberForecast:
    name: str
    size: int
    unforecast: int  # seats of races whose candidates are not known yet; no party's total includes them
    parties: tuple[PartyTotal, ...]  # largest first
    coalitions: tuple[PartyTotal, ...] = ()


class Unfitted(NamedTuple):
    """A race on which the model failed."""

    race: Race
    cause: str

    @property
    def problem(self) -> str:
        return f"Race {self.race.id!r} has no forecast, as its fit failed ({self.cause}); check its counts and inputs."


@dataclass(frozen=True, slots=True)
class NightForecast:
    time: datetime
    races: Mapping[str, RaceForecast]  # by id, in order; only races whose candidates are known from counts or polls
    chambers: tuple[ChamberForecast, ...] = ()
    unfitted: tuple[Unfitted, ...] = ()  # they are not among `races`
    withheld: tuple[Race, ...] = ()  # nor are these, whose figures readers may not see until their polls close


@dataclass(frozen=True, slots=True, eq=False)
class CountPath:
    """Race-wide totals each time that they changed, oldest first. A long count's older ones are thinned."""

    times: Floats  # (snapshots,), seconds since 1970
    votes: Ints  # (snapshots, candidates)


@dataclass(frozen=True, slots=True, eq=False)
class UnitForecasts:
    """A race's votes counted and left, a row a unit and mode. A race with only totals has one row, with no id."""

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
    """What a race's page tells. Leads are the favourite's, and columns are in the forecast's order of candidates."""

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
        """A cheap value that stays equal for as long as the race's counts, flags, polls and notes do."""

    @abstractmethod
    def has_places(self, race: str) -> bool:
        """Whether it is counted in more than one place."""

    @abstractmethod
    def units(self, race: str) -> UnitForecasts:
        """Far cheaper than all its details."""
