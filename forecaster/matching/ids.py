"""Matches the ids of units and races, which spreadsheets and publishers respell."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache

from forecaster.election.election import WITHIN
from forecaster.matching.names import fold
from forecaster.text import first_few

NO_PRECINCT = "no precinct"  # the unit of a county's votes that are counted centrally

_NAMED = 8  # ids in one sentence
_SEARCHED = 2000  # spare ids searched for a likely match
_IN_FULL = {"st": "saint", "ste": "sainte", "ft": "fort", "mt": "mount", "twp": "township", "co": "county"}
_IN_FULL["cty"] = "county"
_FILLERS = {"precinct", "pct", "and"}
_KIND = re.compile(r"^(county|city|town|township|village) of | (county|parish|borough|city|town|township|village)$")

_Texts = Callable[[str], set[str]]  # what a unit is known by
_Keys = Callable[[str], Iterable[object]]


def match_ids(
    feed_units: Sequence[str],
    known_units: Sequence[str],
    known_names: Sequence[str] = (),
    feed_names: Sequence[str] = (),
) -> dict[str, str]:
    """The known id of each feed id that has one: the same id, else the only one that is that id or name respelt.

    Where both sides name their units, names come first, as two publishers can give one number to different places.
    """
    known = set(known_units)
    own, theirs = dict(zip(feed_units, feed_names, strict=False)), dict(zip(known_units, known_names, strict=False))
    found = {unit: unit for unit in feed_units if unit in known and own.get(unit, "") == theirs.get(unit, "")}

    def join(texts: _Texts, their_texts: _Texts) -> None:
        for keys, their_keys in _LOOSER_AND_LOOSER:
            unmatched, spare = set(feed_units).difference(found, [""]), known.difference(found.values(), [""])
            if unmatched and spare:
                found.update(_only_pairs(_by_key(unmatched, texts, keys), _by_key(spare, their_texts, their_keys)))

    if own and theirs:
        join(lambda unit: {own.get(unit, "")}, lambda unit: {theirs.get(unit, "")})
    found |= {unit: unit for unit in known.intersection(feed_units) - found.keys() - set(found.values())}
    join(lambda unit: {unit}, lambda unit: {unit})
    if own or theirs:
        join(lambda unit: {unit, own.get(unit, "")}, lambda unit: {unit, theirs.get(unit, "")})
    return found


def _by_key(units: Iterable[str], texts: _Texts, keys: _Keys) -> dict[object, set[str]]:
    having = defaultdict(set)
    for unit in units:
        for text in filter(None, texts(unit)):
            for key in keys(text):
                having[key].add(unit)
    return having


def _only_pairs(claims: Mapping[object, set[str]], offers: Mapping[object, set[str]]) -> list[tuple[str, str]]:
    """The pairs that share a key, where neither shares one with anything else."""
    pairs, doubted, doubted_offers = set(), set(), set()
    for key in claims.keys() & offers.keys():
        if len(claims[key]) == len(offers[key]) == 1:
            pairs.add((*claims[key], *offers[key]))
        else:
            doubted |= claims[key]
            doubted_offers |= offers[key]
    claimed, offered = Counter(unit for unit, _ in pairs), Counter(other for _, other in pairs)
    return [
        (unit, other)
        for unit, other in pairs
        if claimed[unit] == offered[other] == 1 and unit not in doubted and other not in doubted_offers
    ]


def id_notes(
    ids: Iterable[str],
    found: Mapping[str, str],
    known: Iterable[str],
    kind: str = "unit",
    source: str = "the feed",
    target: str = "your files",
) -> tuple[str, ...]:
    """Sentences on those of `ids` that were `found` among the `known` under another spelling, or not at all."""
    ids, known = sorted(set(ids) - {""}), set(known) - {""}
    notes = []
    if respelt := [own for own in ids if found.get(own, own) != own]:
        pairs = first_few(respelt, _NAMED, lambda own: f"'{own}' to '{found[own]}'")
        notes.append(f"Matched {kind} ids in {source} to {target}, though they are spelt differently: {pairs}.")
    if known and (missing := [own for own in ids if own not in found]):
        spare = sorted(known.difference(map(found.get, ids)))
        named = first_few(missing, _NAMED, lambda own: f"'{own}'{likely_match(own, spare)}")
        notes.append(f"These {kind} ids are in {source} but not in {target}: {named}.")
    return tuple(notes)


def likely_match(text: str, spare: Sequence[str]) -> str:
    """A hint at what was meant, like ` (perhaps '…')`, or nothing."""
    close = [other for other in spare if _plain(other) == _plain(text)]
    if not close:
        folded = {fold(other): other for other in spare[:_SEARCHED]}
        close = [other for words, other in folded.items() if _extends(words, fold(text))][:3]
        close = close or [folded[words] for words in get_close_matches(fold(text), folded, n=1, cutoff=0.75)]
    return f" (perhaps {' or '.join(map(repr, close[:3]))})" if close else ""


def _extends(first: str, second: str) -> bool:
    short, long = sorted((first, second), key=len)
    return bool(short) and (
        f" {short} " in f" {long} " or (short.isdecimal() and len(short) > 2 and long.endswith(short))
    )


@lru_cache(1 << 16)
def _plain(text: str) -> str:
    """An id in plain form, so that `01001`, `1001` and `1001.0` are alike."""
    return re.sub(r"(?<![\d.])0+(?=\d)|(?<=\d)\.0$", "", " ".join(text.casefold().split()))


@lru_cache(1 << 16)
def _worded(text: str) -> tuple[str, str]:
    """A place's words run together, with and without its kind: `St. Mary's Co.` is saintmaryscounty, saintmarys."""
    place, _, inside = _plain(text).partition(WITHIN)
    words, rest = (
        " ".join(_IN_FULL.get(w, w) for w in fold(part).split() if w not in _FILLERS) for part in (place, inside)
    )
    words = re.sub(r"^(\w+) of (.+)", r"\2 \1", words) if _KIND.match(words) else words
    full, bare = (re.sub(r"(?<!\d) | (?!\d)", "", f"{part}/{rest}") for part in (words, _KIND.sub("", words)))
    return (full, bare) if words and not place.startswith("-") else (text, text)


# Each pair gives the keys of a feed's text and of a known one. In the last, only one side may lose its kind:
# `Teal` is `Teal County`, but `Teal City` is not.
_LOOSER_AND_LOOSER: tuple[tuple[_Keys, _Keys], ...] = (
    (lambda text: [_plain(text)],) * 2,
    (lambda text: _worded(text)[:1],) * 2,
    (lambda text: enumerate(_worded(text)), lambda text: enumerate(reversed(_worded(text)))),
)
