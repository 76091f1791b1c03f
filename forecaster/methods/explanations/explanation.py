"""How a method's result is told: as text, as JSON and as a page, with the charts that several methods share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from textwrap import fill
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from forecaster.election.arrays import Floats
from forecaster.methods.checks import require
from forecaster.site.charts import Axis, Band, Chart, Guide, Line, per_cent
from forecaster.site.files import replacing
from forecaster.text import json_text, printable

_WIDTH = 100
POINTS = 201
_REACH = 4  # standard deviations either side


class TextTable(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


class CaptionedChart(NamedTuple):
    title: str
    chart: Chart


@dataclass(frozen=True, slots=True)
class Explanation:
    data: object  # what --json prints
    title: str
    lede: str
    figures: Callable[[], Sequence[CaptionedChart]]  # worked out only for a page
    paragraphs: Sequence[str] = ()
    warnings: Sequence[str] = ()
    listings: Sequence[TextTable] = ()
    notes: Sequence[str] = ()


def deliver(explanation: Explanation, as_json: bool, html: Path | None, source: Path | None = None) -> str:
    """Writes the page if one is wanted, and gives the text to print. `source` is the file that was read."""
    if html:
        require(not (source and html.exists() and html.samefile(source)), f"--html would overwrite the input {html}.")
        page = as_page(explanation)
        with replacing(html) as file:
            file.write(page)
    if as_json:
        return msgspec.json.format(json_text(_named_fields(explanation.data)))
    return as_text(explanation) + (f"\n\nThe charts are in {html}." if html else "")


def as_page(explanation: Explanation) -> str:
    from forecaster.site.theme import render  # Jinja is slow to load, and most runs want no page

    return render("methods/explanation.html.j2", explanation=explanation)


def as_text(explanation: Explanation) -> str:
    prose = [explanation.lede, *(f"Warning: {warning}" for warning in explanation.warnings), *explanation.paragraphs]
    blocks = [*map(_wrapped, prose), *map(_columns, explanation.listings)]
    return "\n\n".join(filter(None, [*blocks, "\n".join(_wrapped(f"Note: {note}") for note in explanation.notes)]))


def _wrapped(text: str) -> str:
    return fill(printable(text), _WIDTH, break_on_hyphens=False)


def _columns(listing: TextTable) -> str:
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


def around(mean: float, sd: float, least: float = -np.inf, most: float = np.inf) -> Floats:
    """Even steps across the bulk of a distribution."""
    return np.linspace(max(mean - _REACH * sd, least), min(mean + _REACH * sd, most), POINTS)


def from_zero(*heights: ArrayLike, label: str) -> Axis:
    return Axis(0, 1.08 * max(float(np.max(height)) for height in heights) or 1, label)


def density_chart(description: str, axis: Axis, x: Floats, density: Floats, guides: Sequence[Guide] = ()) -> Chart:
    height = density / density.max()
    marks = (Band(x, np.zeros(len(x)), height), Line(x, height))
    return Chart(description, axis, from_zero(height, label="How likely, against the likeliest value"), marks, guides)


def chance_axis(label: str) -> Axis:
    """Leaves room for a line that runs along 0 or 100."""
    return Axis(-2, 102, label, per_cent)


def exact_chance(probability: float) -> str:
    """Finer than the live pages give it, but still never 0% or 100%."""
    if probability < 0.0005:
        return "less than 0.1%"
    return "more than 99.9%" if probability >= 0.9995 else f"{probability:.1%}"
