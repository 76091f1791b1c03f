"""The tables of a saved web page."""

from typing import Any

import lxml.etree
import lxml.html

from forecaster.election.errors import ForecasterError

_MAX_CELLS = 2_000_000  # with merged cells written out


def page_tables(page: bytes, max_span: int, source: str) -> list[list[list[str]]]:
    """Each table as rows of text, without footnote marks. A merged cell repeats in every row that it spans."""
    root = lxml.etree.fromstring(page, lxml.html.HTMLParser(encoding="utf-8"))
    if root is None:
        return []
    lxml.etree.strip_elements(root, "sup", "style", "script", with_tail=False)
    for line_break in root.iter("br"):
        line_break.tail = " " + (line_break.tail or "")
    spanned = sum(_span(cell, "rowspan", max_span) * _span(cell, "colspan", max_span) for cell in root.iter("td", "th"))
    if spanned > _MAX_CELLS:
        raise ForecasterError(f"{source} is a web page with more than the limit of {_MAX_CELLS:,} table cells.")
    return [_rows(table, max_span) for table in root.iter("table")]


def _rows(table: Any, max_span: int) -> list[list[str]]:
    lines = table.xpath("./tr | ./*/tr")
    grid: list[dict[int, str]] = [{} for _ in lines]
    for number, line in enumerate(lines):
        position = 0
        for cell in line.xpath("./td | ./th"):
            while position in grid[number]:
                position += 1
            width = _span(cell, "colspan", max_span)
            texts = [_text(cell)] + [""] * (width - 1)
            for row in grid[number : number + _span(cell, "rowspan", max_span)]:
                row.update(enumerate(texts, position))
    return [[row.get(position, "") for position in range(max(row, default=-1) + 1)] for row in grid]


def _text(cell: Any) -> str:
    """A party's column may be headed by its logo alone."""
    return " ".join(cell.text_content().split()) or str(cell.xpath("string(self::th//@title | self::th//@alt)"))


def _span(cell: Any, attribute: str, limit: int) -> int:
    text = cell.get(attribute, "").strip()[:9]
    return min(max(int(text), 1), limit) if text.isdecimal() else 1
