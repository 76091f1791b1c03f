"""Follows a mapping through a feed's files, a level at a time, to a table with a row for each count of votes."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from forecaster.election.arrays import Bools, Ints
from forecaster.election.errors import ForecasterError
from forecaster.feeds.collector import MOST_ROWS
from forecaster.feeds.readers.flat.keys import only
from forecaster.inputs.paths import FAILED, NodePath
from forecaster.inputs.settings.mapping import Cell, Level, Lookup
from forecaster.inputs.tables.columns import Column, Table, combined, groups
from forecaster.text import first_few

_PLAIN = {str, int, float, type(None)}
_NOT_A_VALUE = "(no single value)"
_LONGEST_TEXT = 1000  # characters, so that no reply can make a pattern slow
_FIGURES = {"expected_votes", "precincts_reporting", "precincts_total", "electorate"}
_PLACING = ("race", "race_id", "district", "listing", "round", "county", "unit")
_NEEDED = ("race", "candidate", "votes")


class _Items(NamedTuple):
    """One level's items in all the files, with what is known of each from there and above."""

    items: Sequence[Any]
    file: Ints
    columns: dict[str, Column]


@dataclass(slots=True)
class Unfolding:
    """The rows of some decoded files, and what went amiss on the way."""

    source: str
    files: Sequence[Any]
    is_preset: bool
    with_rows: set[int] = field(default_factory=set)  # files, as are the next two
    with_names: set[int] = field(default_factory=set)  # to look up
    with_empty_list: set[int] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)  # on paths that find nothing anywhere
    damage: list[str] = field(default_factory=list)  # on lists that are lost
    _headers: dict[str, str] = field(default_factory=dict)
    _size: int = 0

    def table(self, mapping: Level) -> Table:
        blocks = list(self._blocks(mapping, _Items(self.files, np.arange(len(self.files)), {})))
        roles = dict.fromkeys([*_NEEDED, *(role for block in blocks for role in block)])
        sizes = [len(block["votes"].codes) for block in blocks]
        columns = {
            role: _stacked(
                [block.get(role) or Column.same("", size) for block, size in zip(blocks, sizes, strict=True)]
            )
            for role in roles
        }
        return Table.of(self.source, columns, self._headers)

    def _blocks(self, level: Level, outer: _Items) -> Iterator[dict[str, Column]]:
        here = self._items(level, level.each, outer) if level.each else outer
        if not len(here.items):
            return
        own = {role: self._column(level, role, cell, here.items) for role, cell in level.cells.items()}
        if level.mode:
            own["mode"] = Column.same(level.mode, len(here.items))
        # A race's precincts are not its county's, nor a total's its mode's.
        places = own.keys() & {"county", "unit", *["mode"] * ("votes" in here.columns)}
        is_part = np.any([np.zeros(len(here.items), bool), *(own[role].where(bool) for role in places)], axis=0)
        columns = {
            role: only(column, ~is_part) if places and role in _FIGURES else column
            for role, column in here.columns.items()
        }
        if "votes" in own:
            columns.pop("votes", None)
        columns |= {role: _or_else(column, columns.get(role)) for role, column in own.items()}
        if own.keys() & {"race", "district"} and "candidate" not in columns:
            columns["listing"] = _listings(columns, len(here.items))
        if "votes" in own:
            rows = _in_split_places(columns, here.file) if level.mode else np.ones(len(here.items), bool)
            self.with_rows.update(np.unique(here.file[rows]).tolist())
            yield columns if rows.all() else {role: column[rows] for role, column in columns.items()}
        for inner in level.levels:
            yield from self._blocks(inner, _Items(here.items, here.file, columns))

    def _items(self, level: Level, each: NodePath, outer: _Items) -> _Items:
        items: list[Any] = []
        sizes = []
        for found in each.lists(outer.items):
            if found is None or found is FAILED:
                sizes.append(-1 if found is None else -2)
                continue
            items += found
            sizes.append(len(found))
            if self._size + len(items) > MOST_ROWS:
                raise ForecasterError(f"{self.source} comes to more than the limit of {MOST_ROWS:,} rows of counts.")
        self._size += len(items)
        size = np.array(sizes, np.int64)
        if each.text.isidentifier() or not self.is_preset:  # a preset's filter finds an empty list in any file
            self.with_empty_list.update(np.unique(outer.file[size == 0]).tolist())
        for place in self._places(outer, size == -2):
            self.damage.append(f"{place}: {each.text[:60]} is no list, so its votes are left out.")
        if (size == -1).all() and each.is_absent(outer.items):
            self.notes.append(self._nothing(level, "each", each, outer.items))
        elif "race" in outer.columns and "candidate" in level.cells:
            self.notes += [f"{place}: there is no {each.text[:60]}." for place in self._places(outer, size == -1)]
        parent = np.arange(len(size)).repeat(np.maximum(size, 0))
        return _Items(items, outer.file[parent], {role: column[parent] for role, column in outer.columns.items()})

    def _places(self, outer: _Items, chosen: Bools) -> list[str]:
        rows = np.flatnonzero(chosen)[:3]
        races = outer.columns["race"][rows].texts() if "race" in outer.columns else [""] * len(rows)
        return [self.source + f", race {race[:80]!r}" * bool(race) for race in races]

    def _column(self, level: Level, role: str, cell: Cell, items: Sequence[Any]) -> Column:
        self._headers.setdefault(role, cell.path.text[:40])
        column = _texts(cell.path.values(items))
        if not any(column.values) and cell.path.is_absent(items):
            self.notes.append(self._nothing(level, level.mode or role, cell.path, items))
            if role in _NEEDED and not level.mode:
                raise ForecasterError(self.notes[-1])
        if cell.lookup:
            names = self._names(level, cell.lookup)
            column = column.map(lambda text: names.get(text, ""))
        if remove := cell.remove:
            column = column.map(lambda text: remove.sub("", text).strip())
        if pattern := cell.pattern:
            # A figure that does not match is kept, so that it is unreadable and not a zero.
            column = column.map(
                lambda text: (
                    (said[said.lastindex or 0] or "").strip()
                    if (said := pattern.search(text))
                    else text * (role == "votes")
                )
            )
        return column

    def _names(self, level: Level, lookup: Lookup) -> dict[str, str]:
        lists = {at: found for at, found in enumerate(lookup.among.lists(self.files)) if found and found is not FAILED}
        self.with_names.update(lists)
        items = [item for found in lists.values() for item in found]
        if not items:
            hint = "If another file lists the names, give it as a companion."
            raise ForecasterError(f"{self._nothing(level, 'among', lookup.among, self.files)} {hint}")
        pairs = dict.fromkeys(zip(*(_texts(path.values(items)).texts() for path in lookup[1:]), strict=True))
        names = {key: name for key, name in pairs if name}
        if unclear := list(dict.fromkeys(key for key, name in pairs if name and names[key] != name)):
            where = f"{lookup.among.text[:60]!r}, the among of [{level.name}]"
            self.damage.append(f"{self.source}: {where}, gives the id {first_few(unclear, 3, repr)} two meanings.")
            if 2 * len(unclear) > len(names):
                raise ForecasterError(self.damage[-1])
        return names | dict.fromkeys(unclear, "")

    def _nothing(self, level: Level, key: str, path: NodePath, items: Sequence[Any]) -> str:
        there = first_few([name[:40] for name in path.keys(items[0])], 20, repr) or "nothing"
        return f"{self.source}: {path.text[:60]!r}, the {key} of [{level.name}], finds nothing; that level has {there}."


