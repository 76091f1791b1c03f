"""A table in memory. A column keeps each distinct text once, so a value is parsed once however often it occurs."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain, count
from math import inf
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray
from propcache import cached_property

from forecaster.election.arrays import Bools, Floats, Ints, Texts
from forecaster.election.errors import ForecasterError
from forecaster.inputs.tables.values import (
    BLANKS,
    bare_number,
    day_comes_first,
    decimal_marks,
    parse_number,
    parse_time,
    reads_either_way,
)

Key = str | int  # a column's name in the reader's spellings, or its place in the header
_NAMING = ("race", "district", "county", "unit", "mode", "candidate")
_SPARSEST = 8  # possible keys for each row


@dataclass(frozen=True, slots=True, eq=False)
class Column:
    values: list[str]
    codes: NDArray[np.int32]  # each row's place in `values`
    typed: Sequence[str] = ()  # the values before they were trimmed

    @classmethod
    def of(cls, texts: Sequence[Any]) -> Self:
        codes = dict(zip(dict.fromkeys(texts), count(), strict=False))
        return cls(list(codes), np.fromiter(map(codes.__getitem__, texts), np.int32, len(texts)))

    @classmethod
    def same(cls, text: str, size: int) -> Self:
        return cls([text], np.zeros(size, np.int32))

    def __getitem__(self, rows: Bools | Ints) -> Self:
        return type(self)(self.values, self.codes[rows], self.typed)

    def where(self, test: Callable[[str], object]) -> Bools:
        return np.fromiter(map(test, self.values), bool, len(self.values)).take(self.codes)

    def texts(self) -> Texts:
        return np.array(self.values, object).take(self.codes)

    def used(self) -> list[int]:
        is_used = np.zeros(len(self.values), bool)
        is_used[self.codes] = True
        return is_used.nonzero()[0].tolist()

    def distinct(self) -> list[str]:
        return [self.values[code] for code in self.used()]

    def restorer_of_spaces(self) -> Callable[[str], str]:
        """Gives back a stray space to a name that always has it, since other tables of the same source will too."""
        typed = defaultdict(set)
        for code in self.used() if self.typed else ():
            typed[self.values[code]].add(self.typed[code])
        padded = {value: min(ways) for value, ways in typed.items() if len(ways) == 1 and min(ways) == f" {value}"}
        return lambda value: padded.get(value, value) if 2 * len(padded) <= len(typed) > 1 else value

    def map(self, change: Callable[[str], str]) -> "Column":
        """The column with its values changed, merged and sorted, so that codes compare as their texts do."""
        changed = list(map(change, self.values))
        values = sorted(set(changed))
        positions = dict(zip(values, count(), strict=False))
        return Column(values, np.fromiter(map(positions.__getitem__, changed), np.int32, len(changed)).take(self.codes))


@dataclass(frozen=True, eq=False)
class Table:
    """A column that the file lacks reads as blank."""

    source: str
    headers: tuple[str, ...]
    columns: tuple[Column, ...]
    positions: Mapping[str, int]
    rows: Ints  # each row's number in the file, as a spreadsheet would show it
    separator: str
    broken: Column  # why a row does not line up with the header; only a feed's table keeps such rows
    naming: Callable[[int], str] | None = None  # says where a row's number is, in a file that has no rows to count

    @classmethod
    def of(cls, source: str, columns: Mapping[str, Column], headers: Mapping[str, str]) -> Self:
        """A table that was put together from a nested file or a page. Messages name a row by what is in it."""

        def naming(row: int) -> str:
            cells = ((key, columns[key][np.array([row])].texts()[0]) for key in _NAMING if key in columns)
            return ", ".join(f"{key} {text[:80]!r}" for key, text in cells if text) or f"item {row + 1}"

        size = len(next(iter(columns.values())).codes)
        names, positions = tuple(headers.get(key, key) for key in columns), {key: at for at, key in enumerate(columns)}
        return cls(source, names, (*columns.values(),), positions, np.arange(size), "", Column.same("", size), naming)

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, name: str) -> bool:
        return name in self.positions

    def select(self, rows: Bools | Ints) -> Self:
        columns = tuple(column[rows] for column in self.columns)
        return replace(self, columns=columns, rows=self.rows[rows], broken=self.broken[rows])

    def rewritten(self, key: Key, change: Callable[[str], str]) -> Self:
        position = self._place(key)
        return replace(self, columns=tuple(c.map(change) if at == position else c for at, c in enumerate(self.columns)))

    def with_column(self, name: str, column: Column, header: str) -> Self:
        positions = {**self.positions, name: len(self.columns)}
        return replace(self, headers=(*self.headers, header), columns=(*self.columns, column), positions=positions)

    def unnamed(self) -> list[int]:
        """The places of the headed columns that the reader's spellings did not claim."""
        return [
            position
            for position, header in enumerate(self.headers)
            if header and position not in self.positions.values()
        ]

    def column(self, key: Key) -> Column:
        position = self._place(key)
        return Column.same("", len(self)) if position is None else self.columns[position]

    def texts(self, key: Key, required: bool = False) -> Texts:
        if required:
            self.require(key)
        return self.column(key).texts()

    def require(self, *keys: Key) -> None:
        for key in keys:
            self.refuse(~self.column(key).where(bool), f"{self._header(key)} is empty; fill it in or remove the row")

    def parsed(self, key: Key, parse: Callable[[str], object], dtype: DTypeLike = object) -> NDArray[Any]:
        """A column through `parse`, which refuses a value by raising ValueError with the rest of a sentence."""
        column = self.column(key)
        used, values = column.used(), []
        try:
            for code in used:
                values.append(parse(column.values[code]))
        except ValueError as error:
            self.refuse(column.codes == code, str(error), key)
        results = np.zeros(len(column.values), dtype)
        results[used] = np.fromiter(values, dtype, len(used))
        return results.take(column.codes)

    def numbers(
        self, key: Key, low: float = -inf, high: float = inf, *, counts: bool = False, required: bool = False
    ) -> Floats:
        """A column of numbers, NaN where blank. With `counts`, `1,234` is a thousand and more."""
        mark = self.decimal_mark(key, counts, high)
        values: Floats = self.parsed(key, lambda text: parse_number(text, mark), np.float64)
        self.refuse(np.isnan(values) & required, "is not a number; fill it in or remove the row", key)
        self.refuse(values < low, "is negative" if low == 0 else f"is below {low:g}", key)
        self.refuse(values > high, f"is above {high:,.0f}", key)
        return values

    def whole_numbers(self, key: Key, low: float = 0, high: float = 1e10, *, required: bool = False) -> Floats:
        values = self.numbers(key, low, high, counts=True, required=required)
        self.refuse(values % 1 > 0, "is not a whole number", key)
        return values

    def times(self, key: Key) -> list[datetime | None]:
        """A column of times in UTC; None where blank."""
        return self.parsed(key, self.time_parser(key)).tolist()  # type: ignore[no-any-return]

    def seconds(self, key: Key) -> Floats:
        """Times as seconds since 1970; NaN where blank."""
        parse = self.time_parser(key)
        return self.parsed(key, lambda text: time.timestamp() if (time := parse(text)) else np.nan, np.float64)

    def refuse(self, rows: Bools, cause: str, key: Key | None = None) -> None:
        """Fails at the first of these rows, if there is one."""
        if rows.any():
            self.fail(int(rows.argmax()), cause, key)

    def fail(self, row: int, cause: str, key: Key | None = None) -> NoReturn:
        raise ForecasterError(self.sentence(row, cause, key))

    def sentence(self, row: int, cause: str, key: Key | None = None) -> str:
        """An error's sentence about a row. With a `key`, it starts with that cell's header and value."""
        if key is not None:
            column = self.column(key)
            cause = f"{self._header(key)} {column.values[column.codes[row]][:60]!r} {cause}"
        return f"{self.source}, {self.row_name(row)}: {cause}."

    def row_name(self, row: int) -> str:
        return self.naming(int(self.rows[row])) if self.naming else f"row {self.rows[row]}"

    def distinct_rows(self, keys: Sequence[NDArray[Any]], values: Mapping[Any, NDArray[Any]], what: str) -> Ints:
        """One row for each combination of `keys`, sorted by them. Repeats must agree on `values`."""
        order = np.lexsort(keys[::-1])
        repeat = np.flatnonzero(~starts_of_runs([key[order] for key in keys]))
        later, earlier = order[repeat], order[repeat - 1]
        for name, column in values.items():
            one, other = column[earlier], column[later]
            for clash in np.flatnonzero((one != other) & ((one == one) | (other == other)))[:1]:
                cause = f"differs from row {self.rows[earlier[clash]]}, which has the same {what}; keep one of them"
                self.fail(later[clash], cause, name)
        return np.delete(order, repeat)

    def _place(self, key: Key) -> int | None:
        return key if isinstance(key, int) else self.positions.get(key)

    def _header(self, key: Key) -> str:
        position = self._place(key)
        return str(key) if position is None else self.headers[position]

    def time_parser(self, key: Key) -> Callable[[str], datetime | None]:
        day_first = day_comes_first(self.column(key).values)
        return lambda text: None if text.lower() in BLANKS else parse_time(text, day_first)

    def decimal_mark(self, key: Key, counts: bool, high: float) -> str:
        column = self.column(key)
        marked = [bare_number(text) for text in column.distinct() if "." in text or "," in text]
        marks = decimal_marks(marked)
        doubtful = {mark for text in marked if reads_either_way(text) for mark in ".," if mark in text}
        if len(marks) == 1 or not doubtful:
            return "," if marks == {","} else "."
        if len(doubtful) == 1 and not marks:
            (mark,) = doubtful
            if high < 1000:
                return mark
            if counts and (mark == "," or self.separator == ";"):
                return "." if mark == "," else ","
            if len(self._proven_marks) == 1:
                return min(self._proven_marks)
            if not counts and (self.separator == "," or (mark == "." and self.separator != ";")):
                return "."
        cause = "could hold a decimal mark or a thousands separator; save the numbers without thousands separators"
        return self.fail(int(column.where(lambda text: reads_either_way(bare_number(text))).argmax()), cause, key)

    @cached_property
    def _proven_marks(self) -> set[str]:
        texts = chain.from_iterable(column.values for column in self.columns)
        return decimal_marks(bare_number(text) for text in texts if "." in text or "," in text)


