"""The sheets of an Excel workbook."""

import io
import re
import zlib
from collections.abc import Callable, Iterator
from datetime import date, datetime, time
from functools import partial, reduce
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from forecaster.election.errors import ForecasterError
from forecaster.inputs.files import MAX_BYTES

_MAX_CELLS = 5_000_000


def workbook_sheets(data: bytes, source: str) -> dict[str, Callable[[], Iterator[list[str]]]]:
    """For each visible sheet, a function that gives its rows of text."""
    try:
        if data.startswith(b"PK"):
            _check_extent(ZipFile(io.BytesIO(data)), source)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        return {name: partial(_rows, book.get_sheet_by_name(name, load_merged_cells=True)) for name in names}
    except (CalamineError, BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise ForecasterError(f"{source} is not a readable workbook ({error}); save it as xlsx or CSV.") from error


def _check_extent(archive: ZipFile, source: str) -> None:
    """The library lays out every cell up to the last that is filled, however far off that is."""
    if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
        raise ForecasterError(f"{source} inflates to more than the limit of {MAX_BYTES // 10**6} MB.")
    sheets = (archive.read(name) for name in archive.namelist() if "worksheets/" in name)
    if sum(map(_extent, sheets)) > _MAX_CELLS:
        raise ForecasterError(f"{source} spans more than the limit of {_MAX_CELLS:,} cells; clear any stray cells.")


def _extent(sheet: bytes) -> int:
    columns = set(re.findall(rb' r="([A-Z]{1,3})\d+"[^>/]*>', sheet))
    width = max((reduce(lambda n, letter: 26 * n + letter - ord("@"), column, 0) for column in columns), default=0)
    return width * max(map(int, re.findall(rb' r="[A-Z]+(\d{1,9})"[^>/]*>', sheet)), default=0)


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    """A merged cell repeats in every row that it spans."""
    if not sheet.start:
        return
    last_rows: dict[int, dict[int, int]] = {}
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        last_rows.setdefault(top, {})[left - sheet.start[1]] = bottom
    carried: dict[int, tuple[int, str]] = {}
    for number, cells in enumerate(sheet.iter_rows()):
        row = list(map(_text, cells))
        carried |= {at: (last, row[at]) for at, last in last_rows.get(number, {}).items() if 0 <= at < len(row)}
        for at, (last, text) in carried.items():
            row[at] = text if number <= last else row[at]
        yield row


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"  # as many digits as a spreadsheet shows, and an id of 13001 stays 13001
    if isinstance(cell, date):
        return (cell if isinstance(cell, datetime) else datetime.combine(cell, time())).isoformat()
    return str(cell)
