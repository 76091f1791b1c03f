"""Charts as marks on two axes, and their geometry. The `chart` macro of templates/charts.html.j2 draws them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike

from forecaster.election.arrays import Floats
from forecaster.json_text import json_text
from forecaster.site.charts.axis import Axis
from forecaster.thinning import telling_rows

_GRID = 10  # path coordinates are whole thousandths of the plot
_MOST_POINTS = 400


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    """Styles differ by dash as well as colour. A mark with a label is in the legend."""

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
    """A single value fills its column."""
    table = np.empty((np.broadcast(*columns).size, len(columns)))
    for at, column in enumerate(columns):
        table[:, at] = column
    return table
