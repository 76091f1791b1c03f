"""The one table reader: finds the header, drops what people put among the rows, and gives columns."""

import csv
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import count, islice
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from forecaster.election.arrays import Bools, Ints
from forecaster.election.errors import ForecasterError
from forecaster.inputs.tables.columns import Column, Table
from forecaster.inputs.tables.sheets import MAX_CELLS, MAX_COLUMNS, Sheet, open_sheets
from forecaster.inputs.tables.values import bare_number, looks_numeric, without_footnotes
from forecaster.inputs.writing import text_in
from forecaster.matching.names import fold

Spellings = Mapping[str, Sequence[str]]  # a column's name -> the other headers that mean it, best first

_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_PLAIN_CHARACTERS = {**_FULL_WIDTH, 0xA0: ord(" "), 0x200B: None, 0xFEFF: None}
_HEADER_WITHIN = 50  # rows
_CHUNK = 500  # rows; few enough to stay in the processor's cache
_MARKED_NOTE = re.compile(r"(?i)#|\*|```|(sources?|notes?|generated|exported)\b.*[\s:]")
_PROSE = re.compile(r"\W*[^\W\d]+:?\s+\S")
_TOTALS = ("total", "totals", "grand total", "sum")


def header_key(header: str) -> str:
    """The same for `End Date`, `endDate` and `end_date`."""
    return fold(without_footnotes(header).replace("%", " pct ")).replace(" ", "")


def read_table(data: bytes, source: str, spellings: Spellings, required: Sequence[str] = ()) -> Table:
    """Read CSV, TSV, a workbook or a web page's table, gzipped or not. `source` names the file in messages.

    The header is the row that names most of the columns in `spellings`; that also settles the separator or the sheet.
    """
    return table_of(open_sheets(data, source), source, spellings, required)


def table_of(
    sheets: list[Sheet], source: str, spellings: Spellings, required: Sequence[str], keeps_broken_rows: bool = False
) -> Table:
    sheet, header_row, header = _find_header(sheets, source, spellings, required)
    positions = _place_columns(header, spellings, source)
    for name in required:
        if name not in positions:
            raise ForecasterError(_missing_column(source, header_row + 1, header, name))
    columns, widths = _read_columns(islice(sheet.rows(), header_row + 1, None), len(header), source)
    rows, sound = np.arange(len(widths)) + header_row + 2, Column([""], np.zeros(len(widths), np.int32))
    table = Table(source, tuple(header), columns, positions, rows, sheet.separator, sound)
    table = tidied(table, widths, sheet.ends_mid_line, [positions[name] for name in required] == [0], keeps_broken_rows)
    for cause in () if keeps_broken_rows else filter(None, table.broken.distinct()):
        table.refuse(table.broken.where(cause.__eq__), cause)
    return replace(table, columns=table.columns[: len(header)])


def near_misses(table: Table, spellings: Spellings) -> Iterator[str]:
    """A sentence for each unknown column that is probably an optional one, misspelt."""
    absent = {header_key(name): name for name in spellings if name not in table}
    for header in (table.headers[position] for position in table.unnamed()):
        for likely in get_close_matches(header_key(header), absent, n=1, cutoff=0.8):
            yield f"{table.source}: the column '{header}' is not used; if it is '{absent[likely]}', rename it."


def _find_header(
    sheets: list[Sheet], source: str, spellings: Spellings, required: Sequence[str]
) -> tuple[Sheet, int, list[str]]:
    names = {header_key(spelling): name for name, others in spellings.items() for spelling in (*others, name)}
    found = []
    for sheet in sheets:
        heads = []
        for number, row in enumerate(_first_rows(sheet)):
            if len(row) > MAX_COLUMNS:
                raise ForecasterError(f"{source}, row {number + 1}: more than the limit of {MAX_COLUMNS} columns.")
            named = {names.get(header_key(cell)) for cell in row if len(cell) < 80 and not cell.isdecimal()} - {None}
            heads.append(((len(named.intersection(required)), len(named)), sheet, number, row))
        found += [max(heads, key=lambda head: head[0])] if heads else []
    if not any(map(_has_text, sheets)):
        raise ForecasterError(f"{source} is empty; it needs at least a header row.")
    score, sheet, number, row = max(found, key=lambda head: head[0])
    if not any(score):
        raise ForecasterError(_no_header(source, sheet, list(required or spellings)))
    rivals = [other.name for merit, other, *_ in found if merit == score and other.name]
    if len(rivals) > 1 and score[0] == len(required):
        raise ForecasterError(f"{source} has several such tables ({', '.join(rivals[:5])}); keep only the one to read.")
    return sheet, number, [" ".join(_clean(cell).split()) for cell in row]


