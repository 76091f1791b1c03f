"""The outline of a JSON or XML file that no format knows, and a first guess at its mapping."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from forecaster.feeds.readers.nested.reader import decoded
from forecaster.inputs.tables.values import bare_number
from forecaster.text import count_of

_SAMPLE = 200  # items of each list
_DEEPEST = 12
_MOST_KEYS = 60  # of a list's items
_MOST_LISTS = 60
_MOST_LINES = 60
_NAME = r"(display|full|ballot)?(name|title|text|label)"
_PLACE = r"count(y|ies)|parish|localit|jurisdiction"
_SMALL_PLACE = r"precinct|ward|town|municipalit|unit|area"
# Each role's keys, the likeliest first. A key is tried in lower case, without punctuation.
_COUNTS: dict[str, tuple[str, ...]] = {
    "votes": ("(cand(idate)?|num)?votes?(count|received)?", "totalvotes?|votes?(total|cast)", "count|total|tally|v"),
    "precincts_reporting": ("(precincts?)(reporting|reported|in|counted)|report(ing|ed)(precincts|units)?",),
    "precincts_total": ("total(precincts|units)|precincts(total|participating)?|numprecincts",),
    "seats": ("seats|votefor|numberelected",),
}
_WORDS: dict[str, tuple[str, ...]] = {
    "race": (f"(race|contest|office)({_NAME})?",),
    "county": (f"({_PLACE})({_NAME})?",),
    "unit": (f"({_SMALL_PLACE})({_NAME})?",),
    "candidate": (f"(cand(idate)?|choice|option)({_NAME})?",),
    "party": ("(political)?party(name|code|abbr\\w*)?",),
    "precincts_reporting": ("(precincts?)?report(ing|ed)|precincts",),
    "time": ("timestamp|(last)?updated?(at|time)?|generated(at)?|asof",),
}
_LISTS_OF = {
    "mode": "mode|method|type",
    "candidate": "cand|choice|option|part(y|ies)",
    "race": "race|contest|office|ballotitem",
    "county": _PLACE,
    "unit": _SMALL_PLACE,
}
_NEEDED = {"race": "the race's title", "candidate": "the candidate's name", "votes": "the candidate's votes"}


@dataclass(slots=True)
class Outline:
    """One list of the file."""

    each: str  # its path from the list above; empty for the file itself
    size: int
    examples: dict[str, str] = field(default_factory=dict)  # by path
    lists: list["Outline"] = field(default_factory=list)

    def lines(self, depth: int = 0) -> Iterator[str]:
        if self.each:
            yield f"{'    ' * (depth - 1)}{self.each}: a list, with {count_of(self.size, 'item')} in the first"
        yield from (f"{'    ' * depth}{path} = {text[:50]!r}" for path, text in self.examples.items())
        for inner in self.lists:
            yield from inner.lines(depth + 1)

    def chains(self) -> Iterator[list["Outline"]]:
        yield [self]
        yield from ([self, *chain] for inner in self.lists for chain in inner.chains())


def outline_of(language: str, data: bytes, source: str) -> Outline:
    room = iter(range(_MOST_LISTS))

    def outline(each: str, size: int, items: Sequence[Any], depth: int) -> Outline:
        own, lists, sizes = Outline(each, size), dict[str, list[Any]](), dict[str, int]()
        for item in items[:_SAMPLE]:
            for path, found in islice((_in_json if language == "json" else _in_xml)(item, ""), _MOST_KEYS):
                if isinstance(found, list):
                    sizes[path] = sizes.get(path) or len(found)
                    lists.setdefault(path, []).extend(found[:_SAMPLE])
                elif len(own.examples) < _MOST_KEYS or path in own.examples:
                    own.examples[path] = own.examples.get(path) or found
        for path, inner in lists.items() if depth < _DEEPEST else ():
            own.lists += [outline(path, sizes[path], inner, depth + 1)] if next(room, None) is not None else []
        return own

    return outline("", 1, [decoded(language, data, source)], 0)


def _in_json(value: Any, path: str) -> Iterator[tuple[str, str | list[Any]]]:
    if isinstance(value, list):
        yield path or "@", value
    elif not isinstance(value, dict):
        yield path or "@", "" if value is None else value if isinstance(value, str) else json.dumps(value)
    elif value and all(isinstance(item, dict) and re.search(r"\d", key) for key, item in value.items()):
        yield f"{path}.*".removeprefix("."), list(value.values())  # keyed by id
    elif path.count(".") < _DEEPEST:
        for key, item in value.items():
            name = key if key.isascii() and key.isidentifier() else json.dumps(key)
            yield from _in_json(item, f"{path}.{name}".removeprefix("."))


def _in_xml(element: Any, path: str) -> Iterator[tuple[str, str | list[Any]]]:
    """An element that holds anything is taken for a list, as a second one may come during the night."""
    yield from ((f"@{name}", text) for name, text in element.attrib.items() if "{" not in name)
    if not len(element) and (element.text or "").strip():
        yield ".", element.text.strip()
    by_tag: dict[str, list[Any]] = {}
    for child in islice(element, 100 * _SAMPLE):
        by_tag.setdefault(child.tag, []).append(child)
    for tag, (first, *others) in by_tag.items():
        yield tag, [first, *others] if others or len(first) or first.attrib else (first.text or "").strip()


def shown(outline: Outline) -> Iterator[str]:
    lines = list(outline.lines())
    yield from (f"    {line}" for line in lines[:_MOST_LINES])
    yield from [f"    And {count_of(len(lines) - _MOST_LINES, 'more line')}."] if lines[_MOST_LINES:] else []


def mapping_lines(outline: Outline) -> Iterator[str]:
    """The config's sections for the likeliest chain of lists. What could not be guessed is left as a comment."""
    guesses = [(chain, _guessed(chain)) for chain in outline.chains()]
    chain, roles = max(guesses, key=lambda guess: _merit(*guess))
    missing, name = [role for role in _NEEDED if not any(role in own for own in roles)], "feeds.mapping"
    for at, (level, own) in enumerate(zip(chain, roles, strict=True)):
        name += f".{_key(level.each).lower() or 'items'}" if at else ""
        yield from ("", f"[{name}]")
        yield from [f"each = {_quoted(level.each)}"] if at else []
        yield from (f"{role} = {_quoted(path)}  # {level.examples[path][:40]!r}" for role, path in own.items())
        for role in missing:
            if at == max(len(chain) - 1 - (role == "race"), 0):
                yield f'# {role} = "?"  # finish this: the path to {_NEEDED[role]}'


