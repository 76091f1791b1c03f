"""When two spellings mean the same person, party or US state."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

from forecaster.election.race import OTHER, Ballot, Candidate

_UNDECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "ı": "i", "'": None, "’": None})
_NOT_NAMES = {"jr", "sr", "ii", "iii", "iv", "dr", "mr", "mrs", "incumbent"}
_OTHERS = {"other", "others", "all other", "all others", "other candidates", "other parties", "someone else"}
_NO_PARTY = {"", "none", "n a", "nonpartisan", "non partisan", "no party", "no party preference", "npa", "unknown"}
_STATE_LIST = (
    "al alabama,ak alaska,az arizona,ar arkansas,ca california,co colorado,ct connecticut,de delaware,"
    "dc district of columbia,fl florida,ga georgia,hi hawaii,id idaho,il illinois,in indiana,ia iowa,ks kansas,"
    "ky kentucky,la louisiana,me maine,md maryland,ma massachusetts,mi michigan,mn minnesota,ms mississippi,"
    "mo missouri,mt montana,ne nebraska,nv nevada,nh new hampshire,nj new jersey,nm new mexico,ny new york,"
    "nc north carolina,nd north dakota,oh ohio,ok oklahoma,or oregon,pa pennsylvania,pr puerto rico,ri rhode island,"
    "sc south carolina,sd south dakota,tn tennessee,tx texas,ut utah,vt vermont,va virginia,wa washington,"
    "wv west virginia,wi wisconsin,wy wyoming"
)
STATES = {entry[:2]: entry[3:] for entry in _STATE_LIST.split(",")}


_NO_PARTY |= {"np", "nop", "non", "no party affiliation"}
_PARTY_SPELLINGS = {
    "dem": ("d", "democrat", "democrats", "democratic", "dfl", "democratic farmer labor", "democratic npl"),
    "rep": ("r", "republican", "republicans", "gop"),
    "lib": ("libertarian", "lbt", "lpf"),
    "green": ("gre", "grn", "greens"),
    "ind": ("i", "independent", "independents"),
    "con": ("conservative", "conservatives"),
    "lab": ("labour", "labor"),
    "ld": ("lib dem", "lib dems", "liberal democrat", "liberal democrats"),
    "other": ("oth", *_OTHERS),
}
_PARTIES = {spelling: party for party, spellings in _PARTY_SPELLINGS.items() for spelling in (party, *spellings)}
_NICKNAME_LIST = (
    "abe abraham,andy andrew,becky rebecca,bernie bernard,beth eli,bill william,bob robert,bobby robert,"
    "charlie charles,chuck charles,dave david,debbie deborah,dick richard,hank henry,jack john,jacky jac,jake jacob,"
    "jerry gerald,jim james,jimmy james,joe joseph,kate kath,kathy kath,katie kath,larry lawrence,liz eli,"
    "maggie margaret,mike michael,nick nicholas,rick richard,steve stephen,sue susan,ted edward,tom thomas,"
    "tommy thomas,tony anthony"
)
_NICKNAMES = {pair.split()[0]: pair.split()[1] for pair in _NICKNAME_LIST.split(",")}  # -> how the full name starts
_INCUMBENT = re.compile(r"(?i)\(\s*(i|inc\.?|incumbent)\s*\)")
_PARTY_MARK = re.compile(r"\(([^()]+)\)|^(DEM|REP|LIB|GRN) ")
_PREFERENCE = re.compile(r"(?i)\(?(?:prefers|states|party preference:) (.+?)(?: party)?\)?")
_WORD = re.compile(r"[^\W_]+")
_MEMO = 1 << 16


@lru_cache(_MEMO)
def fold(text: str) -> str:
    """Lower-case words without accents or punctuation."""
    letters = text.casefold().translate(_UNDECOMPOSED)
    if not letters.isascii():
        letters = "".join(c for c in unicodedata.normalize("NFKD", letters) if not unicodedata.combining(c))
    return " ".join(_WORD.findall(letters))


@lru_cache(_MEMO)
def party_key(party: str) -> str:
    """The same text for every spelling of one party: Dem, DEM, Democratic Party and D. Empty for no party."""
    folded = fold(_preferred(party))
    return "" if folded in _NO_PARTY else _PARTIES.get(folded.removeprefix("the ").removesuffix(" party"), folded)


def _preferred(party: str) -> str:
    """The party in a top-two ballot's `(Prefers Green Party)`."""
    return said[1] if (said := _PREFERENCE.fullmatch(party)) else party


