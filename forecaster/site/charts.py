"""Charts as marks on two axes, and small graphics as markup. Positions are per cent, so text keeps its size.

They are all arithmetic, and a page has hundreds, which is why they are not macros.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from functools import cache, lru_cache
from typing import ClassVar, Literal, Self

import numpy as np
from markupsafe import Markup, escape
from numpy.typing import ArrayLike

from forecaster.desk.figures import as_shown
from forecaster.election.arrays import Floats, telling_rows
from forecaster.election.forecast import Margin
from forecaster.phrases import DateText, Numeral, phrase
from forecaster.text import json_text

_MOST_STEPS = 5  # as many labels as fit across a phone
_DAYS_IN_YEAR = 365
_HOUR, _DAY = 3600, 86_400
_CLOCK_STEPS = [60 * minutes for minutes in (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720)]  # seconds
_GRID = 10  # path coordinates are whole thousandths of the plot
_MOST_POINTS = 400
_GROUND = '<line class="grid" x2="100%" y1="11" y2="11"/>'
_ARROW_RIGHT, _ARROW_LEFT = "M-8,6V16L0,11Z", "M8,6V16L0,11Z"

_escaped = lru_cache(maxsize=1024)(escape)  # ticks and colours recur


@lru_cache(maxsize=1024)  # ticks are round numbers, so the same few recur
def plain(value: float) -> str:
    """A tick's number, with thousands and millions shortened."""
    size, suffix = next(((s, x) for s, x in ((1e6, "M"), (1e4, "k")) if abs(value) >= s), (1, ""))
    scaled = value / (1e3 if suffix == "k" else size)
    return Numeral(f"{scaled + 0.0:,.6g}{suffix}".replace("-", "−"))


@lru_cache(maxsize=1024)
def signed(value: float) -> str:
    return Numeral(f"+{plain(value)}") if value > 0 else plain(value)


def per_cent(value: float) -> str:
    return Numeral(f"{plain(value)}%")


@dataclass(frozen=True, slots=True)
class Axis:
    """A scale from `start` (left or bottom) to `end`, either of which may be the larger."""

    start: float
    end: float
    label: str = ""
    spell: Callable[[float], str] = plain
    least_step: float = 0.0  # 1 for things that are counted whole
    rhythm: tuple[float, float] | None = None  # one tick and the step, where round numbers will not do

    @classmethod
    def covering(
        cls, *values: ArrayLike, label: str = "", spell: Callable[[float], str] = plain, pad: float = 0.05
    ) -> Self:
        """The axis that holds every value, with `pad` of its length to spare at each end."""
        every = np.concatenate(values, axis=None)
        low, high = float(every.min()), float(every.max())
        room = (high - low) * pad if high > low else 1.0
        return cls(low - room, high + room, label, spell)

    @classmethod
    def of_days(cls, first: date, last: date, label: str = "") -> Self:
        """An axis of days, whose values are `date.toordinal()`."""
        days = (last - first).days
        room = max(days * 0.03, 1)
        spell = _month if days > _DAYS_IN_YEAR else _day
        return cls(first.toordinal() - room, last.toordinal() + room, label, spell, least_step=1)

    @classmethod
    def of_times(cls, first: float, last: float, zone: tzinfo) -> Self:
        """An axis of seconds since 1970, whose ticks fall on round times in `zone`."""
        least, opening = (last - first) / _MOST_STEPS, datetime.fromtimestamp(first, zone)
        step = next((step for step in _CLOCK_STEPS if step >= least), math.ceil(least / _DAY) * _DAY)

        def spell(seconds: float) -> str:
            time = datetime.fromtimestamp(seconds, zone)
            return DateText(time, "jm" if step < _HOUR else "j" if step < _DAY else "MMMd")

        midnight = opening.replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
        return cls(first, last, phrase("Time ({zone})", zone=opening.tzname()), spell, rhythm=(midnight, step))

    def at(self, value: float) -> float:
        """One value's position, held within the plot."""
        position = (value - self.start) / (self.end - self.start) * 100
        return 0.0 if position < 0 else 100.0 if position > 100 else round(10 * position) / 10

    def positions(self, values: ArrayLike) -> Floats:
        """Many values' positions, not held within the plot: lines and bands are cut off at its edge when drawn."""
        return (np.asarray(values, np.float64) - self.start) / (self.end - self.start) * 100

    def holds(self, value: float) -> bool:
        return self.start <= value <= self.end or self.end <= value <= self.start

    def ticks(self, most_steps: float = _MOST_STEPS) -> list[tuple[float, str]]:
        """Each one's position and text."""
        low, high = sorted((self.start, self.end))
        zero, step = self.rhythm or (0, max(_round_step((high - low) / most_steps), self.least_step))
        multiples = range(math.ceil((low - zero) / step - 1e-9), math.floor((high - zero) / step + 1e-9) + 1)
        values = [zero + count * step for count in multiples]
        return list(zip(map(self.at, values), map(self.spell, values), strict=True))


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least * (1 - 1e-9))


