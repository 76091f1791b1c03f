"""Which race, unit or candidate an editor means by a few typed words."""

from collections.abc import Mapping, Sequence

from forecaster.election.errors import ForecasterError
from forecaster.matching.ids import likely_match, match_ids
from forecaster.matching.names import fold
from forecaster.text import first_few

_NAMED = 8


def pick(text: str, known: Mapping[str, Sequence[str]], what: str) -> str:
    """The one id that an editor means, given each id's other names. A near miss is suggested, and never taken."""
    if text in known:
        return text
    typed = fold(text).split()
    spellings = {key: [fold(name).split() for name in (key, *names)] for key, names in known.items()}
    for fits in (_is_same, _has_words, _has_beginnings) if typed else ():
        found = [key for key, names in spellings.items() if any(fits(typed, words) for words in names)]
        if len(found) == 1:
            return found[0]
        if found:
            raise ForecasterError(f"{text!r} fits more than one {what}: {_some(found, known)}. Say which.")
    if text in (same := match_ids([text], list(known))):
        return same[text]
    names = [name for key, others in known.items() for name in (key, *others) if name]
    surnames = [word for name in names for word in name.split()]
    hint = likely_match(text, names) or likely_match(text, surnames)
    raise ForecasterError(f"There is no {what} {text!r}{hint}; the choices are {_some(list(known), known) or 'none'}.")


def _is_same(typed: list[str], words: list[str]) -> bool:
    return "".join(map(_plain, typed)) == "".join(map(_plain, words))


def _has_words(typed: list[str], words: list[str]) -> bool:
    return set(map(_plain, typed)) <= set(map(_plain, words))


def _has_beginnings(typed: list[str], words: list[str]) -> bool:
    """Whether each typed word begins one of these. District 1 is not 12, and two letters are too few to go on."""
    return all(
        any(
            _plain(part) == _plain(word) or (len(part) > 2 and part.isalpha() and word.startswith(part))
            for word in words
        )
        for part in typed
    )


def _plain(word: str) -> str:
    return word.lstrip("0") or "0"


def _some(keys: list[str], known: Mapping[str, Sequence[str]]) -> str:
    def spelt(key: str) -> str:
        return repr(key) + next((f" ({name})" for name in known[key] if name and name != key), "")

    return first_few(keys, _NAMED, spelt)