def _first_rows(sheet: Sheet) -> list[list[str]]:
    try:
        return list(islice(sheet.rows(), _HEADER_WITHIN))
    except csv.Error:
        return [["?"]]


def _has_text(sheet: Sheet) -> bool:
    return any(cell.strip() for row in _first_rows(sheet) for cell in row)


def _no_header(source: str, sheet: Sheet, names: list[str]) -> str:
    kind = "is a web page, perhaps an error page, with" if sheet.name.startswith("table ") else "has"
    return f"{source} {kind} no header row naming columns such as {', '.join(names[:5])}."


def _missing_column(source: str, row: int, header: list[str], name: str) -> str:
    likely = get_close_matches(name, [cell.lower() for cell in header], n=1)
    fix = f"if that is '{likely[0]}', rename it" if likely else f"it has {', '.join(filter(None, header))[:200]}"
    return f"{source}, row {row}: the header has no '{name}' column; {fix}."


def _place_columns(header: list[str], spellings: Spellings, source: str) -> dict[str, int]:
    keys = [header_key(cell) for cell in header]
    positions = {}
    for name, others in spellings.items():
        key = next((key for key in map(header_key, (name, *others)) if key in keys), None)
        if key is None:
            continue
        if keys.count(key) > 1:
            raise ForecasterError(f"{source} has two columns named '{header[keys.index(key)]}'; remove or rename one.")
        positions[name] = keys.index(key)
    return positions


def _read_columns(rows: Iterator[list[str]], width: int, source: str) -> tuple[tuple[Column, ...], Ints]:
    """The columns, one more for whatever lies beyond the header, and how many cells each row had."""
    codebooks: list[dict[str, int]] = [defaultdict(count().__next__) for _ in range(width + 1)]
    chunks = [np.empty((width + 1, 0), np.int32)]
    widths: list[int] = []
    for book in codebooks:
        book[""]  # code 0 is the empty cell
    try:
        while chunk := list(islice(rows, _CHUNK)):
            lengths = list(map(len, chunk))
            widths += lengths
            if len(widths) * width > MAX_CELLS:
                raise ForecasterError(f"{source} has more than the limit of {MAX_CELLS:,} cells.")
            if lengths.count(width) < len(chunk):
                chunk = [[*row[:width], *[""] * (width - len(row)), "".join(row[width:])] for row in chunk]
            codes = np.zeros((width + 1, len(chunk)), np.int32)
            for position, cells in enumerate(zip(*chunk, strict=True)):
                codes[position] = _codes(cells, codebooks[position])
            chunks.append(codes)
    except csv.Error as error:
        raise ForecasterError(
            f"{source}, after row {len(widths) + 1}: a quotation mark is never closed, or a cell is too long ({error})."
        ) from error
    every = np.concatenate(chunks, axis=1)
    columns = tuple(map(_column, map(list, codebooks), every))
    return columns, np.array(widths, np.int64)


def _codes(cells: tuple[str, ...], codebook: dict[str, int]) -> NDArray[np.int32] | int:
    """One code if the cells are all alike, as a race's id or an unused column's are."""
    if cells[0] == cells[-1] and cells.count(cells[0]) == len(cells):
        return codebook[cells[0]]
    return np.fromiter(itemgetter(*cells)(codebook), np.int32, len(cells))


def _column(typed: list[str], codes: NDArray[np.int32]) -> Column:
    return Column(list(map(_clean, typed)), codes, typed)


