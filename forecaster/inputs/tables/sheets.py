"""From a file's bytes to rows of text, whichever way the table was saved."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from forecaster.election.errors import ForecasterError

MAX_BYTES = 256_000_000  # of a file, and of what it inflates to
MAX_COLUMNS = 1000
MAX_CELLS = 50_000_000
_SEPARATORS = ",\t;|"
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx, xls
_ENCODINGS = ["cp1252", "cp1250", "cp1251", "mac_roman", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]


@dataclass(frozen=True, slots=True)
class Sheet:
    """One way to read a file: as a workbook's sheet, as a page's table, or split at one separator."""

    rows: Callable[[], Iterator[list[str]]]
    separator: str = ""
    name: str = ""
    ends_mid_line: bool = False


def open_sheets(data: bytes, source: str, encoding: str | None = None) -> list[Sheet]:
    """`encoding` is the code page of a file that is not Unicode, where its publisher's is known."""
    if data.startswith(b"\x1f\x8b"):
        data = inflate(data, source)
    check_size(len(data), source)
    if data.startswith(_WORKBOOK_MARKS):
        return _workbook_sheets(data, source)
    data = as_utf8(data, source, encoding)
    if re.match(rb"\s*<[!?a-zA-Z]", data):
        return _page_tables(data, source)
    unfinished = not data.endswith((b"\n", b"\r"))
    if unfinished and data[data.rfind(b"\n") + 1 :].count(b'"') % 2 and data.count(b'"') % 2:
        raise ForecasterError(f"{source} stops inside a quotation mark in its last row, as if cut short; get it again.")
    return [Sheet(partial(_split, data, mark), mark, ends_mid_line=unfinished) for mark in _SEPARATORS]


def check_size(size: int, source: str) -> None:
    if size > MAX_BYTES:
        raise ForecasterError(f"{source} holds more than the limit of {MAX_BYTES // 10**6} MB.")


def as_utf8(data: bytes, source: str, encoding: str | None = None) -> bytes:
    """The text without its byte-order mark. It stays in bytes, as a str can take four times the memory."""
    try:
        if b"\0" not in data:
            return data if data.isascii() else data.decode("utf-8-sig").encode()
    except UnicodeDecodeError:
        if encoding:
            return data.decode(encoding, "replace").encode()
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=_ENCODINGS).best()
    if best is None or "\0" in str(best):
        cause = "holds zero bytes, so it is damaged or not text" if b"\0" in data else "is in an unknown encoding"
        raise ForecasterError(f"{source} {cause}; save it as CSV in UTF-8, or as xlsx.")
    return best.output()


def _split(data: bytes, separator: str) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    padded = b'"' in data and f'{separator} "'.encode() in data  # a quotation mark after a space still opens a cell
    return csv.reader(lines, delimiter=separator, skipinitialspace=padded)


def inflate(data: bytes, source: str) -> bytes:
    try:
        return gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise ForecasterError(f"{source} is a damaged or unfinished gzip file ({error}).") from error


def _workbook_sheets(data: bytes, source: str) -> list[Sheet]:
    from forecaster.inputs.tables.workbooks import workbook_sheets

    return [Sheet(rows, name=name) for name, rows in workbook_sheets(data, source, MAX_BYTES).items()]


def _page_tables(data: bytes, source: str) -> list[Sheet]:
    from forecaster.inputs.tables.web_pages import html_tables

    tables = html_tables(data, MAX_COLUMNS, source)
    if not tables:
        raise ForecasterError(f"{source} is a web page or XML where a table was due; it may be an error page.")
    return [Sheet(table.__iter__, name=f"table {number}") for number, table in enumerate(tables, 1)]
