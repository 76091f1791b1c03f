"""Tells the people on a ballot from the lines that hold votes but cannot be elected."""

import re
from enum import Enum
from functools import lru_cache

from forecaster.election.race import OTHER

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
        valid estimated est times public machine manually hand military overseas special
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


class LineKind(Enum):
    """Statistics and totals hold no votes of their own, so the readers leave them out."""

    CANDIDATE = "candidate"  # a person, a party's list or an answer to a question
    POOL = "pool"  # write-ins that are not yet told apart, any one of whom could win
    CANNOT_WIN = "cannot win"  # Other, or a vote against every candidate


@lru_cache(1 << 16)
def line_kind(name: str) -> LineKind:
    words = " ".join(_words(name))
    if name == OTHER or _NOBODY.fullmatch(words):
        return LineKind.CANNOT_WIN
    return LineKind.POOL if _POOL.fullmatch(words) else LineKind.CANDIDATE


def is_candidate(name: str) -> bool:
    return line_kind(name) is LineKind.CANDIDATE


@lru_cache(1 << 16)
def is_pool(name: str) -> bool:
    return line_kind(name) is LineKind.POOL


@lru_cache(1 << 16)
def is_no_vote(name: str) -> bool:
    """Ballots with no valid vote in the race: overvotes, undervotes, blanks and the like."""
    return _figure(name) is _NO_VOTE


@lru_cache(1 << 16)
def is_statistic(name: str) -> bool:
    """A line or a contest that counts ballots or voters, or totals other lines, and so holds no votes of its own."""
    return _figure(name) is not None


@lru_cache(1 << 16)
def is_person(name: str) -> bool:
    """For a line as a feed lists it, before the statistics are left out."""
    return bool(name) and is_candidate(name) and not is_statistic(name)


@lru_cache(1 << 16)
def is_statistic_contest(title: str) -> bool:
    """Turnout, or the straight-party votes that are already in each race."""
    words = " ".join(_words(title))
    return bool(_STRAIGHT.match(words) or (is_statistic(title) and _TURNOUT.search(words)))


@lru_cache(1 << 16)
def hints_at_a_sum(name: str) -> bool:
    """It has a word for a total. That proves nothing without the arithmetic."""
    return any(map(_A_SUM.fullmatch, _words(name)))


@lru_cache(1 << 16)
def _figure(name: str) -> frozenset[str] | None:
    """A figure's name is made only of the words of counting, so `Total valid votes` is one and `Jo Blank` is not."""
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
