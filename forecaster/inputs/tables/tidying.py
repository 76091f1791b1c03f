"""Drops what people put among a table's rows, and marks rows that do not line up with the header."""

import re
from dataclasses import replace

import numpy as np

from forecaster.election.arrays import Bools, Ints
from forecaster.inputs.tables.columns import Column, Table
from forecaster.inputs.tables.numbers import bare_number, looks_numeric

_MARKED_NOTE = re.compile(r"(?i)#|\*|```|(sources?|notes?|generated|exported)\b.*[\s:]")
_PROSE = re.compile(r"\W*[^\W\d]+:?\s+\S")
_TOTALS = ("total", "totals", "grand total", "sum")


def tidied(table: Table, widths: Ints, ends_mid_line: bool, one_cell_will_do: bool, is_feed: bool) -> Table:
    """`table` has one more column than headers, for whatever lay beyond them; `widths` are its rows' cell counts."""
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
