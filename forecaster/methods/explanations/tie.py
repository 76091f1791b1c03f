"""The `tie` command's words and charts."""

import math
from functools import partial

import numpy as np

from forecaster.bayes.beta import Beta
from forecaster.methods.explanations.explanation import CaptionedChart, Explanation, around, density_chart, from_zero
from forecaster.methods.tie import TieChance
from forecaster.site.charts import Axis, Band, Bars, Chart, Guide, Line, Mark, per_cent

_EDGE = 0.002  # some Betas are infinite at 0 and 1
_MOST_BARS = 80
_NARROW = 0.001


def tie_explanation(tie: TieChance) -> Explanation:
    belief = f"The yes side’s share is taken as known: {100 * tie.share:g}%."
    if prior := tie.prior:
        belief = (
            f"The yes side’s share is unknown: Beta({prior.alpha:g}, {prior.beta:g}), "
            f"with a mean of {100 * prior.mean:.4g}% and an sd of {100 * prior.sd:.3g} points."
        )
    return Explanation(tie, "The chance of a tie", _lede(tie), partial(_figures, tie), [belief])


def _lede(tie: TieChance) -> str:
    if tie.voters % 2:
        return f"An odd number of voters ({tie.voters:,}) cannot tie: the chance is 0."
    subject = f"The chance of an exact tie among {tie.voters:,} voters is"
    if tie.probability < 1e-300:
        return f"{subject} too small to write down: under 1e-300."
    one_in = 1 / tie.probability
    return f"{subject} {tie.probability:.6g}, or 1 in {f'{one_in:,.0f}' if 100 < one_in < 1e12 else f'{one_in:.3g}'}."


def _figures(tie: TieChance) -> list[CaptionedChart]:
    return [*([_prior_figure(tie.prior)] if tie.prior else []), _votes_figure(tie)]


def _prior_figure(prior: Beta) -> CaptionedChart:
    edge = _EDGE * min(prior.mean, 1 - prior.mean)
    shares = around(prior.mean, prior.sd, edge, 1 - edge)
    axis = Axis.covering(100 * shares, label="The yes side’s share", spell=per_cent, pad=0.002)
    chart = density_chart("The prior of the share", axis, 100 * shares, prior.density(shares), [Guide("x", 50, "Half")])
    return CaptionedChart("The prior", chart)


def _votes_figure(tie: TieChance) -> CaptionedChart:
    n, unsure = tie.voters, tie.prior.sd**2 if tie.prior else 0
    sd = math.sqrt(n * tie.share * (1 - tie.share) + n * (n - 1) * unsure)
    votes = np.unique(around(n * tie.share, max(sd, 1), 0, n).round())
    chances = tie.chances(votes)
    power = max(-math.floor(math.log10(chances.max())), 0) // 3 * 3 + 3
    heights = chances * 10.0**power
    # A narrow range of large numbers cannot be told apart on an axis, so it is measured from its middle.
    origin = round(n * tie.share) if sd < n * _NARROW else 0
    x = votes - origin
    few = len(x) <= _MOST_BARS
    marks: list[Mark] = [Bars(x, heights)] if few else [Band(x, np.zeros(len(x)), heights), Line(x, heights)]
    chart = Chart(
        "The chance of each number of yes votes",
        Axis(x[0] - 0.5, x[-1] + 0.5, f"Yes votes above {origin:,}" if origin else "Yes votes", least_step=1),
        from_zero(heights, label=f"Chances in {10**power:,} of exactly that number"),
        marks,
        [] if n % 2 else [Guide("x", n / 2 - origin, "Tie")],
    )
    return CaptionedChart("The number of yes votes", chart)
