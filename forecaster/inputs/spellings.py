"""The words on which feeds and people's files must agree."""

import re
from functools import lru_cache

import numpy as np

from forecaster.election.report import UNREADABLE
from forecaster.inputs.tables.columns import Column
from forecaster.inputs.tables.values import BLANKS
from forecaster.matching.names import fold, is_common_party, party_key

RACE = ("race id", "contest id", "contest", "race name", "contest name")
UNIT = ("unit id", "reporting unit", "precinct id", "precinct", "county fips", "fips", "geoid", "county")
MODE = ("vote mode", "vote type", "voting method", "vote method")
PARTY = ("candidate party", "party name")
VOTES = ("vote count", "candidate votes", "vote", "total votes")

_WHOLE = {"total", "totals", "grand total", "all", "statewide", "nationwide"}
_MODE_SPELLINGS = {
    "": "total,totals,grand total,all,all modes,statewide,nationwide",
    "mail": "mail,absentee,absentees,absentee by mail,absentee mail,mail absentee,mailed absentee,by mail,mail in,"
    "mailed,by mail absentee,absentee mail in,mail in absentee,vbm,abm,postal,absen,abs",
    "early": "early,early in person,in person early,advance,advanced,advance in person,advanced in person,one stop,"
    "absentee in person,in person absentee,absentee walk in,early absentee,ev",
    "election_day": "election day,election,election day in person,in person election day,polling place,polling,polls,"
    "on the day,at polls,at the polls",
    "provisional": "provisional,provisionals,prov,provi",
}
MODES = _MODE_SPELLINGS.keys() - {""}
_MODES = {way.replace(" ", ""): mode for mode, ways in _MODE_SPELLINGS.items() for way in ways.split(",")}
_MODE_FILLERS = re.compile(r" ?(votes?|voting|ballots?)\b|^candidate")
_BUCKET_NUMBER = re.compile(r"( \d+| precincts?| boe| totals?)+$")
_STATUSES = {"complete": "complete", "completed": "complete", "final": "complete", "certified": "certified"}
_STATUSES[UNREADABLE] = UNREADABLE
FLAGS = dict.fromkeys(("1", "1.0", "true", "t", "yes", "y", "x", "test"), True)
FLAGS |= dict.fromkeys(("0", "0.0", "false", "f", "no", "n", "live", *BLANKS), False)


def mode_name(text: str) -> str:
    """`mail`, `early`, `election_day`, `provisional`, empty for all modes, or else the feed's own word."""
    words = fold(optional_text(text))
    own = words.removesuffix(" votes").removesuffix(" ballots").replace(" ", "_")
    return _MODES.get(_MODE_FILLERS.sub("", words).replace(" ", ""), own)


@lru_cache(1 << 16)
def bucket_mode(precinct: str) -> str:
    """The mode whose votes a supposed precinct such as `ABSENTEE 2` holds for its whole county; empty for a place."""
    words = _BUCKET_NUMBER.sub("", fold(precinct))
    mode = mode_name(words)
    # A bare Advance or Early is also the name of a town, and EV the code of one.
    return mode if mode in MODES and words not in ("advance", "early", "ev", "abs", "prov") else ""


def one_spelling(column: Column, within: Column | None = None) -> Column:
    """Gives texts that differ only in case or a last full stop their commonest spelling, in each value of `within`."""
    column = column.map(str)
    plain = column.map(lambda text: text.casefold().removesuffix("."))
    if len(plain.values) == len(column.values):
        return column
    groups = plain.codes.astype(np.int64) + (within.codes.astype(np.int64) * len(plain.values) if within else 0)
    pairs, counts = np.unique(groups * len(column.values) + column.codes, return_counts=True)
    commonest = dict(divmod(pair, len(column.values)) for pair in pairs[np.argsort(counts, kind="stable")].tolist())
    return Column(column.values, np.array([commonest[group] for group in groups.tolist()], np.int32))


def unit_ids(column: Column) -> Column:
    """A row of totals is the whole race, not one more place. Among other two-letter codes, NA is a place."""
    coded = "NA" in column.values and sum(len(text) == 2 and text.isupper() for text in column.values) > 1
    return column.map(lambda text: "" if text.lower() in _WHOLE else text if coded else optional_text(text))


def party_name(text: str) -> str:
    """A party in past results: `Democratic` is `dem`, an unfamiliar one is in lower case, and none is `other`."""
    return party_key(text) if is_common_party(text) else optional_text(text).lower() or "other"


def optional_text(text: str) -> str:
    """The text, unless it is one of the words that programs write for an empty cell."""
    return "" if text in ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "\\N", "-", "–", "—") else text


def status_name(text: str) -> str:
    """A status as `complete` or `certified`. Any other word, such as `partial`, makes no promise."""
    return _STATUSES.get(text.lower(), "")


def parse_flag(text: str) -> bool:
    if text.lower() not in FLAGS:
        raise ValueError("is neither true nor false")
    return FLAGS[text.lower()]
