"""Sorts a ballot into sections by office, from the races' own names, and gives the words that a search may use."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from forecaster.desk.featured import office_rank
from forecaster.election.forecast import CandidateForecast
from forecaster.election.race import Race
from forecaster.matching.names import STATES, fold, party_key
from forecaster.phrases import joined, phrase
from forecaster.text import in_name_order

_FEW = 12  # races that need no sections
_LEAST_ALIKE, _MOST_UNKNOWN = 3, 15  # races that make a section of an office unknown to us; such sections
_STATE = r"^(state |\w\w (state )?)?"
_MEASURES, _OTHERS = phrase("Ballot measures"), phrase("Other races")
# In ballot order. A name that several fit belongs to the one with the lowest number.
_OFFICES = (
    (phrase("President"), 2, r"^(for )?(u s |us |united states )?president(e|ial)?\b(?! (of|pro))"),
    (phrase("U.S. Senate"), 2, r"\b(u s|us|united states) senat"),
    (
        phrase("Statewide offices"),
        5,
        r"\bgovernor\b|attorney general|secretary of state|superintendent of public|insurance commissioner"
        rf"|equalization|{_STATE}(auditor|treasurer|comptroller|controller)( \w{{3}})?$|{_STATE}commissioner of",
    ),
    (phrase("U.S. House"), 2, r"\b(u s|us|united states) (rep|house)|\bcongress"),
    (phrase("State Senate"), 3, r"\bstate senat"),
    (phrase("State House"), 3, r"\bstate (rep|house)|^\w\w house of rep|house of delegates"),
    (phrase("State Assembly"), 3, r"\bassembly"),
    (_MEASURES, 1, r"\b(measure|proposition|prop|question|amendment|referendum|bonds?|levy|initiative)\b"),
    (phrase("Courts"), 0, r"\b(judge|justice|judicial)\b"),
    (phrase("County offices"), 8, r"\bcounty\b|sheriff|district attorney|assessor|^supervisor"),
    (phrase("Mayors"), 4, r"\bmayor\b"),
    (phrase("City councils"), 7, r"(?<!county )\bcouncil|alderm|trustee"),
    (phrase("School boards"), 3, r"school|education|college|\bisd\b"),
    (phrase("City and town offices"), 7, r"\b(city|town|township|village|borough)\b"),
    (phrase("Special districts"), 6, r"\b(soil|water|hospital|health care|sanitary|fire|library|irrigation) "),
)
_BY_PRECEDENCE = [(at, re.compile(words)) for at, (*_, words) in sorted(enumerate(_OFFICES), key=lambda one: one[1][1])]
_MEASURES_AT = [heading for heading, *_ in _OFFICES].index(_MEASURES)
_QUALIFIER = re.compile(r"(?i)\s*(\(|,|\s[-–]\s|\b(district|ward|seat|no\.)\s|\d).*")
_STATE_NAME = re.compile(rf"\b({'|'.join(sorted(STATES.values(), key=len, reverse=True))})\b")
_POSTAL = {name: code for code, name in STATES.items()}
_PARTY_WORDS = {
    "dem": joined(" ", phrase("Democrats"), phrase("Democratic")),
    "rep": joined(" ", phrase("Republicans"), "GOP"),
    "lib": phrase("Libertarians"),
    "green": phrase("Greens"),
    "ind": phrase("Independents"),
}


class Office(NamedTuple):
    heading: str
    races: list[Race]


def by_office(races: Iterable[Race]) -> list[Office]:
    """A chamber is an office, and so are the opening words that several names share."""
    races = sorted(races, key=lambda race: _order(race.name))
    if len(races) <= _FEW:
        return [Office(phrase("All races"), races)] if races else []
    known = [_known_office(race.name, bool(race.answers)) for race in races]
    openings = Counter(_opening(race.name) for race, at in zip(races, known, strict=True) if at == len(_OFFICES))
    shared = {words for words, count in openings.most_common(_MOST_UNKNOWN) if words and count >= _LEAST_ALIKE}
    members, position = defaultdict(list), dict[str, tuple[bool, int]]()
    for race, at in zip(races, known, strict=True):
        unknown = _opening(race.name) if _opening(race.name) in shared else _OTHERS
        heading = race.chamber or (_OFFICES[at][0] if at < len(_OFFICES) else unknown)
        members[heading].append(race)
        position.setdefault(heading, (heading is _OTHERS, at))
    if list(members) == [_OTHERS]:
        return [Office(phrase("All races"), races)]
    return [Office(heading, members[heading]) for heading in sorted(members, key=lambda own: (position[own], own))]


@lru_cache(1 << 16)
def _order(name: str) -> tuple[int, str]:
    return office_rank(name), in_name_order(name)


@lru_cache(1 << 16)
def _known_office(name: str, is_question: bool) -> int:
    """A judge's retention is a question too, and stays with the courts."""
    at = next((at for at, words in _BY_PRECEDENCE if words.search(fold(name))), len(_OFFICES))
    return _MEASURES_AT if is_question and at != _BY_PRECEDENCE[0][0] else at


@lru_cache(1 << 16)
def _opening(name: str) -> str:
    return _QUALIFIER.sub("", name)


def search_words(race: Race, candidates: Sequence[CandidateForecast] = ()) -> str:
    """What finds a race besides its name and its candidates': its chamber, its state's code and its parties."""
    state = _STATE_NAME.search(fold(race.name))
    parties = dict.fromkeys(row.party for row in candidates)
    return joined(
        " ",
        race.id if race.id != race.name else "",
        race.chamber,
        _POSTAL[state[0]] if state else "",
        *parties,
        *(_PARTY_WORDS.get(party_key(party), "") for party in parties),
    )
