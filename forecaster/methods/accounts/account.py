"""How a method's result is told: as text, as JSON and as a page of charts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from textwrap import fill
from typing import Any, NamedTuple

import msgspec

from forecaster.json_text import json_text
from forecaster.methods.checks import require
from forecaster.site.charts.chart import Chart
from forecaster.site.files import replacing
from forecaster.wording import printable

_WIDTH = 100


class Listing(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


class Figure(NamedTuple):
    title: str
    chart: Chart


@dataclass(frozen=True, slots=True)
class Account:
    data: object  # what --json prints
    title: str
    lede: str
    figures: Callable[[], Sequence[Figure]]  # worked out only for a page
    paragraphs: Sequence[str] = ()
    warnings: Sequence[str] = ()
    listings: Sequence[Listing] = ()
    notes: Sequence[str] = ()


def deliver(account: Account, as_json: bool, html: Path | None, source: Path | None = None) -> str:
    """Writes the page if one is wanted, and gives the text to print. `source` is the file that was read."""
    if html:
        require(not (source and html.exists() and html.samefile(source)), f"--html would overwrite the input {html}.")
        page = as_page(account)
        with replacing(html) as file:
            file.write(page)
    if as_json:
        return msgspec.json.format(json_text(_named_fields(account.data)))
    return as_text(account) + (f"\n\nThe charts are in {html}." if html else "")


def as_page(account: Account) -> str:
    from forecaster.site.rendering import render  # Jinja is slow to load, and most runs want no page

    return render("methods/account.html.j2", account=account)


def as_text(account: Account) -> str:
    prose = [account.lede, *(f"Warning: {warning}" for warning in account.warnings), *account.paragraphs]
    blocks = [*map(_wrapped, prose), *map(_columns, account.listings)]
    return "\n\n".join(filter(None, [*blocks, "\n".join(_wrapped(f"Note: {note}") for note in account.notes)]))


def _wrapped(text: str) -> str:
    return fill(printable(text), _WIDTH, break_on_hyphens=False)


def _columns(listing: Listing) -> str:
    rows = [list(map(printable, row)) for row in (listing.header, *listing.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows)
    return "\n".join([printable(listing.title), *(f"  {line}".rstrip() for line in lines)])


def _named_fields(value: Any) -> object:
    """Named tuples become objects, at any depth."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    elif is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        return {name: _named_fields(part) for name, part in value.items()}
    return list(map(_named_fields, value)) if isinstance(value, list | tuple) else value
