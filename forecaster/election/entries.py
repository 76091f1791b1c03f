"""Results by phone: a race that editors set up, a reporter's figures, and the feed that those make."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from math import inf

from forecaster.election.race import Candidate, Race, Rule
from forecaster.phrases import message

REPORTERS = message("reporters’ entries")  # the feed's name
REPORTERS_FORMAT = "reporters"

_JOINER = "\t"  # no typed name has one
_SLIGHT = 0.005  # of a total, as a usual recount limit is
_CAUGHT_UP = 0.9  # of a reporter's total: a later official count as large as this is the better figure


def entries_id(feed: str, race: str) -> str:
    """The id under which the reporters' feed gives the entries in a feed's race, or in one that was set up."""
    return race if feed == REPORTERS else f"{feed}{_JOINER}{race}"


def is_over_a_feed(race: str) -> bool:
    """Whether an id in the reporters' feed is of entries in another feed's race."""
    return _JOINER in race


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
    stamp: float | None = None  # when it was entered or last changed, in seconds since 1970

    @property
    def total(self) -> int:
        return sum(self.votes.values())

    def respelt(self, names: Mapping[str, str]) -> "PlaceCount | None":
        """The count under other names. There is none if anyone's votes would be lost."""
        kept = replace(self, votes={names[name]: votes for name, votes in self.votes.items() if name in names})
        return kept if kept.total == self.total else None

    def stands_in_for(self, official: "PlaceCount") -> bool:
        """Whether a reporter's figures are ahead of an official count that has neither finished nor since caught up."""
        is_later = (official.stamp or 0) > (self.stamp or inf)
        has_caught_up = is_later and any(official.total >= _CAUGHT_UP * total for total in self._totals_meant(official))
        return self.total > official.total and not (has_caught_up or official.is_final)

    def _totals_meant(self, official: "PlaceCount") -> Iterator[int]:
        """Its total, and that without an extra digit in a figure whose rivals the official count has caught up with."""
        yield self.total
        for name, votes in self.votes.items():
            if official.total - official.votes.get(name, 0) >= _CAUGHT_UP * (self.total - votes) > 0:
                yield self.total - votes + votes // 10


def has_unplaced_votes(places: Mapping[str, PlaceCount]) -> bool:
    """Whether a feed's total is ahead of its places. Nothing then tells whether it already holds a phoned-in place."""
    placed = sum(place.total for unit, place in places.items() if unit)
    return placed < (1 - _SLIGHT) * places.get("", PlaceCount()).total


@dataclass(frozen=True, slots=True)
class PhonedCount:
    """A reporter's figures. They are in the official feed's own names, so that they can be laid over its count."""

    feed: str  # the official one, or the reporters' own
    race: str  # as that feed knows it
    count: PlaceCount


@dataclass(frozen=True, slots=True)
class EnteredRace:
    """A race as the reporters' feed gives it. Over another feed, it is only the places that were phoned in."""

    race: Race
    parties: Mapping[str, str]  # by candidate
    places: Mapping[str, PlaceCount]  # by unit id; the empty one is the whole race
