"""Finds two names that are likely to be one candidate's, or one place's."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import combinations

from forecaster.election.race import Ballot, is_candidate
from forecaster.matching.ids import match_ids
from forecaster.matching.names import fold, likeness, name_words, party_key

_ALIKE = 0.66  # of the letters of the words in which two names differ
_SHORTEST_PLACE = 4  # letters in a word that can be misspelt, so that Ward A is not Ward B


@lru_cache(1 << 14)
def alike_candidates(ballot: Ballot) -> tuple[tuple[int, int], ...]:
    """The pairs of indices on a ballot whose names are alike."""
    people = [(at, name, party_key(party)) for at, (name, party) in enumerate(ballot) if is_candidate(name)]
    return tuple(
        (at, other_at)
        for (at, name, party), (other_at, other, other_party) in combinations(people, 2)
        if (party == other_party or not (party and other_party)) and is_alike(name, other)
    )


def is_alike(first: str, second: str) -> bool:
    if numbers_in(first) != numbers_in(second):
        return False
    words, others = name_words(first), name_words(second)
    own, theirs = ("".join(word for word in one if word not in two) for one, two in ((words, others), (others, words)))
    match = SequenceMatcher(None, own, theirs)
    return likeness(first, second) >= 2 or (match.quick_ratio() >= _ALIKE and match.ratio() >= _ALIKE)


def numbers_in(name: str) -> tuple[str, ...]:
    return tuple(number.lstrip("0") for number in re.findall(r"\d+", name))


def earlier_spelling(unit: str, earlier: Sequence[str]) -> tuple[str, bool]:
    """The one earlier id that this may be, if any, and whether it is only respelt and not a letter off."""
    same = match_ids([unit], earlier)
    alike = list(same.values()) or [old for old in earlier if _is_one_letter_off(old, unit)]
    return alike[0] if len(alike) == 1 else "", bool(same)


def _is_one_letter_off(first: str, second: str) -> bool:
    """Whether two units' names differ only by a letter that is added, changed or swapped, in a word of some length."""
    words, others = fold(first).split(), fold(second).split()
    if len(words) != len(others) or len(pairs := [(a, b) for a, b in zip(words, others, strict=True) if a != b]) != 1:
        return False
    short, long = sorted(pairs[0], key=len)
    if len(long) < _SHORTEST_PLACE or not (short + long).isalpha() or not long.strip("ivx"):
        return False
    at = next((at for at, letter in enumerate(short) if letter != long[at]), len(short))
    if len(short) < len(long):
        return short[at:] == long[at + 1 :]
    is_swapped = short[at : at + 2] == long[at : at + 2][::-1] and short[at + 2 :] == long[at + 2 :]
    return is_swapped or (at > 0 and short[at + 1 :] == long[at + 1 :])
