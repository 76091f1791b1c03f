"""Opens a flat file, long or wide, as lines: a row of the table and a candidate, with votes by mode."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from html import unescape
from itertools import chain, islice
from typing import Self

import numpy as np
from propcache import cached_property

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.errors import ForecasterError
from forecaster.election.titles import seats_named
from forecaster.feeds.decoding import unzipped
from forecaster.feeds.readers.flat.web_page import headed_tables
from forecaster.inputs import spellings
from forecaster.inputs.settings.feeds import Columns
from forecaster.inputs.tables.columns import Column, Key, Table, combined
from forecaster.inputs.tables.damage import Damage
from forecaster.inputs.tables.reader import header_key, table_of
from forecaster.inputs.tables.sheets import Sheet, open_sheets
from forecaster.inputs.tables.values import bare_number, looks_numeric

_ROLES = (
    *("race", "district", "seats", "round", "election", "county", "unit", "real_unit", "mode"),
    *("candidate", "candidate_id", "first_name", "middle_name", "party", "votes"),
    *("expected_votes", "precincts_reporting", "precincts_total", "electorate", "status", "test"),
    *("time", "incumbent", "rule", "threshold", "slice_of", "share"),
)
_QUOTED = re.compile(rb'"([^"]|"")*"')
_NO_VALUE = re.compile(rb"\0(?<=\t\0)(?=\t)")  # as a database writes it
_WITHHELD = re.compile(r"(?i)redacted|suppressed|x+|\*+|n/?a|< ?\d+")
_ANSWER = re.compile(r"(?i)(yes|no)( for (approval|rejection))?")
_COUNT = r"\d{1,3}(?:[,. ]\d{3}){1,3}|\d{1,9}"
_OUT_OF = re.compile(
    rf"(?i)(?<![\d/.,])({_COUNT})(?: [a-z]{{3,12}})? ?(?:/|of|out of|de|sur|von|av) ?({_COUNT})(?![\d/%])"
)
_ByMode = list[tuple[str, Floats]]


def open_table(data: bytes, source: str, columns: Columns, asked: set[str], damage: Damage) -> Table:
    """Opens the table, finding columns by role or by the mapping's headers. `asked` roles must be there."""
    listed = [*(columns.modes or ()), *columns.candidates, *columns.tell_apart]
    listed += [header for modes in columns.answers.values() for header in modes.values()]
    known = [header for role in _ROLES for header in getattr(columns, role)]
    data = _mended(data, source, columns.unquoted)
    if not (columns.race_name or columns.candidates) and (table := headed_tables(data, source, columns, damage.notes)):
        return lined_up(table, columns, damage)
    sheets = open_sheets(data, source, columns.encoding, mends_quotes=True)
    if columns.header:
        sheets = _headed(sheets, source, columns.header)
    keys = {header_key(header): header for header in (*known, *listed)}
    table = table_of(sheets, source, dict.fromkeys(keys.values(), ()), (), keeps_broken_rows=True)
    found = {header_key(header): place for header, place in table.positions.items()}
    places = {f"[{header}]": found[key] for header in listed if (key := header_key(header)) in found}
    for role in sorted(_ROLES, key=lambda role: role not in asked):
        free = (found[key] for key in map(header_key, getattr(columns, role)) if key in found)
        if (place := next((place for place in free if place not in places.values()), None)) is not None:
            places[role] = place
    table = replace(table, positions=places, rows=table.rows - bool(columns.header))
    _refuse_missing(table, columns, asked)
    if columns.blank_is_unknown and "race" in table:
        table = table.select(table.column("race").where(bool) | table.broken.where(bool))
    return lined_up(table, columns, damage)


def lined_up(table: Table, columns: Columns, damage: Damage) -> Table:
    """The table with a race in every row, and with figures that were written as words made plain."""
    if table.column("precincts_reporting").where(_OUT_OF.search).any():
        written, header = table.column("precincts_reporting"), table.headers[table.positions["precincts_reporting"]]
        total = combined(lambda text, own: _out_of(text, 2) or own, written, table.column("precincts_total"))
        table = table.with_column("precincts_total", total, header)
        table = table.rewritten("precincts_reporting", lambda text: _out_of(text, 1) or text)
    for key in ("race", "candidate") if columns.escaped else ():
        table = table.rewritten(key, unescape)
    if "seats" in table:
        table = table.rewritten("seats", lambda text: str(seats_named(text) or text))
    placing = ["race", "district", "county", "unit", "mode", "candidate", "party"]
    placing += [f"[{header}]" for header in columns.tell_apart]
    return damage.realigned(table, placing, () if columns.race_name else ("race",))


