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


class LineKind(Enum):
    """Statistics and totals hold no votes of their own, so the readers leave them out."""

    CANDIDATE = "candidate"  # a person, a party's list or an answer to a question
    POOL = "pool"  # write-ins that are not yet told apart, any one of whom could win
    CANNOT_WIN = "cannot win"  # Other, or a vote against every candidate


@lru_cache(1 << 16)
def line_kind(name: str) -> LineKind:
    words = " ".join(re.findall(r"[^\W_]+", name.casefold()))
    if name == OTHER or _NOBODY.fullmatch(words):
        return LineKind.CANNOT_WIN
    return LineKind.POOL if _POOL.fullmatch(words) else LineKind.CANDIDATE


def is_candidate(name: str) -> bool:
    return line_kind(name) is LineKind.CANDIDATE


def is_pool(name: str) -> bool:
    return line_kind(name) is LineKind.POOL