def is_common_party(text: str) -> bool:
    return party_key(text) in _PARTY_SPELLINGS


@lru_cache(_MEMO)
def candidate_name(name: str) -> str:
    """The name as it is, except that every way to say `Other` becomes that."""
    return OTHER if fold(name) in _OTHERS else name


@lru_cache(_MEMO)
def party_of(name: str, party: str = "") -> str:
    """The feed's party or, where it gives none or `NP`, the one in a name such as `Candidate Teal (I) (Dem)`."""
    party = _preferred(party)
    marks = ["".join(mark).strip() for mark in _PARTY_MARK.findall(_INCUMBENT.sub("", name))]
    return party if party_key(party) else next(filter(is_common_party, reversed(marks)), party)


@lru_cache(_MEMO)
def is_incumbent(name: str) -> bool:
    """Whether a feed's name marks the incumbent, as `(I)` does there, though not in a poll."""
    return _INCUMBENT.search(name) is not None


@lru_cache(_MEMO)
def without_marks(name: str) -> str:
    """A name without its party and incumbency: `Candidate Teal (I) (Dem)` is `Candidate Teal`."""
    bare = _PARTY_MARK.sub(
        lambda mark: "" if is_common_party(mark[1] or mark[2]) else mark[0], _INCUMBENT.sub("", name)
    )
    return " ".join(bare.split()) or name


@lru_cache(_MEMO)
def name_words(name: str) -> tuple[str, ...]:
    """Given names, then the surname: `King, Angus S., Jr. (I)` is angus, s, king."""
    parts = re.sub(r"\(.*?\)", " ", name).split(",")
    words = tuple(word for part in (*parts[1:], parts[0]) for word in fold(part).split() if word not in _NOT_NAMES)
    return words or (fold(name),)


@lru_cache(_MEMO)
def likeness(first: str, second: str) -> int:
    """Rates two names. 3: the same. 2: one is a shorter form of the other. 1: only the surnames agree. 0: different."""
    short, long = sorted((name_words(first), name_words(second)), key=len)
    if sorted(short) == sorted(long) or "".join(short) == "".join(long):
        return 3
    for ticket, name in ((first, second), (second, first)):
        head, *running_mates = re.split(r"/| and | & ", ticket)
        if running_mates:
            return min(likeness(head, name), 2)
    if set(short) <= set(long) and (len(short) > 1 or short[0] in long[1:]):
        return 2
    if short[-1] != long[-1]:
        return 0
    return 2 if _same_given_name(short[0], long[0]) else 1


def _same_given_name(first: str, second: str) -> bool:
    short, long = sorted((first, second), key=len)
    return long.startswith(short) or long.startswith(_NICKNAMES.get(short, " "))


def main_parties(strength: Mapping[str, float]) -> list[str]:
    """The two strongest, or as many as there are, the stronger first. A tie goes by name."""
    return sorted(strength, key=lambda party: (-round(strength[party], 9), party))[:2]


def match_parties(ballot: Ballot, parties: Sequence[str]) -> list[int | None]:
    """For each candidate, which of `parties` is theirs; None if none is, or if a rival shares it, as in a primary."""
    known, own = list(map(party_key, parties)), list(map(ballot_party, ballot))
    return [known.index(key) if key and known.count(key) == own.count(key) == 1 else None for key in own]


def ballot_party(candidate: Candidate) -> str:
    """A candidate's party key. A list's or a measure's name serves where the feed gives no party."""
    return "other" if candidate.name == OTHER else party_key(candidate.party) or party_key(candidate.name)


def is_state(text: str) -> bool:
    """Whether it is the name or postal code of a US state."""
    name = fold(text).removeprefix("state of ").removeprefix("commonwealth of ").removesuffix(" state")
    return name in STATES or name in STATES.values()


def party_side(candidate: Candidate) -> str:
    """Whose a candidate's seat is, spelt alike in every race: their party's, or else their own."""
    return ballot_party(candidate) or candidate.name
