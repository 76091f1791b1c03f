"""The `trend` command's words and charts."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from forecaster.bayes.line import Mixture
from forecaster.desk.figures import chance_in_words
from forecaster.methods.checks import require_unused
from forecaster.methods.explanations.explanation import CaptionedChart, Explanation, around, density_chart, exact_chance
from forecaster.methods.snapshots import Snapshots, read_snapshots
from forecaster.methods.trend import Trend, calibrated_trend
from forecaster.methods.trend_classic import LAST, PRIOR_SD, TAIL, ClassicTrend, classic_trend, fit_line
from forecaster.site.charts import Axis, Band, Chart, Dots, Guide, Line, Mark, signed
from forecaster.text import count_of

_TITLE = "Trend to zero remaining"
_MOST_DOTS = 500
_ZOOM = 6  # times the votes remaining: on a longer axis the forecast is a sliver


def trend_explanation(path: Path, classic: bool, last: int | None, prior_sd: float | None) -> Explanation:
    snapshots = read_snapshots(path)
    if classic:
        snapshots = snapshots.last(LAST if last is None else last)
        return _classic(classic_trend(snapshots, PRIOR_SD if prior_sd is None else prior_sd), snapshots)
    require_unused("only goes with --classic", prior_sd=prior_sd)
    snapshots = snapshots if last is None else snapshots.last(last)
    return _calibrated(calibrated_trend(snapshots), snapshots)


def _votes(lead: float) -> str:
    return f"{round(lead):+,}".replace("-", "−")


def _calibrated(trend: Trend, snapshots: Snapshots) -> Explanation:
    lede = (
        f"The final lead is likely {_votes(trend.final_lead_mean)} votes, with a 90% range of "
        f"{_votes(trend.final_lead_lo90)} to {_votes(trend.final_lead_hi90)}. "
        f"The chance of ending ahead is {chance_in_words(trend.win_probability)}."
    )
    now = (
        f"After {count_of(trend.snapshots, 'snapshot')} the counted lead is {_votes(trend.lead_now)}, "
        f"with {trend.votes_remaining:,.0f} votes said to remain. The forecast allows for that figure being wrong."
    )
    window = "The file has no counted column, so the forecast learns only from the votes added since its first row."
    figures = partial(_calibrated_figures, trend, snapshots)
    return Explanation(trend, _TITLE, lede, figures, [now], trend.doubts, notes=[window] * (not trend.whole_count))


def _calibrated_figures(trend: Trend, snapshots: Snapshots) -> list[CaptionedChart]:
    x, now = [trend.votes_remaining, 0], trend.lead_now
    marks: list[Mark] = [
        Band(x, [now, trend.final_lead_lo90], [now, trend.final_lead_hi90], "90% range", "wide"),
        Band(x, [now, trend.final_lead_lo50], [now, trend.final_lead_hi50], "50% range", "narrow"),
        Line(x, [now, trend.final_lead_mean], "Forecast", "forecast"),
    ]
    in_view = [trend.final_lead_lo90, trend.final_lead_hi90]
    whole, late = (
        _lead_figure(snapshots, marks, in_view),
        int((snapshots.remaining <= _ZOOM * trend.votes_remaining).sum()),
    )
    if not trend.votes_remaining or snapshots.remaining.max() < 2 * _ZOOM * trend.votes_remaining:
        return [whole]
    return [_lead_figure(snapshots.last(max(late, 2)), marks, in_view, "The last stretch, with the forecast"), whole]


def _lead_figure(
    snapshots: Snapshots, marks: Sequence[Mark], in_view: ArrayLike, caption: str = "The lead as the votes run out"
) -> CaptionedChart:
    shown = slice(None, None, -1 - len(snapshots) // _MOST_DOTS)
    chart = Chart(
        "The lead against the votes remaining, and its course to zero remaining",
        Axis(max(1.03 * snapshots.remaining.max(), 1), 0, "Votes remaining", least_step=1),
        Axis.covering(snapshots.lead, in_view, 0, label="Lead in votes (0 is a tie)", spell=signed),
        [*marks, Dots(snapshots.remaining[shown], snapshots.lead[shown], "A snapshot")],
        [Guide("y", 0)],
        height=320,
    )
    return CaptionedChart(caption, chart)


def _classic(trend: ClassicTrend, snapshots: Snapshots) -> Explanation:
    lede = (
        f"The line reaches a final lead of {_votes(trend.final_lead_mean)} votes, with an sd of "
        f"{trend.final_lead_sd:,.0f} and a 94% range of {_votes(trend.final_lead_lo94)} to "
        f"{_votes(trend.final_lead_hi94)}. Its chance of ending ahead is {exact_chance(trend.win_probability)}."
    )
    fit = (
        f"Over {trend.snapshots} snapshots the slope is {trend.slope:.5g} votes of lead for each vote remaining "
        f"(sd {trend.slope_sd:.2g}), and the noise is {trend.noise:,.0f} votes."
    )
    warning = (
        "This published form is far too sure of itself: it takes running totals for independent evidence, and its "
        f"prior (sd {trend.prior_sd:,g} votes) pulls the final lead toward zero. For a forecast, leave out --classic."
    )
    figures = partial(_classic_figures, snapshots, trend.prior_sd)
    return Explanation(trend, f"{_TITLE}, as first published", lede, figures, [fit], [warning])


def _classic_figures(snapshots: Snapshots, prior_sd: float) -> list[CaptionedChart]:
    posterior, x = fit_line(snapshots, prior_sd), np.linspace(1.03 * snapshots.remaining.max(), 0, 21)
    line, snapshot = posterior.line(x), posterior.observation(x)
    low, high = snapshot.quantile(TAIL), snapshot.quantile(1 - TAIL)
    marks: list[Mark] = [
        Band(x, low, high, "94% range for a snapshot", "wide"),
        Band(x, line.quantile(TAIL), line.quantile(1 - TAIL), "94% range for the line", "narrow"),
        Line(x, line.mean, "The line"),
    ]
    return [
        _lead_figure(snapshots, marks, [low, high]),
        _posterior_figure("intercept", "Final lead in votes", posterior.line(0.0)),
        _posterior_figure("slope", "Votes of lead for each vote remaining", posterior.slope),
    ]


def _posterior_figure(name: str, label: str, belief: Mixture) -> CaptionedChart:
    low, high = float(belief.quantile(TAIL)), float(belief.quantile(1 - TAIL))
    x = around((low + high) / 2, (high - low) / 4)
    guides = [Guide("x", low, "3%"), Guide("x", high, "97%")]
    title = f"The posterior of the {name}"
    return CaptionedChart(title, density_chart(title, Axis(x[0], x[-1], label), x, belief.density(x), guides))
