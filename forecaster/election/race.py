"""A race, its rules, its candidates, and the lines on its ballot that hold votes but cannot be elected."""

import re
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, StrEnum
from functools import lru_cache
from typing import NamedTuple

from forecaster.phrases import message

OTHER = message("Other")  # sums minor candidates, and cannot win
# What a slice is of, where it has no county's name.
UNNAMED_COUNTY, PLACES_RECEIVED = message("this county"), message("the places received")
MERGED_PRIMARIES = (  # an ambiguity that a rule under which all parties share a ballot also settles
    "One party has several candidates beside another party's, so this may be their primaries merged. If so, set "
    "`primary = true` in a flat feed's columns, or name them apart in the file. If not, set `confirmed = true` on the "
    "race."
)
# A pool's name is these words and no other: `Write-In: Gil Green` and `Ann Amber (Write-In)` are people.
_WRITE_INS = r"write ?ins?|scatter(ed|ing|ings)?|misc(ellaneous)?|unassigned|not assigned"
_QUALIFIERS = (
    r"totals?|votes?|all|others?|candidates?|names?|and|un(resolved|qualified|certified|declared|official|registered)"
    r"|(non ?)?(qualified|certified)|valid|wi?|i|np|non|\d+"
)
_POOL = re.compile(rf"(({_QUALIFIERS}) )*({_WRITE_INS})( ({_WRITE_INS}|{_QUALIFIERS}))*")
_NOBODY = re.compile(r"(none of (the|these)|against all)( \w+){0,3}|nota")

_NO_VOTE = frozenset(
    """blank blanks void voids voided spoiled spoilt invalid rejected informal unrecorded exhausted inactive over under
    overvote overvotes overvoted undervote undervotes undervoted""".split()  # noqa: SIM905
)
_TALLY = frozenset(
    """total totals subtotal subtotals sum ballots cards votes voters cast counted counter turnout registered
    registration electorate precincts absentee affidavit affidavits provisional provisionals emergency statistics
    federal""".split()  # noqa: SIM905
)
# These say nothing alone, and some are surnames.
_COUNTING = (
    _NO_VOTE
    | _TALLY
    | frozenset(
        """all and of the for in by no not number count vote voted voting voter reg ballot sub grand contest race
        valid estimated est times counted public machine manually hand military overseas special
        presidential mail early election day eligible active reporting reported continuing percent percentage pct
        applicable""".split()  # noqa: SIM905
    )
)
_TURNOUT = re.compile(r"regist|turnout|ballots|cards|cast|voters|times|statistics")
_BALLOTS = re.compile(r"(registered voters|(total )?(ballots|cards|votes) cast|voter turnout|total ballots)\b")
# Bare `Rejected` answers a referendum in some states, so the readers judge it by the lines beside it.
_ANSWER = re.compile(r"(no|for) votes|votes (no|for)|rejected")
_A_SUM = re.compile(r"(sub)?totaa?l\w{0,2}|summ?[ae]|somm[ae]|(ins)?gesamt\w*")
_STRAIGHT = re.compile(r"straight (party|ticket)\b")


class Candidate(NamedTuple):
    name: str
    party: str = ""


Ballot = tuple[Candidate, ...]  # a race's candidates, sorted by name


class Rule(StrEnum):
    UNKNOWN = ""  # the words are "finishes first", never "wins"
    PLURALITY = "plurality"  # the first `seats` win
    MAJORITY = "majority"  # over `threshold` wins outright; otherwise the first two go to a runoff
    SUPERMAJORITY = "supermajority"  # a measure passes only with `threshold`
    TOP_TWO = "top_two"  # the first two advance, whatever their shares
    RANKED_CHOICE = "ranked_choice"  # counts are first choices; short of a majority of them, later rounds decide
    PARTY_LIST = "party_list"  # lists that clear `threshold` share the `seats`


class SeatMethod(StrEnum):
    UNKNOWN = ""
    DHONDT = "dhondt"
    SAINTE_LAGUE = "sainte_lague"
    MODIFIED_SAINTE_LAGUE = "modified_sainte_lague"
    HARE = "hare"  # largest remainders, as is the next
    DROOP = "droop"


class Stake(Enum):
    """What a race's rule and ballot put at stake."""

    FIRST = "first place"
    PLACES = "several seats, or the top two"
    MAJORITY = "a win outright, or else a place in a runoff"
    MEASURE = "whether a question passes"
    RANKED = "a win by ranked choice"
    LISTS = "party lists' seats"