def _out_of(text: str, which: int) -> str:
    return re.sub(r"\D", "", said[which]) if (said := _OUT_OF.search(text)) else ""


def _mended(data: bytes, source: str, unquoted: str | None) -> bytes:
    data = unzipped(data, source)
    if data.find(b"\0") >= 100:  # UTF-16 has one sooner
        data = _NO_VALUE.sub(b"", data)
    if unquoted and b'"' in data and b"\0" not in data:  # a cell may start with a quotation mark that is only text
        cell = re.compile(f'"(?<={re.escape(unquoted)}")[^{unquoted}\r\n]*'.encode())
        return cell.sub(lambda text: text[0] if _QUOTED.fullmatch(text[0]) else _quoted(text[0]), data)
    return data


def _quoted(text: bytes) -> bytes:
    return b'"' + text.replace(b'"', b'""') + b'"'


def _headed(sheets: list[Sheet], source: str, header: list[str]) -> list[Sheet]:
    def rows(sheet: Sheet) -> Iterator[list[str]]:
        return chain([header], sheet.rows())

    for sheet in sheets:
        if any(len(header) <= len(row) <= len(header) + 1 for row in islice(sheet.rows(), 50)):
            return [replace(sheet, rows=partial(rows, sheet))]
    raise ForecasterError(f"{source} has no rows of {len(header)} fields; it may be an error page, or another file.")


def _refuse_missing(table: Table, columns: Columns, asked: set[str]) -> None:
    has = f"it has {', '.join(filter(None, table.headers))[:300]}"
    needed = [f"[{header}]" for header in (*columns.candidates, *(columns.modes or () if "modes" in asked else ()))]
    for key in (*needed, *sorted(asked.intersection(_ROLES))):
        if key not in table and (headers := getattr(columns, key, [key[1:-1]])):
            raise ForecasterError(f"{table.source} has no column {headers[0]!r}, which the mapping names; {has}.")
    for role, other, given in (
        ("race", "race_name", columns.race_name),
        ("candidate", "candidates", columns.candidates),
    ):
        if role not in table and not given:
            fix = f"name it with `{role}` in the column mapping, or give `{other}`"
            raise ForecasterError(f"{table.source} has no column {getattr(columns, role)[0]!r}; {fix}; {has}.")


@dataclass(frozen=True, eq=False)
class Lines:
    row: Ints
    candidate: Column
    modes: list[str]  # the empty mode first
    votes: Floats  # (lines, modes), NaN where blank and infinite where unreadable
    blank: Bools  # it has no figure in any column
    question: Bools  # by row of the table: its votes are in the columns of `answers`

    @cached_property
    def sizes(self) -> Floats:
        votes = np.nan_to_num(self.votes, posinf=0)
        return np.asarray(np.fmax(votes[:, 0], votes[:, 1:].sum(axis=1)))

    @classmethod
    def of(cls, table: Table, columns: Columns, damage: Damage) -> Self:
        question, everywhere = np.zeros(len(table), bool), np.arange(len(table))
        if columns.candidates:
            wide = {name: [("", _votes(table, f"[{name}]", columns, damage))] for name in columns.candidates}
            blocks = [(everywhere, Column.same(name, len(table)), votes) for name, votes in wide.items()]
        else:
            answers = _answers(table, columns, damage)
            question = _questions(table, columns, answers)
            keys = _vote_columns(table, columns)
            own = [(mode, _votes(table, key, columns, damage, bool(mode))) for mode, key in keys]
            blocks = [(everywhere[~question], _names(table), own)]
            blocks += [(everywhere[question], Column.same(name, len(table)), votes) for name, votes in answers.items()]
        return cls(*_stacked(blocks, table.column("mode").map(spellings.mode_name), columns), question)


