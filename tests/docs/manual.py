"""The README and docs/, as pages, code blocks and links."""

import re
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(path.relative_to(ROOT).as_posix() for path in (ROOT / "docs").rglob("*.md"))]


class Block(NamedTuple):
    language: str
    mark: str  # the word after the language, which readers do not see
    text: str
    place: str


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse((ROOT / page).read_text(encoding="utf-8"))


def blocks(page):
    return [
        Block(*token.info.partition(" ")[::2], token.content, f"{page}:{token.map[0] + 1}")
        for token in tokens(page)
        if token.type in ("fence", "code_block")
    ]


def examples(language):
    return [block for page in PAGES for block in blocks(page) if block.language == language]


def inline(page):
    return [child for token in tokens(page) for child in token.children or ()]


def links(page):
    in_html = re.findall(r'<(?:img|a)\b[^>]*\b(?:src|href)="([^"]+)"', (ROOT / page).read_text(encoding="utf-8"))
    return [
        *in_html,
        *(address for token in inline(page) for key in ("href", "src") if (address := token.attrGet(key))),
    ]


def anchors(page):
    """As GitHub makes them from the headings."""
    every = tokens(page)
    headings = (every[at + 1].content for at, token in enumerate(every) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