Round = tuple[tuple[str, int], ...]  # of a ranked-choice count: each continuing candidate's votes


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
    holders: tuple[str, ...] = ()  # the party that last held each seat
    seat_method: SeatMethod = SeatMethod.UNKNOWN
    levelling_seats: int = 0  # that this district adds to its chamber's, besides its `seats`
    national_threshold: float | None = None  # per cent of the chamber's votes that lets a list take any seat
    levelling_threshold: float | None = None  # the same for a levelling seat
    rounds: tuple[Round, ...] = ()  # as officials last published them
    featured: bool | None = None  # as the config or an editor says; None leaves it to its place on the ballot
    shows_forecast: bool = True  # or readers get only its count
    partial_precincts: bool = False  # its feed says that a precinct is reporting once it has any votes
    answers: tuple[str, ...] = ()  # a measure's Yes and No as the ballot spells them, once it is known

    @property
    def stake(self) -> Stake:
        if self.slice_of:
            return Stake.FIRST
        if self.answers:
            return Stake.MEASURE
        return _STAKES.get(self.rule) or (Stake.PLACES if self.seats > 1 else Stake.FIRST)

    @property
    def share_to_clear(self) -> float | None:
        if self.threshold is not None:
            return self.threshold
        if self.answers or self.rule is Rule.MAJORITY:
            return 50.0
        return 100 / (self.seats + 1) if self.rule is Rule.RANKED_CHOICE else None

    @property
    def must_exceed(self) -> bool:
        """Whether exactly the threshold falls short. A majority is more than half, but two thirds is enough."""
        return self.share_to_clear == 50 or self.stake in (Stake.MAJORITY, Stake.RANKED)

    @property
    def votes_each(self) -> int:
        """How many votes a voter has."""
        return 1 if self.rule in (Rule.PARTY_LIST, Rule.RANKED_CHOICE) else self.seats

    @property
    def worth(self) -> int:
        """What it adds to its chamber."""
        return self.seats + self.levelling_seats if self.electoral_votes is None else self.electoral_votes

    @property
    def places(self) -> int:
        """How many candidates are elected or go on to the next round."""
        if self.answers:
            return 1
        return 2 if self.rule in (Rule.MAJORITY, Rule.TOP_TWO) else self.seats


_STAKES = {
    Rule.MAJORITY: Stake.MAJORITY,
    Rule.TOP_TWO: Stake.PLACES,
    Rule.RANKED_CHOICE: Stake.RANKED,
    Rule.PARTY_LIST: Stake.LISTS,
}


class LineKind(Enum):
    """What a line on a ballot is. Statistics and totals hold no votes of their own, so the readers leave them out."""

    CANDIDATE = "candidate"  # a person, a party's list or an answer to a question
    POOL = "pool"  # write-ins that are not yet told apart, any one of whom could win
    CANNOT_WIN = "cannot win"  # Other, or a vote against every candidate


@lru_cache(1 << 16)
def line_kind(name: str) -> LineKind:
    words = " ".join(_words(name))
    if name == OTHER or _NOBODY.fullmatch(words):
        return LineKind.CANNOT_WIN
    return LineKind.POOL if _POOL.fullmatch(words) else LineKind.CANDIDATE


@lru_cache(1 << 16)
def is_candidate(name: str) -> bool:
    return line_kind(name) is LineKind.CANDIDATE


@lru_cache(1 << 16)
def can_win(name: str) -> bool:
    return line_kind(name) is not LineKind.CANNOT_WIN


@lru_cache(1 << 16)
def is_pool(name: str) -> bool:
    return line_kind(name) is LineKind.POOL


@lru_cache(1 << 16)
def is_no_vote(name: str) -> bool:
    """Whether a line counts ballots with no valid vote in the race: overvotes, undervotes, blanks and the like."""
    return _figure(name) is _NO_VOTE


@lru_cache(1 << 16)
def is_statistic(name: str) -> bool:
    """Whether a line or a contest counts ballots or voters, or totals other lines, and so holds no votes of its own."""
    return _figure(name) is not None


@lru_cache(1 << 16)
def is_person(name: str) -> bool:
    """Whether a line, as a feed lists it before the statistics are left out, is a candidate's."""
    return bool(name) and is_candidate(name) and not is_statistic(name)


@lru_cache(1 << 16)
def is_statistic_contest(title: str) -> bool:
    """Whether a contest is turnout, or the straight-party votes that are already in each race."""
    words = " ".join(_words(title))
    return bool(_STRAIGHT.match(words) or (is_statistic(title) and _TURNOUT.search(words)))


@lru_cache(1 << 16)
def hints_at_a_sum(name: str) -> bool:
    """Whether a name has a word for a total. That proves nothing without the arithmetic."""
    return any(map(_A_SUM.fullmatch, _words(name)))


@lru_cache(1 << 16)
def _figure(name: str) -> frozenset[str] | None:
    """The kind of statistic, if a name has only words of counting, as `Total valid votes` has but not `Jo Blank`."""
    words = {word for word in _words(name) if not word.isdecimal()}
    if _BALLOTS.match(" ".join(_words(name))):
        return _TALLY
    if words & _TALLY:
        words -= {"candidate", "candidates"}
    if words & _NO_VOTE:
        words -= {"scattering"}
    if not words <= _COUNTING or is_pool(name) or _ANSWER.fullmatch(" ".join(_words(name))):
        return None
    return next((kind for kind in (_NO_VOTE, _TALLY) if words & kind), None)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())