def _stacked(
    blocks: list[tuple[Ints, Column, _ByMode]], row_mode: Column, columns: Columns
) -> tuple[Ints, Column, list[str], Floats, Bools]:
    modes = sorted({"", *spellings.MODES, *row_mode.values, *(mode for *_, by_mode in blocks for mode, _ in by_mode)})
    row_place = np.array([modes.index(mode) for mode in row_mode.values], np.int64)[row_mode.codes]
    names: list[str] = []
    codes, matrices, blanks = [], [], []
    for rows, candidate, by_mode in blocks:
        matrix, lines = np.full((len(rows), len(modes)), np.nan), np.arange(len(rows))
        for mode, votes in by_mode:
            place = modes.index(mode) if mode else row_place[rows]
            # A cleared cell is a zero, or else the count that was in it would stand.
            unknown = columns.blank_is_unknown or (not mode and len(by_mode) > 1)
            new = votes[rows] if unknown else np.nan_to_num(votes[rows], posinf=np.inf)
            old = matrix[lines, place]
            matrix[lines, place] = np.where(np.isnan(old), new, old + np.nan_to_num(new, posinf=np.inf))
        codes.append(candidate.codes[rows] + len(names))
        names += candidate.values
        matrices.append(matrix)
        blanks.append(np.all([np.isnan(votes[rows]) for _, votes in by_mode], axis=0))
    row = np.concatenate([rows for rows, *_ in blocks])
    return row, Column(names, np.concatenate(codes)).map(str), modes, np.concatenate(matrices), np.concatenate(blanks)


def _votes(table: Table, key: Key, columns: Columns, damage: Damage, is_part: bool = False) -> Floats:
    if columns.blank_is_unknown:
        table = table.rewritten(key, lambda text: "" if _WITHHELD.fullmatch(text) else text)
    return damage.votes(table, key, is_part)


def _vote_columns(table: Table, columns: Columns) -> list[tuple[str, Key]]:
    total: list[tuple[str, Key]] = [("", "votes")] if "votes" in table else []
    if columns.modes is not None:
        # Beside a total, columns that are wholly blank say that modes are not being told apart.
        named = [name for name in columns.modes if f"[{name}]" in table]
        is_split = not total or any(table.column(f"[{name}]").where(bool).any() for name in named)
        found = total + [(spellings.mode_name(name), f"[{name}]") for name in named if is_split]
    else:
        found = total + [(spellings.mode_name(table.headers[at]), at) for at in _mode_columns(table, bool(total))]
    if not found:
        fix = "name it with `votes` in the column mapping, or list `modes`"
        raise ForecasterError(f"{table.source} has no column {columns.votes[0]!r}; {fix}.")
    return found


def _mode_columns(table: Table, has_total: bool) -> list[int]:
    """Finds the modes' columns. With no total to fall back on, one that is passed over could be lost votes."""
    spare = [at for at in table.unnamed() if _holds_numbers(table.column(at))]
    modes = [at for at in spare if spellings.mode_name(table.headers[at]) in spellings.MODES]
    for at in sorted(set(spare) - set(modes)) if modes and not has_total else ():
        if header_key(table.headers[at]).endswith("votes"):
            modes.append(at)
        elif at > min(modes) and table.column(at).where(bool).any():
            fix = "list the columns that hold votes with `modes` in the column mapping"
            raise ForecasterError(f"{table.source} has no total, and {table.headers[at]!r} could be a mode; {fix}.")
    return modes


def _holds_numbers(column: Column) -> bool:
    filled = [number for text in column.distinct() if (number := bare_number(text))]
    return not filled or any(map(looks_numeric, filled))


def _answers(table: Table, columns: Columns, damage: Damage) -> dict[str, _ByMode]:
    given = {
        answer: [(spellings.mode_name(mode), key) for mode, name in headers.items() if (key := f"[{name}]") in table]
        for answer, headers in columns.answers.items()
    }
    return {
        name: [(mode, _votes(table, key, columns, damage, True)) for mode, key in keys]
        for name, keys in given.items()
        if keys
    }


def _questions(table: Table, columns: Columns, answers: dict[str, _ByMode]) -> Bools:
    if not answers:
        return np.zeros(len(table), bool)
    race = combined("{} {}".format, table.column("race"), table.column("district"))
    asked = race.where(re.compile(columns.questions or "$^", re.IGNORECASE).search)
    answered = np.any([(votes > 0) & (votes < np.inf) for by_mode in answers.values() for _, votes in by_mode], axis=0)
    return asked | np.isin(race.codes, race.codes[answered])


def _names(table: Table) -> Column:
    if "first_name" not in table:
        return table.column("candidate").map(lambda name: " ".join(name.split()))
    return combined(_full_name, *map(table.column, ("first_name", "middle_name", "candidate")))


def _full_name(first: str, middle: str, last: str) -> str:
    """A slash for a middle name joins a ticket. A judge up for retention has Yes or No for a surname."""
    if answer := _ANSWER.fullmatch(last):
        return answer[1].title()
    return " ".join(filter(None, (first, "/" * (middle == "/"), last)))
