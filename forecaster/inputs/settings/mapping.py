"""[feeds.mapping]: where a JSON or XML reply keeps its races, places, candidates and votes."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from forecaster.inputs.paths import LANGUAGES, NodePath
from forecaster.inputs.settings.section import suggestion
from forecaster.inputs.spellings import MODES

ROLES = (
    *("race", "race_id", "district", "election", "round", "seats", "rule", "threshold", "slice_of"),
    *("seat_method", "levelling_seats", "county", "unit", "mode"),
    *("candidate", "candidate_id", "first_name", "party", "incumbent", "votes", "share"),
    *("expected_votes", "precincts_reporting", "precincts_total", "electorate", "status", "test", "time"),
)
# Keys of [feeds.columns] that are no paths, and that the top of a mapping may also have.
_SETTINGS = ("race_name", "zone", "day_first", "precincts", "primary", "level", "county_races")
_PARTS = ("path", "pattern", "remove", "among", "id", "take")
_MOST_LEVELS = 20


class Lookup(NamedTuple):
    """A list elsewhere in the feed that says what an id stands for."""

    among: NodePath
    id: NodePath
    take: NodePath


class Cell(NamedTuple):
    """How one role's text is got from an item."""

    path: NodePath
    lookup: Lookup | None = None
    pattern: re.Pattern[str] | None = None
    remove: re.Pattern[str] | None = None


@dataclass(frozen=True, slots=True)
class Level:
    """A list of items in the reply, such as each race's candidates. One with `votes` gives a row for each item."""

    name: str  # as in the config's brackets
    each: NodePath | None  # None: the items of the level above
    cells: Mapping[str, Cell]
    levels: tuple["Level", ...]
    mode: str = ""  # it stands for a key such as `mail`

    def walk(self) -> Iterator["Level"]:
        yield self
        for level in self.levels:
            yield from level.walk()

    @property
    def gives_rows(self) -> bool:
        return any("votes" in level.cells for level in self.walk())


def settings_of(table: Mapping[str, Any]) -> dict[str, Any]:
    """A section may have a setting's name, as a list of precincts does."""
    return {key: value for key, value in table.items() if key in _SETTINGS and not isinstance(value, dict)}


def parse_mapping(table: Mapping[str, Any], language: str) -> Level:
    """Raises ValueError with the rest of a sentence about the mapping."""
    settings = settings_of(table)
    top = _level({key: value for key, value in table.items() if key not in settings}, "feeds.mapping", language)
    if not top.gives_rows:
        raise ValueError("has no 'votes'; give the path to a candidate's votes")
    _check_rows(top, {"race"} if "race_name" in settings else set())
    return top


def _check_rows(level: Level, known: set[str]) -> None:
    known = known | level.cells.keys()
    if not level.gives_rows:
        raise ValueError(f"has no 'votes' in [{level.name}] or below it, so that section would be of no use")
    for role in ("race", "candidate") if "votes" in level.cells else ():
        if role not in known:
            raise ValueError(f"has no {role!r} for the votes in [{level.name}]; give its path there or above")
    for inner in level.levels:
        _check_rows(inner, known)


def _level(table: Mapping[str, Any], name: str, language: str) -> Level:
    if name.count(".") > _MOST_LEVELS:
        raise ValueError(f"is nested past the limit of {_MOST_LEVELS} levels")
    each, cells, levels = None, {}, []
    for key, value in table.items():
        place = f"{key!r} in [{name}]"
        is_section = isinstance(value, dict) and "path" not in value
        if key == "each":
            each = _path(value, place, language)
        elif is_section:
            levels.append(_level(value, f"{name}.{key}", language))
        elif key in ROLES:
            cells[key] = _cell(value, place, language)
        elif key in MODES:
            levels.append(Level(name, None, {"votes": _cell(value, place, language)}, (), mode=key))
        elif key in _SETTINGS:
            raise ValueError(f"has {place}, which belongs at the top, in [feeds.mapping]")
        else:
            raise ValueError(f"has {place}, which is not a known key; {suggestion(key, ['each', *ROLES, *MODES])}")
    return Level(name, each, cells, tuple(levels))


def _cell(value: object, place: str, language: str) -> Cell:
    if not isinstance(value, dict):
        return Cell(_path(value, place, language))
    for key in value:
        if key not in _PARTS:
            raise ValueError(f"has {key!r} in {place}, which is not a known key; {suggestion(key, _PARTS)}")
    paths = [_path(value[key], f"{key!r} in {place}", language) for key in Lookup._fields if key in value]
    if paths and len(paths) < len(Lookup._fields):
        raise ValueError(f"looks up {place}, and so needs all of 'among', 'id' and 'take'")
    pattern, remove = (_pattern(value.get(key), f"{key!r} in {place}") for key in ("pattern", "remove"))
    return Cell(_path(value["path"], place, language), Lookup(*paths) if paths else None, pattern, remove)


def _path(text: object, place: str, language: str) -> NodePath:
    if not isinstance(text, str) or not text.strip():
        raise ValueError(f"needs a path in quotes for {place}")
    try:
        return LANGUAGES[language](text.strip())
    except ValueError as error:
        raise ValueError(f"has {place}, which {error}") from None


def _pattern(text: Any, place: str) -> re.Pattern[str] | None:
    try:
        return None if text is None else re.compile(text)
    except (re.error, TypeError) as error:
        raise ValueError(f"has {place}, which is not a regular expression ({error})") from None
