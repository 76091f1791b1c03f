"""The README and docs/, as pages, code blocks and links.

The words after a code block's opening fence say what the tests do with it:

    sh                   Run in bash, in the page's own folder. It must succeed.
    sh fails             Run, and expected to fail.
    sh keeps-running     Left running, and the address that it prints is opened.
    text                 Looked for, line by line, in the last command's output. Three dots stand for any text.
    text log             Waited for, from the command that was left running.
    csv NAME             Saved in the page's folder.
    toml, jinja, python  Loaded as a config, drawn as a template, or run.

A command that cannot be run is listed in test_commands.py, with the reason.
"""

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