def _texts(values: list[Any]) -> Column:
    if not set(map(type, values)) <= _PLAIN:  # true would pass for 1, and a list cannot be a key
        values = [value if type(value) in _PLAIN else _word(value) for value in values]
    column = Column.of(values)
    return Column(list(map(_text, column.values)), column.codes)


def _word(value: object) -> str:
    """JMESPath's conditions give false or an empty list for "no"."""
    return "true" if value is True else _NOT_A_VALUE if value else ""


def _text(value: str | float | None) -> str:
    if isinstance(value, str):
        return unicodedata.normalize("NFC", " ".join(value[:_LONGEST_TEXT].split()))
    return "" if value is None else str(value).removesuffix(".0")


def _or_else(own: Column, outer: Column | None) -> Column:
    return combined(lambda text, other: text or other, own, outer) if outer and not all(own.values) else own


def _in_split_places(columns: dict[str, Column], file: Ints) -> Bools:
    """The rows of places where anybody has a figure for a mode. A blank beside one is judged as any missing count."""
    filled = columns["votes"].where(bool)
    if filled.all() or not filled.any():
        return filled
    place = groups(file, *(columns[role].map(str).codes for role in _PLACING if role in columns))[1]
    return np.isin(place, place[filled])


def _listings(columns: dict[str, Column], size: int) -> Column:
    """Numbers the items that have the same title and place."""
    keys = [columns[role].map(str).codes for role in ("race", "district", "county", "unit", "mode") if role in columns]
    group = groups(*keys)[1]
    order, number = np.argsort(group, kind="stable"), np.empty(size, np.int32)
    number[order] = np.arange(size) - np.searchsorted(group[order], group[order])
    return Column([str(each + 1) for each in range(number.max() + 1)], number)


def _stacked(columns: list[Column]) -> Column:
    texts = Column.of([text for column in columns for text in column.values])
    starts = np.cumsum([0, *(len(column.values) for column in columns)])
    codes = (texts.codes[start:][column.codes] for start, column in zip(starts, columns, strict=False))
    return Column(texts.values or [""], np.concatenate([np.empty(0, np.int32), *codes]))