def _day(ordinal: float) -> str:
    return DateText(datetime.fromordinal(round(ordinal)), "MMMd")


def _month(ordinal: float) -> str:
    return DateText(datetime.fromordinal(round(ordinal)), "yMMM")


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    """A line. Styles differ by dash as well as colour, and a mark with a label is in the legend."""

    x: ArrayLike
    y: ArrayLike
    label: str = ""
    style: Literal["count", "forecast", "main", "dotted"] = "main"
    kind: ClassVar[str] = "line"


@dataclass(frozen=True, slots=True, eq=False)
class Band:
    x: ArrayLike
    low: ArrayLike
    high: ArrayLike
    label: str = ""
    style: Literal["wide", "narrow"] = "wide"
    kind: ClassVar[str] = "band"


@dataclass(frozen=True, slots=True, eq=False)
class Dots:
    x: ArrayLike
    y: ArrayLike
    label: str = ""
    style: Literal["solid", "hollow"] = "solid"
    radius: ArrayLike = 3.0  # pixels, for all or for each
    kind: ClassVar[str] = "dots"


@dataclass(frozen=True, slots=True, eq=False)
class Bars:
    """Columns standing on zero."""

    x: ArrayLike
    y: ArrayLike
    label: str = ""
    style: Literal["narrow", "wide", "strong"] = "narrow"
    width: float = 0.9  # in the x axis's units
    kind: ClassVar[str] = "bars"


@dataclass(frozen=True, slots=True)
class Guide:
    """A labelled line across the plot at one value of an axis."""

    axis: Literal["x", "y"]
    value: float
    text: str = ""


Mark = Line | Band | Dots | Bars


@dataclass(frozen=True, slots=True, eq=False)
class Chart:
    description: str  # what it shows, for those who cannot see it
    x: Axis
    y: Axis
    marks: Sequence[Mark]  # drawn in order, dots on top
    guides: Sequence[Guide] = ()
    height: int = 240  # pixels

    def outline(self, mark: Line | Band | Bars) -> str:
        """The mark as SVG path data."""
        if isinstance(mark, Line):
            return "M" + self._trace(mark.x, mark.y)
        if isinstance(mark, Band):
            return f"M{self._trace(mark.x, mark.high)} {self._trace(mark.x, mark.low, step=-1)}Z"
        left, top = self._on_grid(np.subtract(mark.x, mark.width / 2), mark.y)
        right, foot = self._on_grid(np.add(mark.x, mark.width / 2), 0.0)
        columns = zip(left.tolist(), top.tolist(), right.tolist(), strict=True)
        return "".join(f"M{x0:.1f},{foot:.0f}V{y:.0f}H{x1:.1f}V{foot:.0f}Z" for x0, y, x1 in columns)

    def circles(self, dots: Dots) -> list[list[float]]:
        """Each dot within the plot: per cent from the left, per cent from the top, and radius."""
        rows = _table(self.x.positions(dots.x), 100 - self.y.positions(dots.y), dots.radius).round(1)
        inside: list[list[float]] = rows[(np.abs(rows[:, :2] - 50) <= 50).all(axis=1)].tolist()
        return inside

    def _on_grid(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        return self.x.positions(x) * _GRID, (100 - self.y.positions(y)) * _GRID

    def _trace(self, x: ArrayLike, y: ArrayLike, step: int = 1) -> str:
        points = _table(*self._on_grid(x, y))[::step]
        if len(points) > _MOST_POINTS:
            points = points[telling_rows(points, _MOST_POINTS)]
        pairs = json_text(points.round().astype(int))
        return pairs[2:-2].replace("],[", " ")  # from [[x,y],[x,y]]


def _table(*columns: ArrayLike) -> Floats:
    """Columns side by side. A single value fills its column."""
    table = np.empty((np.broadcast(*columns).size, len(columns)))
    for at, column in enumerate(columns):
        table[:, at] = column
    return table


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


def two_sided_strip(row: Margin, axis: Axis, ours: str, theirs: str) -> Markup:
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


def ruler(spell: Callable[[str], str], axis: Axis, most_steps: float = 5) -> Markup:
    """The ticks above a column of strips."""
    ticks = (
        f'<text x="{x:.1f}%" y="12" text-anchor="middle">{_escaped(spell(text))}</text>'
        for x, text in axis.ticks(most_steps)
    )
    return Markup(f'<svg class="ruler" aria-hidden="true">{"".join(ticks)}</svg>')


def grid(spell: Callable[[str], str], chart: Chart) -> Markup:
    """The ticks of both axes, with a line across the plot for each of the upright one's."""
    upright = ((f"{100 - position:.1f}%", _escaped(spell(text))) for position, text in chart.y.ticks())
    level = ((f"{position:.1f}%", _escaped(spell(text))) for position, text in chart.x.ticks())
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
    """Circles as markup. Each row is a centre, in `unit`, and a radius."""
    return Markup("".join([f'<circle cx="{x:g}{unit}" cy="{y:g}{unit}" r="{radius:g}"/>' for x, y, radius in rows]))
