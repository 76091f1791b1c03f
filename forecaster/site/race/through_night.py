"""The charts of the forecast through the night."""

from datetime import tzinfo

import numpy as np

from forecaster.desk.figures import chance
from forecaster.desk.standing import Standing
from forecaster.election.arrays import Floats
from forecaster.election.history import RaceHistory
from forecaster.site.charts.axis import Axis, signed
from forecaster.site.charts.chart import Band, Chart, Guide, Line
from forecaster.site.race.lead_chart import deciding_line

_RUN_UP = 0.06  # of the time since the first votes: the forecast from before them is drawn this long


def night_charts(standing: Standing, history: RaceHistory | None, zone: tzinfo) -> list[Chart]:
    """The favourite's forecast lead, then the chance of finishing first where that is what the race turns on."""
    if not history:
        return []
    ours, _ = standing.columns
    listed = np.isfinite(history["lead"][:, ours])
    counting = np.flatnonzero(listed & history["votes"].any(axis=1))
    if len(counting) < 2 or history.times[-1] - history.times[counting[0]] < 60:
        return []
    first, last = history.times[counting[0]], history.times[-1]
    rows = [row for row in range(max(counting[0] - 1, 0), len(history)) if listed[row]]
    history = history.moments(rows)
    times = history.times.clip(min=first - (last - first) * _RUN_UP)
    # A forecast stands until the next one, so the lines are steps.
    steps = np.append(times.repeat(2)[1:], last + (last - first) * 0.01)
    clock = Axis.of_times(float(steps[0]), float(steps[-1]), zone)
    charts = [_lead(standing, history, clock, steps)]
    return charts if standing.measure else [*charts, _chance(standing, history, clock, steps)]


def _lead(standing: Standing, history: RaceHistory, clock: Axis, steps: Floats) -> Chart:
    ours, theirs = standing.columns
    low, middle, high = (history[figure][:, ours].repeat(2) for figure in ("lead_lo90", "lead", "lead_hi90"))
    votes = history["votes"].repeat(2, axis=0)
    begun = votes.any(axis=1)
    counted = 100 * (votes[begun, ours] - votes[begun, theirs]) / votes[begun].sum(axis=1)
    guide = deciding_line(standing)
    name, late = standing.favourite.candidate, slice(len(steps) // 5, None)
    return Chart(
        f"{name}’s forecast final lead and its likely range, beside the counted lead, at each time of the night",
        clock,
        Axis.covering(
            low[late],
            high[late],
            middle,
            counted[len(counted) // 2 :],
            guide.value,
            label=f"{name}’s lead, in points",
            spell=signed,
        ),
        [
            Band(steps, low, high, "90% range"),
            Line(steps[begun], counted, "Counted lead then", "dotted"),
            Line(steps, middle, "Forecast final lead"),
        ],
        [guide],
        height=200,
    )


def _chance(standing: Standing, history: RaceHistory, clock: Axis, steps: Floats) -> Chart:
    ours, _ = standing.columns
    label = f"{standing.favourite.candidate}’s chance of finishing first"
    return Chart(
        f"{label} at each time of the night",
        clock,
        Axis(0, 100, label, lambda per_cent: chance(per_cent / 100), least_step=50),
        [Line(steps, 100 * history["win_probability"][:, ours].clip(0.01, 0.99).repeat(2))],
        [Guide("y", 50)],
        height=200,
    )
