"""The tables of a saved web page."""

import re
from collections.abc import Iterator
from enum import IntEnum, auto
from typing import Any, NamedTuple

import lxml.etree
import lxml.html

from forecaster.election.errors import ForecasterError

_MAX_CELLS = 2_000_000  # with merged cells written out
_LONGEST_LINE = 1000  # characters
_ROWS = "./tr | ./*/tr"
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_BOLD = {"b", "strong", "summary", "legend", "th"}
_INLINE = {"a", "b", "strong", "span", "em", "i", "u", "font", "small", "big", "br", "label"}
_NO_TEXT = {"head", "nav", "select", "noscript"}
_TITLE_CLASS = re.compile(r"(?i)title|head|(race|contest|office)[-_]?name")


class Markup(IntEnum):
    """How a line is set, the likeliest to be a table's title first."""

    CAPTION = auto()  # or a row of the table
    HEADING = auto()
    BOLD = auto()
    PAGE_HEADING = auto()
    PLAIN = auto()


class TextLine(NamedTuple):
    text: str
    markup: Markup
    block: Any = None


class TitledTable(NamedTuple):
    headings: list[str]  # that it is under, the outermost first
    lines: list[TextLine]
    rows: list[list[str]]
    has_one_cell: list[bool]  # by row


def page_tables(page: bytes, max_span: int, source: str) -> list[list[list[str]]]:
    """Each table as rows of text, without footnote marks. A merged cell repeats in every row that it spans."""
    root = _parsed(page, max_span, source)
    return [] if root is None else [_rows(table, max_span) for table in root.iter("table")]


def titled_tables(page: bytes, max_span: int, source: str) -> Iterator[TitledTable]:
    """Each table that holds no other, with the words between it and the one before. The last has no rows."""
    root = _parsed(page, max_span, source)
    headings: dict[str, str] = {}
    lines: list[TextLine] = []
    walk = lxml.etree.iterwalk(root, ("start", "end")) if root is not None else iter(())
    for event, element in walk:
        is_table = element.tag == "table" and next(element.iterdescendants("table"), None) is None
        if event == "end":
            _add_line(lines, element.tail, element.getparent())
        elif is_table:
            caption = element.find("caption")
            lines += [] if caption is None else [TextLine(_text(caption), Markup.CAPTION)]
            spanning = [len(row.xpath("./td | ./th")) == 1 for row in element.xpath(_ROWS)]
            yield TitledTable(list(headings.values()), lines, _rows(element, max_span), spanning)
            lines = []
        elif element.tag in _HEADINGS:
            headings = {tag: text for tag, text in headings.items() if tag < element.tag}
            headings[element.tag] = _text(element)
            lines.append(TextLine(_text(element), Markup.PAGE_HEADING if element.tag == "h1" else Markup.HEADING))
        elif element.tag not in _NO_TEXT:
            _add_line(lines, element.text, element)
            continue
        if event == "start":
            walk.skip_subtree()  # type: ignore[union-attr]
    yield TitledTable([], lines, [], [])


def _add_line(lines: list[TextLine], text: str | None, element: Any) -> None:
    """Adds text to its paragraph's line, or starts one."""
    if not text or text.isspace() or element is None:
        return
    holders = [element, *element.iterancestors()]
    block = next(one for one in holders if one.tag not in _INLINE)
    marked = holders[: holders.index(block) + 1]
    is_bold = any(one.tag in _BOLD or _TITLE_CLASS.search(one.get("class", "")) for one in marked)
    markup = Markup.BOLD if is_bold else Markup.PLAIN
    if lines and lines[-1].block is block and lines[-1].markup is markup:
        text = f"{lines.pop().text} {text}"
    lines.append(TextLine(" ".join(text[:_LONGEST_LINE].split()), markup, block))


def _parsed(page: bytes, max_span: int, source: str) -> Any:
    root = lxml.etree.fromstring(page, lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True))
    if root is None:
        return None
    lxml.etree.strip_elements(root, "sup", "style", "script", with_tail=False)
    for line_break in root.iter("br"):
        line_break.tail = " " + (line_break.tail or "")
    spanned = sum(_span(cell, "rowspan", max_span) * _span(cell, "colspan", max_span) for cell in root.iter("td", "th"))
    if spanned > _MAX_CELLS:
        raise ForecasterError(f"{source} is a web page with more than the limit of {_MAX_CELLS:,} table cells.")
    return root


def _rows(table: Any, max_span: int) -> list[list[str]]:
    lines = table.xpath(_ROWS)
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
