"""The small graphics and the repeated shapes of charts, as markup. The templates use them as filters.

They are all arithmetic, and a page has hundreds, which is why they are not macros.
"""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

from markupsafe import Markup, escape

from forecaster.desk.figures import as_shown
from forecaster.election.forecast import CandidateForecast
from forecaster.site.charts.axis import Axis
from forecaster.site.charts.chart import Chart

_GROUND = '<line class="grid" x2="100%" y1="11" y2="11"/>'
_ARROW_RIGHT, _ARROW_LEFT = "M-8,6V16L0,11Z", "M8,6V16L0,11Z"

_escaped = lru_cache(maxsize=1024)(escape)  # ticks and colours recur


def meter(part: float, style: str = "") -> Markup:
    """A bar that is filled this far, from 0 to 1."""
    return _meter(round(part * 100), style)


@cache
def _meter(per_cent: int, style: str) -> Markup:
    return Markup('<span class="meter {}"><i style="width:{}%"></i></span>').format(style, per_cent)


@cache
def swatch(colour: str) -> Markup:
    return Markup('<i class="swatch" style="--c:{}"></i>').format(colour)


def strip(values: Sequence[float], axis: Axis, line: float = 0) -> Markup:
    """A range's foot, middle and top on an axis. An arrow at the edge says that the middle lies beyond it."""
    low, middle, high = as_shown(values)
    bar = _bar(axis.at(low), axis.at(high), ' class="narrow"')
    mark = _middle(axis, middle, line, ' class="strong"')
    return Markup(f'<svg class="strip" aria-hidden="true">{_GROUND}{bar}{_guide(axis.at(line))}{mark}</svg>')


def two_sided_strip(row: CandidateForecast, axis: Axis, ours: str, theirs: str) -> Markup:
    """The favourite's likely lead: each side of a tie in the colour of whoever would be ahead."""
    low, middle, high = as_shown((row.lead_lo90, row.lead, row.lead_hi90))
    tie, start = axis.at(0), axis.at(max(low, 0))
    behind = _bar(axis.at(low), tie, f' fill="{_escaped(theirs)}"') if low < 0 else ""
    marks = behind + _bar(start, max(axis.at(high), start)) + _guide(tie) + _middle(axis, middle, 0)
    return Markup(f'<svg class="strip" aria-hidden="true" fill="{_escaped(ours)}">{_GROUND}{marks}</svg>')


def _bar(start: float, end: float, attributes: str = "") -> str:
    return f'<rect{attributes} x="{start:.1f}%" width="{end - start:.1f}%" y="5" height="12"/>'


def _guide(x: float) -> str:
    return f'<line class="guide" x1="{x:.1f}%" x2="{x:.1f}%" y2="22"/>'


def _middle(axis: Axis, value: float, line: float, attributes: str = "") -> str:
    x = axis.at(value)
    if axis.holds(value):
        return f'<circle{attributes} cx="{x:.1f}%" cy="11" r="4"/>'
    return f'<svg x="{x:.1f}%"><path{attributes} d="{_ARROW_RIGHT if value > line else _ARROW_LEFT}"/></svg>'


def ruler(axis: Axis, most_steps: float = 5) -> Markup:
    """The ticks above a column of strips."""
    ticks = (
        f'<text x="{x:.1f}%" y="12" text-anchor="middle">{_escaped(text)}</text>' for x, text in axis.ticks(most_steps)
    )
    return Markup(f'<svg class="ruler" aria-hidden="true">{"".join(ticks)}</svg>')


def grid(chart: Chart) -> Markup:
    """The ticks of both axes, with a line across the plot for each of the upright one's."""
    upright = ((f"{100 - position:.1f}%", _escaped(text)) for position, text in chart.y.ticks())
    level = ((f"{position:.1f}%", _escaped(text)) for position, text in chart.x.ticks())
    lines = [
        f'<line class="grid" x2="100%" y1="{y}" y2="{y}"/><text x="-6" y="{y}" dy="4" text-anchor="end">{text}</text>'
        for y, text in upright
    ] + [
        f'<text x="{x}" y="100%" dy="18" text-anchor="middle">{text}</text>'
        f'<line class="edge" x1="{x}" x2="{x}" y1="{chart.height}" y2="{chart.height + 4}"/>'
        for x, text in level
    ]
    return Markup("\n".join(lines))


def circles(rows: Iterable[Sequence[float]], unit: str = "") -> Markup:
    """Each row is a centre, in `unit`, and a radius."""
    return Markup("".join([f'<circle cx="{x:g}{unit}" cy="{y:g}{unit}" r="{radius:g}"/>' for x, y, radius in rows]))
