"""Text in a table's cell: written so that no spreadsheet or terminal runs it, and read back as it was."""

import re
from functools import lru_cache

from forecaster.wording import CONTROLS, escape_of

# A spreadsheet would take such text for a formula, also with full-width signs, or for a number.
_NEEDS_APOSTROPHE = re.compile(r"'*(\s*[-=+@\uff0d\uff1d\uff0b\uff20]|\d+$)")
_ESCAPE = re.compile(r"\\u(00[0189][0-9a-f]|007f|005c|202[89a-e]|206[6-9])")
# A tab or newline may stay, unless the reader would trim it or take it for an unclosed quotation mark.
_NEEDS_ESCAPE = re.compile(rf"[{CONTROLS}]|^[\t\n]|[\t\n]\Z|\n(?=[^,]*,)|(?={_ESCAPE.pattern})\\")


@lru_cache(1 << 16)
def safe_text(text: str) -> str:
    """A formula gets an apostrophe, and a control character is spelt out as JSON would."""
    text = _NEEDS_ESCAPE.sub(escape_of, text)
    return f"'{text}" if _NEEDS_APOSTROPHE.match(text) and not text.isdecimal() else text


def text_in(cell: str) -> str:
    """Undoes `safe_text`."""
    if cell.startswith("'") and _NEEDS_APOSTROPHE.match(cell, 1):
        cell = cell[1:]
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), cell) if "\\" in cell else cell
