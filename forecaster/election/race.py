"""A race, its rules and its candidates."""

import re
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

OTHER = "Other"  # sums minor candidates, and cannot win
MERGED_PRIMARIES = (  # an ambiguity that a rule under which all parties share a ballot also settles
    "One party has several candidates beside another party's, so this may be their primaries merged. If so, set "
    "`primary = true` in a flat feed's columns, or name them apart in the file. If not, set `confirmed = true` on the "
    "race."
)
_SEATS = re.compile(r"(?i)(?:\(elect|\bvote for(?: up to| not? more than)?) ([1-9]\d?)(?:\)|$)")


def seats_named(name: str) -> int:
    """The seats that a race's name gives, as in "Council (Elect 2)" or "Council, Vote for 2"; otherwise 1."""
    return int(said[1]) if (said := _SEATS.search(name)) else 1


class Candidate(NamedTuple):
    name: str
    party: str = ""


Ballot = tuple[Candidate, ...]  # a race's candidates, sorted by name


class Rule(StrEnum):
    UNKNOWN = ""  # the words are "finishes first", never "wins"
    PLURALITY = "plurality"  # the first `seats` win
    MAJORITY = "majority"  # over `threshold` wins outright; otherwise the first two go to a runoff
    SUPERMAJORITY = "supermajority"  # a measure passes only above `threshold`
    TOP_TWO = "top_two"  # the first two advance, whatever their shares
    RANKED_CHOICE = "ranked_choice"  # counts are first choices; only a majority of them settles the race
    PARTY_LIST = "party_list"  # nobody wins; lists clear `threshold` or do not


@dataclass(frozen=True, slots=True)
class Bloc:
    name: str
    members: tuple[str, ...]  # names or parties, as typed
    candidates: tuple[str, ...] = ()  # their names on the ballot, once it is known


@dataclass(frozen=True, slots=True)
class TypedPrior:
    """The user's own belief about one candidate's final lead, in points."""

    candidate: str  # a name or a party
    lead: float
    sd: float


class Call(NamedTuple):
    """Somebody else's word on the outcome, which never moves the forecast."""

    candidate: str
    by: str  # the wire's name, such as AP
    advances: bool = False  # to a runoff, and has not won


class Spelling(NamedTuple):
    """One way in which a feed or the config spells a candidate, or did earlier in the night."""

    text: str
    party: str
    name: str  # on the ballot now


@dataclass(frozen=True, slots=True)
class Race:
    id: str
    name: str
    polls_close: datetime | None = None
    rule: Rule = Rule.UNKNOWN
    threshold: float | None = None  # per cent of all votes; majority and ranked-choice races default to 50
    seats: int = 1
    recount_limit: float = 0.5  # points
    chamber: str = ""
    electoral_votes: int | None = None  # where given, what first place adds to the chamber in place of one seat
    blocs: tuple[Bloc, ...] = ()
    prior: TypedPrior | None = None
    slice_of: str = ""  # the county whose votes alone are counted here, of a larger race; nobody is projected
    ambiguity: str = ""  # a sentence, where the feed's file may mix several races in this one; nobody is projected
    incumbents: tuple[str, ...] = ()
    calls: tuple[Call, ...] = ()
    spellings: tuple[Spelling, ...] = ()  # all of every candidate's, if anyone has more than one
    earlier_ids: tuple[str, ...] = ()  # that it may have had tonight, and that no other race has or had

    @property
    def share_to_clear(self) -> float | None:
        if self.threshold is None and self.rule in (Rule.MAJORITY, Rule.RANKED_CHOICE):
            return 50.0
        return self.threshold

    @property
    def votes_each(self) -> int:
        """How many votes a voter has."""
        return 1 if self.rule is Rule.PARTY_LIST else self.seats

    @property
    def places(self) -> int:
        """How many candidates are elected or go on to the next round."""
        return 2 if self.rule in (Rule.MAJORITY, Rule.TOP_TWO) else self.seats
