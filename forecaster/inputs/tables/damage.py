"""Reads a feed's table past its bad cells and rows, and names each of them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import inf, isnan, nan

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.errors import ForecasterError
from forecaster.election.race import is_person
from forecaster.election.report import UNREADABLE
from forecaster.inputs import spellings
from forecaster.inputs.tables.columns import Column, Key, Table
from forecaster.inputs.tables.values import BLANKS, MOST_VOTES, bare_number, parse_number, reads_either_way

BLANK_AMONG_VOTES = "a candidate's votes are blank while others there have votes; type 0 if there are none"
_EMPTY = ("", "-", "--", "–", "—")
MOST_SENTENCES = 200
_MOST_BROKEN_ROWS = 2000  # each is compared with every other row
_WEIGHTS = {"race": 16, "candidate": 3}  # of a cell that two rows share; any other key has 2


@dataclass(slots=True)
class Damage:
    sentences: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on what is left out, and may be no results
    has_broken_rows: bool = False  # and so other rows may only seem to be missing
    _cells: int = 0
    _bad_cells: int = 0

    def note(self, table: Table, rows: Bools, cause: str, key: Key | None = None) -> None:
        room = max(MOST_SENTENCES - len(self.sentences), 0)
        self.sentences += [table.sentence(row, cause, key) for row in np.flatnonzero(rows)[:room].tolist()]

    def refuse_if_mostly_unreadable(self) -> None:
        if 2 * self._bad_cells > self._cells:
            raise ForecasterError(f"{self.sentences[0]} Most of the file cannot be read, so none of it is used.")

    def realigned(self, table: Table, keys: Sequence[str], required: Sequence[str]) -> Table:
        """A row that is out of line, or lacks a `required` cell, takes the keys of the sound row most like it.

        It stays marked as broken, so its votes are unreadable and its place is held.
        """
        for cause in filter(None, table.broken.distinct()):
            self.note(table, table.broken.where(cause.__eq__), cause)
        broken = table.broken.where(bool)
        for key in required:
            empty = ~table.column(key).where(bool) & ~broken
            self.note(table, empty, "is empty; fill it in or remove the row", key)
            broken |= empty
        if not broken.any():
            return table
        if 2 * broken.sum() > len(table) or broken.sum() > _MOST_BROKEN_ROWS:
            raise ForecasterError(f"{self.sentences[0]} So many rows are like it that none of the file is used.")
        self.has_broken_rows = True
        sound, keys = table.select(~broken), [key for key in keys if key in table]
        known = {key: set(sound.column(key).distinct()) - {""} for key in keys}
        of_person = sound.column("candidate").where(is_person)
        codes, kept = np.array([column.codes for column in table.columns]), np.ones(len(table), bool)
        for row in np.flatnonzero(broken):
            cells = [column.values[column.codes[row]] for column in table.columns]
            own = {key: _likeliest(cells, table.positions[key], known[key]) for key in keys}
            shared = {key: sound.column(key).where(own[key].__eq__) & bool(own[key]) for key in keys}
            like = int(np.argmax(sum((_WEIGHTS.get(key, 2) * shared[key] for key in keys), of_person.astype(int))))
            names = [shared[key][like] for key in _WEIGHTS if key in shared]
            kept[row] = any(names) or not names
            codes[:, row] = [column.codes[like] for column in sound.columns]
            for key in {"county", "unit"}.intersection(keys):
                codes[table.positions[key], row] = table.column(key).values.index(own[key])
        columns = tuple(replace(column, codes=own) for column, own in zip(table.columns, codes, strict=True))
        return replace(table, columns=columns, broken=Column(["", "broken"], broken.astype(np.int32))).select(kept)

    def votes(self, table: Table, key: Key, is_part: bool = False) -> Floats:
        """A column of votes: NaN where blank, infinite where unreadable. Beside a total, a mode's `NA` is blank."""
        values = self._counts(table, key)
        column, broken = table.column(key), table.broken.where(bool)
        worded = column.where(lambda text: text.lower() in BLANKS and text not in _EMPTY and text[0] != "#")
        if is_part:
            values[worded] = nan
        self._note_counts(table, key, np.isinf(values) & ~broken)
        # Some sheets say `n/a` of every place that is still out, which is no reason to refuse the rest.
        self._cells += len(table)
        self._bad_cells += int((np.isinf(values) & ~worded | broken).sum())
        values[broken | (table.column("status").map(spellings.status_name).where(UNREADABLE.__eq__))] = inf
        return values

    def agreed(self, table: Table, line: Ints, votes: Floats) -> Floats:
        """`votes` by row and mode, made unreadable in all the rows of a line whose rows differ."""
        _, firsts, line = np.unique(line, return_index=True, return_inverse=True)
        known = np.nan_to_num(votes, posinf=-1)
        differs = (known != known[firsts[line]]).any(axis=1)
        bad = np.isin(line, line[np.isinf(votes).any(axis=1)])
        for row in np.flatnonzero(differs & ~bad)[:MOST_SENTENCES].tolist():
            other = "another entry" if table.naming else table.row_name(firsts[line[row]])
            cause = f"it has the race, place and candidate of {other}, but other votes"
            self.sentences.append(table.sentence(row, f"{cause}; keep one, or give two people different names"))
        return np.where(np.isin(line, line[differs])[:, None] & ~np.isnan(votes), inf, votes)

    def number(self, table: Table, key: Key) -> Floats:
        """A count of anything but votes. NaN where blank or unreadable."""
        values = self._counts(table, key, whole=key != "expected_votes")
        column = table.column(key)
        if key == "precincts_reporting" and (percent := column.where(lambda text: text.endswith("%"))).any():
            shares = table.parsed(key, _share, float)
            total = self._counts(table, "precincts_total")
            known = percent & np.isfinite(shares) & np.isfinite(total)
            done = np.round(shares[known] * total[known])
            values[known] = np.minimum(done, np.maximum(total[known] - (shares[known] < 1), 0))
        broken = table.broken.where(bool)
        self._note_counts(table, key, np.isinf(values) & ~broken & column.where(lambda t: t.lower() not in BLANKS))
        values[np.isinf(values) | broken] = nan
        return values

    def tests(self, table: Table) -> Bools:
        """A flag that cannot be read is taken to be set, as nobody is projected on a test."""
        unknown = table.column("test").where(lambda text: text.lower() not in spellings.FLAGS)
        self.note(table, unknown, "is neither true nor false, so it is taken for a test", "test")
        return table.column("test").where(lambda text: spellings.FLAGS.get(text.lower(), True))

    def seconds(self, table: Table, key: Key) -> Floats:
        parse = table.time_parser(key)

        def seconds(text: str) -> float:
            with suppress(ValueError):
                return time.timestamp() if (time := parse(text)) else nan
            return inf

        values: Floats = table.parsed(key, seconds, float)
        self.note(table, np.isinf(values), "is not a time", key)
        return np.where(np.isinf(values), nan, values)

    def _counts(self, table: Table, key: Key, whole: bool = True) -> Floats:
        def either_way(text: str) -> str:  # so that a bad cell has no say in the column's decimal mark
            return text if text.isdecimal() or any(_count(text, mark, whole) < inf for mark in ".,") else ""

        marks = ".,"
        if any("." in text or "," in text for text in table.column(key).values):
            with suppress(ForecasterError):
                marks = table.rewritten(key, either_way).decimal_mark(key, True, inf)

        def count(text: str) -> float:
            if text in _EMPTY:
                return nan
            is_doubtful = len(marks) > 1 and reads_either_way(bare_number(text))
            return inf if is_doubtful else _count(text, marks[0], whole)

        return table.parsed(key, count, float)

    def _note_counts(self, table: Table, key: Key, bad: Bools) -> None:
        column = table.column(key)
        for text in column[bad].distinct()[:MOST_SENTENCES]:
            self.note(table, bad & column.where(text.__eq__), _why_no_count(text), key)


def _likeliest(cells: list[str], position: int, known: set[str]) -> str:
    """A key's cell in a row whose cells may have moved."""
    words = (cell for cell in cells if cell in known and not cell.isdecimal())
    return cells[position] if cells[position] in known else next(words, cells[position])


def _count(text: str, mark: str, whole: bool) -> float:
    try:
        value = parse_number(text, mark)
    except ValueError:
        return inf
    return value if 0 <= value < MOST_VOTES and "%" not in text and not (whole and value % 1) else inf


def _share(text: str) -> float:
    percent = _count(text.removesuffix("%").replace(",", "."), ".", whole=False)
    return percent / 100 if percent <= 100 else inf


def _why_no_count(text: str) -> str:
    if reads_either_way(number := bare_number(text)) and number[0] != "-":
        return "could hold a decimal mark or a thousands separator; save the numbers without thousands separators"
    value = nan
    with suppress(ValueError):
        value = parse_number(text)
    if isnan(value):
        return "is not a number"
    if "%" in text:
        return "is a percentage where a count belongs"
    return "is negative" if value < 0 else "is impossibly large" if value >= MOST_VOTES else "is not a whole number"
