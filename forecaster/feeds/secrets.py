"""Keeps a feed's address and keys out of what is stored or shown of its replies, and from other programs."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self
from urllib.parse import quote, unquote, unquote_plus, urlsplit

from forecaster.inputs.config import Config
from forecaster.inputs.settings.feeds import SourceSection

AP_KEY_VARIABLE = "AP_API_KEY"
_KEY_NAME = re.compile(r"key|token|secret|pass|auth|sig|credential", re.IGNORECASE)
_SESSION = re.compile(r"cookie|session", re.IGNORECASE)
_KEY_LABEL = re.compile(r"(?i)(api|access|auth)?[-_]?(key|token|secret|auth|password)s?")
# A part of a name that people wrote: a few words, a year or a date, or a small number.
_NAME_PART = re.compile(r"([A-Z]?[a-z]{2,14}|[A-Z]{1,14}|(19|20)\d\d(\d\d){0,5}(?!\d)|\d\d?(?!\d))")
_SHORTEST_UNLABELLED = 10  # characters of a key in a path that nothing marks as one
_SHORTEST = 6  # characters; hiding anything shorter would damage ordinary text
HIDDEN = "[hidden]"


@dataclass(frozen=True, slots=True)
class Keys:
    """The feeds' keys, to keep from a program that the daemon starts and from what that program says."""

    variables: frozenset[str] = frozenset()
    values: frozenset[str] = field(default=frozenset(), repr=False)

    @classmethod
    def of(cls, sources: Iterable[SourceSection], earlier: Self | None = None) -> Self:
        """A key stays secret after its feed has left the config, so the `earlier` ones are kept."""
        variables, values = ({*earlier.variables}, {*earlier.values}) if earlier else ({AP_KEY_VARIABLE}, set())
        for source in sources:
            variables.update(filter(None, [source.key_env]))
            values.update(keys_in(source.addresses), keys_in_headers(secret_headers(source)))
        values.update(os.environ.get(name, "").strip() for name in variables)
        return cls(frozenset(variables), frozenset(values))

    @classmethod
    def of_config(cls, config: Config, earlier: Self | None = None) -> Self:
        """The feeds' keys, and the addresses that alerts are sent to."""
        keys, variables = cls.of(config.sources.values(), earlier), {each.address_env for each in config.notify}
        return cls(keys.variables | variables, keys.values | {os.environ.get(name, "").strip() for name in variables})

    def hide(self, text: bytes) -> bytes:
        return without(text, list(self.values))

    def environment(self) -> dict[str, str]:
        """This process's environment, less the variables that hold a key under any name."""
        spellings = _spellings(list(self.values))
        others = ((name, value) for name, value in os.environ.items() if name not in self.variables)
        return {name: value for name, value in others if not any(key in value for key in spellings)}


def without_keys(body: bytes, urls: Sequence[str]) -> bytes:
    """Hides only what looks like a key, as the rest of an address can be real data."""
    return without(body, keys_in(urls))


def keys_in(urls: Sequence[str]) -> list[str]:
    named = [value for url in urls for name, value in _parameters(url) if _KEY_NAME.search(name)]
    rest = (key for url in urls for key in (urlsplit(url).password, *_keys_in_path(url)))
    return list(filter(None, [*named, *rest]))


def secret_headers(source: SourceSection) -> dict[str, str]:
    return {name: text for name, text in source.headers.items() if _KEY_NAME.search(name) or _SESSION.search(name)}


def keys_in_headers(headers: Mapping[str, str]) -> list[str]:
    """Each value, and what follows a `Bearer` or a cookie's name in it, as a server may repeat only that."""
    pieces = (piece for text in headers.values() for piece in re.findall(r"[ =]([^ =;]+)=*(?:;|$)", text))
    return [*headers.values(), *(piece for piece in pieces if len(piece) >= _SHORTEST_UNLABELLED)]


def _keys_in_path(url: str) -> Iterator[str]:
    """Each segment that follows a word like `key`, or that no person would have chosen as a name."""
    pieces = re.split(r"[/;=:]", urlsplit(url).path) if "://" in url else []
    for before, piece in pairwise(["", *pieces]):
        stem = re.sub(r"(\.[A-Za-z]{2,4})+$", "", piece)
        if _KEY_LABEL.fullmatch(before) or (len(stem) >= _SHORTEST_UNLABELLED and not _is_name(unquote(stem))):
            yield stem


def _is_name(text: str) -> bool:
    for word in re.split(r"[\W_]+", text):
        parts = [match[0] for match in _NAME_PART.finditer(word)]
        is_words = "".join(parts) == word and (len(parts) <= 2 or len(word) >= 3 * len(parts))
        if _KEY_LABEL.match(word) or not (is_words or len(word) <= 3 or not word.isascii()):
            return False
    return True


def without(body: bytes, secrets: list[str]) -> bytes:
    for secret in _spellings(secrets):
        body = body.replace(secret.encode(), HIDDEN.encode())
    return body


def without_address(text: str, urls: Sequence[str]) -> str:
    """Hides every part of the addresses, for text that is not data: an error page, or a message that quotes one."""
    pieces: list[str | None] = []
    for url, parts in zip(urls, map(urlsplit, urls), strict=True):
        values = [value or name for name, value in _parameters(url)]
        pieces += [url, parts.hostname, parts.username, parts.password, parts.path, parts.query, *values]
        pieces += _keys_in_path(url)
    for secret in _spellings([piece for piece in pieces if piece]):
        text = text.replace(secret, HIDDEN)
    return text


def _parameters(url: str) -> list[tuple[str, str]]:
    return [(name, value) for name, _, value in (pair.partition("=") for pair in urlsplit(url).query.split("&"))]


def _spellings(secrets: list[str]) -> list[str]:
    forms = {form for text in secrets for form in (text, unquote(text), unquote_plus(text), quote(unquote(text), ""))}
    forms |= {form.replace("/", r"\/") for form in forms}  # as some servers write JSON
    return sorted((form for form in forms if len(form) >= _SHORTEST), key=lambda form: (-len(form), form))
