"""A quantile dot plot: equally likely outcomes, stacked along an axis."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from forecaster.desk.standing import Standing
from forecaster.model.constants import CONSTANTS
from forecaster.model.leads import Spread
from forecaster.site.charts.axis import Axis, plain, signed

DOTS = 50
_COLUMNS = 30
_UNIT = Spread(np.zeros(1), np.ones(1), CONSTANTS.freedom)
# Each dot's distance from the middle, where 1 is an end of the 90% range.
_OFFSETS = np.concatenate([_UNIT.quantile((dot + 0.5) / DOTS) for dot in range(DOTS)]) / _UNIT.quantile(0.95)


class Dot(NamedTuple):
    x: float  # per cent of the width, as is the height
    height: float
    above: bool  # the line


@dataclass(frozen=True, slots=True)
class DotPlot:
    axis: Axis
    line: float  # a tie, or a measure's threshold
    dots: list[Dot]
    radius: float
    counted: float | None  # the count's own figure, if the axis holds it

    @property
    def above(self) -> int:
        return sum(dot.above for dot in self.dots)

    @property
    def top(self) -> float:
        """The height of the drawing above its base line."""
        return round(max(dot.height for dot in self.dots) + self.radius + 1.5, 1)

    def circles(self, above: bool) -> list[tuple[float, float, float]]:
        """Those on one side of the line."""
        return [(x, -height, self.radius) for x, height, side in self.dots if side == above]


def dot_plot(standing: Standing) -> DotPlot | None:
    """Of the favourite's final lead, or of a measure's final share."""
    if standing.complete:
        return None
    row, counted = standing.measure or standing.favourite, standing.counted
    if standing.measure:
        ends, line, votes = [row.share_lo90, row.share, row.share_hi90], standing.race.share_to_clear or 0, row.votes
    else:
        ends, line, votes = [row.lead_lo90, row.lead, row.lead_hi90], 0, row.votes - standing.rival.votes
    low, middle, high = ends
    values = middle + _OFFSETS * np.where(_OFFSETS < 0, middle - low, high - middle)
    values = values.clip(0 if standing.measure else -100, 100)
    reach = max(float(np.ptp(values)), 0.1)
    in_view = [middle - reach / 2, middle + reach / 2, *[line] * (abs(middle - line) < 1.3 * reach)]
    axis = Axis.covering(values, in_view, spell=plain if standing.measure else signed, pad=0.08)
    width = 100 / _COLUMNS
    # Columns start at the line, so that none holds outcomes from both of its sides.
    start = float(axis.positions(line))
    columns = np.ceil((axis.positions(values) - start) / width)
    levels = np.arange(DOTS) - np.searchsorted(columns, columns)
    rise = min(width, 36 / (levels.max() + 1))
    across, heights = (start + (columns - 0.5) * width).round(1), ((levels + 0.5) * rise).round(1)
    dots = list(map(Dot, across.tolist(), heights.tolist(), (columns > 0).tolist()))
    so_far = 100 * votes / counted if counted and axis.holds(100 * votes / counted) else None
    return DotPlot(axis, line, dots, round(0.42 * width, 2), so_far)
