"""A race through the night: the charts of its forecast, and its latest batches against what was expected."""

from datetime import UTC, datetime, tzinfo
from typing import NamedTuple

import numpy as np

from forecaster.desk.figures import batch_source, chance
from forecaster.desk.standing import Standing
from forecaster.election.arrays import Floats
from forecaster.election.history import RaceHistory
from forecaster.election.race import Stake
from forecaster.phrases import message, phrase
from forecaster.site.charts import Axis, Band, Chart, Guide, Line, signed
from forecaster.site.race.lead_charts import deciding_line

_RUN_UP = 0.06  # of the time since the first votes: the forecast from before them is drawn this long
_NEWEST = 20  # moments; older ones have been thinned, and would run batches together
_ROUNDING = 0.02  # of a batch: a candidate who loses more than this was corrected


def night_charts(standing: Standing, history: RaceHistory | None, zone: tzinfo) -> list[Chart]:
    """The favourite's forecast lead, then the chance of finishing first where that is what the race turns on."""
    if not history or standing.complete:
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
    return (
        charts
        if standing.measure or standing.place > 1 or standing.race.stake is Stake.RANKED
        else [*charts, _chance(standing, history, clock, steps)]
    )


def _lead(standing: Standing, history: RaceHistory, clock: Axis, steps: Floats) -> Chart:
    ours, theirs = standing.columns
    low, middle, high = (history[figure][:, ours].repeat(2) for figure in ("lead_lo90", "lead", "lead_hi90"))
    if standing.place > 1:  # only first place's range is kept
        low = middle = high = np.nan_to_num(history["share"][:, ours] - history["share"][:, theirs]).repeat(2)
    votes = history["votes"].repeat(2, axis=0)
    begun = votes.any(axis=1)
    counted = 100 * (votes[begun, ours] - votes[begun, theirs]) / votes[begun].sum(axis=1)
    guide = deciding_line(standing)
    name, late = standing.favourite.candidate, slice(len(steps) // 5, None)
    label = (
        message("{name}’s lead over {rival}, in points") if standing.place > 1 else message("{name}’s lead, in points")
    )
    return Chart(
        phrase("{name}’s forecast final lead, beside the counted lead, at each time of the night", name=name),
        clock,
        Axis.covering(
            low[late],
            high[late],
            middle,
            counted[len(counted) // 2 :],
            guide.value,
            label=phrase(label, name=name, rival=standing.rival.candidate),
            spell=signed,
        ),
        [
            *([Band(steps, low, high, phrase("90% range"))] if standing.place == 1 else ()),
            Line(steps[begun], counted, phrase("Counted lead then"), "dotted"),
            Line(steps, middle, phrase("Forecast final lead")),
        ],
        [guide],
        height=200,
    )


def _chance(standing: Standing, history: RaceHistory, clock: Axis, steps: Floats) -> Chart:
    ours, _ = standing.columns
    name = standing.favourite.candidate
    label = phrase("{name}’s chance of finishing first", name=name)
    return Chart(
        phrase("{name}’s chance of finishing first at each time of the night", name=name),
        clock,
        Axis(0, 100, label, lambda per_cent: chance(per_cent / 100), least_step=50),
        [Line(steps, 100 * history["win_probability"][:, ours].clip(0.01, 0.99).repeat(2))],
        [Guide("y", 50)],
        height=200,
    )


class BatchRow(NamedTuple):
    """One batch in a race's log. Leads are the favourite's over the rival, in points."""

    time: datetime
    source: str
    votes: int
    shares: dict[str, float]  # per cent; empty for a correction
    lead: float
    expected: float
    net: int  # the votes that it added to the favourite's lead
    moved: float  # the change in the forecast lead


def batch_log(standing: Standing, history: RaceHistory | None) -> list[BatchRow]:
    """A race's latest batches, newest first."""
    if not history:
        return []
    ours, theirs = standing.columns
    votes, expected, shares = (np.diff(history[name][-_NEWEST:], axis=0) for name in ("votes", "expected", "share"))
    moved = np.nan_to_num(shares[:, ours] - shares[:, theirs]).tolist()
    batches = []
    for back in range(-1, -len(votes) - 1, -1):
        added, due = votes[back].tolist(), expected[back].tolist()
        if not any(added) or not history.follows_on(back):
            continue
        size, net = sum(added), added[ours] - added[theirs]
        is_correction = size <= 0 or min(added) < -_ROUNDING * size
        scale = 0 if is_correction else 100 / size
        split = (
            {} if is_correction else {name: max(scale * own, 0) for name, own in zip(history.names, added, strict=True)}
        )
        time, leads = datetime.fromtimestamp(history.times[back], UTC), (scale * net, scale * (due[ours] - due[theirs]))
        batches.append(
            BatchRow(time, batch_source(history.sources[back]), round(size), split, *leads, round(net), moved[back])
        )
    return batches