def _merit(chain: list[Outline], roles: list[dict[str, str]]) -> tuple[bool, int, int, int]:
    found = {role for own in roles for role in own}
    return "votes" in roles[-1], len(found & _NEEDED.keys()), len(found & {"county", "unit"}), len(chain) * (not found)


def _guessed(chain: list[Outline]) -> list[dict[str, str]]:
    """Each level's paths by role: by its keys' own names, or else a plain `name` by what its list is called."""
    roles: list[dict[str, str]] = [{} for _ in chain]

    def take(at: int, role: str, patterns: Sequence[str], is_count: bool = False) -> None:
        free = [path for path in chain[at].examples if path not in roles[at].values()]
        kind = [path for path in free if _is_count(chain[at].examples[path]) == is_count]
        fits = (path for pattern in patterns for path in kind if re.fullmatch(pattern, _key(path).lower()))
        if not any(role in own for own in roles) and (path := next(fits, None)):
            roles[at][role] = path

    last, names = len(chain) - 1, [f"(.*{_NAME})", "n"]
    for at in range(last, -1, -1):
        for role, patterns in _WORDS.items():
            take(at, role, patterns)
        for role, patterns in _COUNTS.items():
            take(at, role, patterns if role != "votes" or at == last else (), is_count=True)
        for role, pattern in _LISTS_OF.items():
            if re.search(pattern, _key(chain[at].each).lower()) and "group" not in chain[at].each.lower():
                take(at, role, names)
    take(last, "candidate", names)
    take(max(last - 1, 0), "race", names if last > 1 else ())
    return roles


def _is_count(text: str) -> bool:
    return re.fullmatch(r"\d[\d,]*", bare_number(text)) is not None and "%" not in text


def _key(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "", path)


def _quoted(path: str) -> str:
    return f"'{path}'" if '"' in path and "'" not in path else json.dumps(path)