def _clean(cell: str) -> str:
    if cell.isdecimal() and cell.isascii():
        return cell
    cell = (cell if cell.isascii() else unicodedata.normalize("NFC", cell).translate(_PLAIN_CHARACTERS)).strip()
    if cell.startswith('="') and cell.endswith('"'):  # how people keep leading zeros in a spreadsheet
        return cell[2:-1]
    return text_in(cell)


def tidied(table: Table, widths: Ints, ends_mid_line: bool, one_cell_will_do: bool, is_feed: bool) -> Table:
    """Drops rows that are no data. `table` has a last column for cells beyond the headers; `widths` count its cells."""
    filled = np.sum([column.where(bool) for column in table.columns], axis=0)
    kept = (filled > 0) & ~_notes(table, filled, one_cell_will_do) & ~_sums(table) & ~_repeated_headers(table)
    cut = ends_mid_line and kept[-1:].any()
    if not kept.all():
        table, widths = table.select(kept), widths[kept]
    if table.separator:
        _refuse_open_quotes(table)
        if cut:
            _refuse_cut_row(table, widths)
        table = replace(table, broken=_shifted_rows(table, widths, is_feed))
    return table


def _notes(table: Table, filled: Ints, one_cell_will_do: bool) -> Bools:
    first = table.columns[0]
    alone = (filled == 1) & first.where(bool) & (len(table.headers) > 1)
    notes = first.where(lambda text: text.startswith("# ") and not text[2:3].isdecimal())
    if alone.any():
        names = "\n" + "\n".join(table.select(~alone).columns[0].distinct())

        def is_note(text: str) -> bool:  # the start of another row's first cell is a row cut short
            return bool(
                _MARKED_NOTE.match(text) or (not one_cell_will_do and _PROSE.match(text) and f"\n{text}" not in names)
            )

        notes[alone] |= table.select(alone).parsed(0, is_note, bool)
    return notes


def _sums(table: Table) -> Bools:
    """A spreadsheet's row of column totals: the word, and nothing else but numbers."""
    rows = table.columns[0].where(lambda text: text.lower().rstrip(":") in _TOTALS)
    for column in table.columns[1:] if rows.any() else ():
        rows &= column.where(lambda text: not text or looks_numeric(bare_number(text)))
    return rows


def _repeated_headers(table: Table) -> Bools:
    rows = np.ones(len(table), bool)
    for column, header in zip(table.columns, table.headers, strict=False):
        if rows.any():
            rows &= column.where(header.__eq__)
    return rows


def _refuse_open_quotes(table: Table) -> None:
    """An open quotation mark swallows the rows below it into one cell."""
    separators = max(len(table.headers) - 1, 1)
    for column in table.columns:
        if "\n" in "".join(column.typed or column.values):
            swallowed = column.where(lambda text: text.partition("\n")[2].count(table.separator) >= separators)
            table.refuse(swallowed, "a quotation mark is never closed")


def _refuse_cut_row(table: Table, widths: Ints) -> None:
    width = len(table.headers)
    if widths[-1] < widths[:-1].min(initial=width):
        cause = f"the file stops after {widths[-1]} of {width} cells, as if cut short"
        table.fail(-1, f"{cause}; get it again, or finish the row")


def _shifted_rows(table: Table, widths: Ints, is_feed: bool) -> Column:
    """A row may leave off its last cells if they are empty, but a number among words shows one missing earlier."""
    width = len(table.headers)
    usual = int(np.bincount(widths, minlength=1).argmax())
    spilt = table.columns[width].where(bool) | (widths > max(width, usual))
    short, misplaced = widths < width, np.zeros(len(table), bool)
    for column in table.columns if short.any() else ():
        numeric = column.where(looks_numeric)
        if column.where(bool)[~short].any() and not numeric[~short].any():
            misplaced |= numeric & short
    # Where every other row ends in a number, nothing says which cell a short one lacks.
    lacking = short & (is_feed and usual >= width and table.columns[width - 1].where(looks_numeric)[~short].all())
    causes = [
        "",
        f"it has more cells than the header; put quotes around a value that holds {table.separator!r}",
        "it has fewer cells than the header, and a number where words belong",
        "it has fewer cells than the other rows",
    ]
    return Column(causes, np.select([spilt, misplaced, lacking], [1, 2, 3]).astype(np.int32))