def combined(join: Callable[..., str], *columns: Column) -> Column:
    """A column made from others, with one call for each distinct combination."""
    firsts, codes = groups(*(column.codes for column in columns))
    texts = (np.array(column.values, object)[column.codes[firsts]].tolist() for column in columns)
    return Column(list(map(join, *texts)), codes.astype(np.int32)).map(str)


def groups(*codes: NDArray[Any]) -> tuple[Ints, Ints]:
    """The first row of each distinct combination of these codes, in their order; and each row's combination."""
    key, size = np.zeros(len(codes[0]), np.int64), 1
    for column in codes:
        width = int(column.max(initial=0)) + 1
        if size > 1 << 31 or size <= _SPARSEST * len(key) < size * width:
            firsts, key = _numbered(key, size)
            size = len(firsts)
        if width > 1:
            key, size = key * width + column, size * width
    return _numbered(key, size)


def _numbered(key: Ints, size: int) -> tuple[Ints, Ints]:
    """Numbers keys below `size`. Marking them off in a list is far faster than sorting, unless it is mostly empty."""
    if size > _SPARSEST * len(key):
        distinct, key = np.unique(key, return_inverse=True)  # asking for the first rows would make its sort a slow one
        size = len(distinct)
    firsts = np.full(size, len(key), np.int32)
    np.minimum.at(firsts, key, np.arange(len(key), dtype=np.int32))
    used = np.flatnonzero(firsts < len(key))
    rows = firsts[used].astype(np.int64)
    firsts[used] = np.arange(len(used))
    return rows, firsts.take(key).astype(np.int64)


def starts_of_runs(columns: Sequence[NDArray[Any]]) -> Bools:
    """Where a row of these sorted columns differs from the one before."""
    starts = np.ones(len(columns[0]), bool)
    starts[1:] = np.logical_or.reduce([column[1:] != column[:-1] for column in columns])
    return starts


def runs(column: NDArray[Any]) -> list[slice]:
    """The stretches of equal values in a sorted column."""
    edges = [*np.flatnonzero(starts_of_runs([column])).tolist(), len(column)]
    return list(map(slice, edges, edges[1:]))
