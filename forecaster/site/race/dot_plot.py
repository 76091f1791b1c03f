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
    counted: float | None

    @property
    def above(self) -> int:
        return sum(dot.above for dot in self.dots)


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
    dots = [
        Dot(round(start + (column - 0.5) * width, 1), round((level + 0.5) * rise, 1), column > 0)
        for column, level in zip(columns.tolist(), levels.tolist(), strict=True)
    ]
    return DotPlot(axis, line, dots, round(0.42 * width, 2), 100 * votes / counted if counted else None)
