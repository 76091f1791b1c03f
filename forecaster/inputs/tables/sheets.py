"""From a file's bytes to rows of text, whichever way the table was saved."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from forecaster.election.errors import ForecasterError
from forecaster.inputs.files import as_utf8, inflated

MAX_COLUMNS = 1000
MAX_CELLS = 50_000_000
_SEPARATORS = ",\t;|"
_OPEN_CELL = re.compile(rb'(^|[,\t;|])"[^"]*$')
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx, xls


@dataclass(frozen=True, slots=True)
class Sheet:
    """One way to read a file: as a workbook's sheet, as a page's table, or split at one separator."""

    rows: Callable[[], Iterator[list[str]]]
    separator: str = ""
    name: str = ""
    ends_mid_line: bool = False


def open_sheets(data: bytes, source: str, encoding: str | None = None, mends_quotes: bool = False) -> list[Sheet]:
    """A file's sheets. `encoding` is the code page of one that is not Unicode, where its publisher's is known.

    `mends_quotes` takes out a stray quotation mark, which would swallow the rows below it.
    """
    data = inflated(data, source)
    if data.startswith(_WORKBOOK_MARKS):
        return _workbook_sheets(data, source)
    data = as_utf8(data, source, encoding)
    if re.match(rb"\s*<[!?a-zA-Z]", data):
        return _page_sheets(data, source)
    unfinished = not data.endswith((b"\n", b"\r"))
    if unfinished and data[data.rfind(b"\n") + 1 :].count(b'"') % 2 and data.count(b'"') % 2:
        raise ForecasterError(f"{source} stops inside a quotation mark in its last row, as if cut short; get it again.")
    if mends_quotes and data.count(b'"') % 2:
        data = b"".join(line.replace(b'"', b"") if _is_left_open(line) else line for line in data.splitlines(True))
    return [Sheet(partial(_split, data, mark), mark, ends_mid_line=unfinished) for mark in _SEPARATORS]


def _is_left_open(line: bytes) -> bool:
    return line.count(b'"') % 2 == 1 and _OPEN_CELL.search(line) is not None


def _split(data: bytes, separator: str) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    padded = b'"' in data and f'{separator} "'.encode() in data  # a quotation mark after a space still opens a cell
    return csv.reader(lines, delimiter=separator, skipinitialspace=padded)


def _workbook_sheets(data: bytes, source: str) -> list[Sheet]:
    from forecaster.inputs.tables.workbooks import workbook_sheets

    return [Sheet(rows, name=name) for name, rows in workbook_sheets(data, source).items()]


def _page_sheets(data: bytes, source: str) -> list[Sheet]:
    from forecaster.inputs.tables.web_pages import page_tables

    tables = page_tables(data, MAX_COLUMNS, source)
    if not tables:
        raise ForecasterError(f"{source} is a web page or XML where a table was due; it may be an error page.")
    return [Sheet(table.__iter__, name=f"table {number}") for number, table in enumerate(tables, 1)]
