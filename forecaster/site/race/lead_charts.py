"""The two charts of a race's final lead: its path as the votes run out, and a dot plot of equally likely ends."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from forecaster.desk.figures import as_shown, lead_range, rounded
from forecaster.desk.standing import Standing
from forecaster.election.arrays import Floats
from forecaster.election.forecast import CountPath
from forecaster.model.constants import CONSTANTS
from forecaster.model.distributions import StudentT
from forecaster.phrases import Numeral, phrase
from forecaster.site.charts import Axis, Band, Chart, Dots, Guide, Line, Mark, plain, signed

_ZOOM = 6  # late on, the chart spans this many times the votes left, or else the bands would be a sliver
_NARROWEST = 0.02  # of all votes
_TOO_FEW_TO_DRAW = 0.005  # of the votes counted
_FIRST_SCRAPS = 0.25  # the wild leads of this first part of the count may run off the chart
_STEPS = np.linspace(0, 1, 17) ** 2  # closer together at first, where an early forecast bends most
DOTS = 50
_COLUMNS = 30
_UNIT = StudentT(np.zeros(1), np.ones(1), CONSTANTS.freedom)
# Each dot's distance from the middle, where 1 is an end of the 90% range.
_OFFSETS = np.concatenate([_UNIT.quantile((dot + 0.5) / DOTS) for dot in range(DOTS)]) / _UNIT.quantile(0.95)


def lead_chart(standing: Standing, path: CountPath) -> Chart | None:
    counted, lead = _counted_leads(standing, path)
    if not standing.counted or not len(counted):
        return None
    favourite = standing.favourite
    # Drawn from the figures as shown, so that the chart stays still while they do.
    remaining = 0 if standing.complete else max(rounded(standing.forecast.remaining), 1)
    left = remaining + standing.counted - counted
    total = remaining + standing.counted
    span = min(total, max(remaining * _ZOOM, total * _NARROWEST)) if remaining else total
    first = max(int(np.argmax(left <= span)) - 1, 0)
    marks: list[Mark] = [Line(left[first:], lead[first:], phrase("Counted lead"), "count")]
    guide = deciding_line(standing)
    in_view = [lead[(left <= span) & (counted >= standing.counted * _FIRST_SCRAPS)], np.array([guide.value, lead[-1]])]
    names = {"name": favourite.candidate, "rival": standing.rival.candidate}
    description = phrase("{name}’s counted lead over {rival} as the votes came in", **names)
    if remaining:
        ends = _final_leads(standing)
        marks = _forecast_marks(standing.counted, lead[-1], remaining, ends, marks[0])
        in_view.append(ends)
        description = phrase(
            "{name}’s counted lead over {rival} as the votes came in, and its forecast end: {range}",
            **names,
            range=lead_range(standing.lead.lead_lo90, standing.lead.lead_hi90),
        )
    across = phrase("Votes left to count (the last stretch only)") if span < total else phrase("Votes left to count")
    return Chart(
        description,
        Axis(span, 0, across, least_step=1),
        Axis.covering(*in_view, label=lead_label(favourite.candidate, standing.rival.candidate), spell=signed, pad=0.1),
        [*marks, Dots([remaining], [lead[-1]], phrase("Latest count"), radius=4.5)],
        [guide],
        height=300,
    )


def deciding_line(standing: Standing) -> Guide:
    """The favourite's lead at which the outcome turns: a tie, or a measure's threshold."""
    bar = standing.race.share_to_clear
    if not standing.measure or bar is None:
        return Guide("y", 0)
    lead = 2 * bar - 100
    label = phrase("{name} at {share}", name=standing.measure.candidate, share=Numeral(f"{bar:.4g}%"))
    return Guide("y", lead if standing.favourite is standing.measure else -lead, label)


def lead_label(candidate: str, rival: str) -> str:
    return phrase("Lead of {name} over {rival}, in points (0 is a tie)", name=candidate, rival=rival)


def lead_axis(*leads: float) -> Axis:
    """Holds the leads and a tie."""
    return Axis.covering([*as_shown(leads), 0], spell=signed, pad=0.08)


def _counted_leads(standing: Standing, path: CountPath) -> tuple[Floats, Floats]:
    """Leaves out totals that a later correction took back: the line would double back on itself."""
    ours, theirs = standing.columns
    counted = path.votes.sum(axis=1).astype(np.float64)
    stands = (counted > standing.counted * _TOO_FEW_TO_DRAW) & (counted <= np.minimum.accumulate(counted[::-1])[::-1])
    return counted[stands], 100 * (path.votes[stands, ours] - path.votes[stands, theirs]) / counted[stands]


def _final_leads(standing: Standing) -> Floats:
    row = standing.lead
    return np.array(as_shown([row.lead_lo90, row.lead_lo50, row.lead, row.lead_hi50, row.lead_hi90]))


def _forecast_marks(counted: int, lead: float, remaining: int, ends: Floats, count: Mark) -> list[Mark]:
    """The paths to each final lead, as if the votes left split evenly throughout."""
    added = _STEPS * remaining
    part_of_move = _STEPS * (counted + remaining) / (counted + added)
    lo90, lo50, middle, hi50, hi90 = lead + np.outer(ends - lead, part_of_move)
    left = remaining - added
    return [
        Band(left, lo90, hi90, phrase("90% range"), "wide"),
        Band(left, lo50, hi50, phrase("50% range"), "narrow"),
        Line(left, middle, phrase("Forecast path"), "forecast"),
        count,
    ]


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
    """The dot plot of the margin that decides, or of a final share against its threshold."""
    if standing.complete or standing.goes_by_rounds:
        return None
    row, margin, counted = standing.against_threshold, standing.margin, standing.counted
    if row:
        row, counted = standing.likely(row), standing.total_for(row)
        ends, line, votes = [row.share_lo90, row.share, row.share_hi90], standing.race.share_to_clear or 0, row.votes
    else:
        ends, line = [margin.lead_lo90, margin.lead, margin.lead_hi90], 0
        votes, counted = standing.favourite.votes - standing.rival.votes, counted * (margin == standing.lead)
    low, middle, high = ends
    values = middle + _OFFSETS * np.where(_OFFSETS < 0, middle - low, high - middle)
    values = values.clip(0 if row else -100, 100)
    reach = max(float(np.ptp(values)), 0.1)
    in_view = [middle - reach / 2, middle + reach / 2, *[line] * (abs(middle - line) < 1.3 * reach)]
    axis = Axis.covering(values, in_view, spell=plain if row else signed, pad=0.08)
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
