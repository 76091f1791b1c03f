"""Charts and figures that several methods share."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from forecaster.election.arrays import Floats
from forecaster.site.charts.axis import Axis, per_cent
from forecaster.site.charts.chart import Band, Chart, Guide, Line

POINTS = 201
_REACH = 4  # standard deviations either side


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
