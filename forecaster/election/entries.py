"""Results by phone: a race that editors set up, a reporter's figures, and the feed that those make."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from forecaster.election.race import Candidate, Race, Rule
from forecaster.phrases import message

REPORTERS = message("reporters’ entries")  # the feed's name
REPORTERS_FORMAT = "reporters"


@dataclass(frozen=True, slots=True)
class TypedBallot:
    """A race that no feed gives."""

    name: str
    candidates: tuple[Candidate, ...]
    places: tuple[str, ...] = ()
    seats: int = 1
    rule: Rule = Rule.UNKNOWN
    polls_close: datetime | None = None


@dataclass(frozen=True, slots=True)
class PlaceCount:
    """One place's running totals in one race."""

    votes: Mapping[str, int] = field(default_factory=dict)
    reporting: int | None = None
    precincts: int | None = None
    is_final: bool = False
    stamp: float | None = None  # seconds since 1970

    @property
    def total(self) -> int:
        return sum(self.votes.values())


@dataclass(frozen=True, slots=True)
class PhonedCount:
    """A reporter's figures. They are in the official feed's own names, so that they can be laid over its count."""

    feed: str  # the official one, or the reporters' own
    race: str  # as that feed knows it
    count: PlaceCount
    official_total: int = 0  # that the official feed had for the place then


@dataclass(frozen=True, slots=True)
class EnteredRace:
    """A race as the reporters' feed gives it."""

    race: Race
    parties: Mapping[str, str]  # by candidate
    places: Mapping[str, PlaceCount]  # by unit id; the empty one is the whole race
