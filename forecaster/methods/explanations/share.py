"""The `share` command's words and charts."""

from functools import partial
from pathlib import Path

import numpy as np

from forecaster.bayes.beta import Beta
from forecaster.bayes.normal import Normal, predict
from forecaster.election.errors import ForecasterError
from forecaster.methods.checks import require_unused
from forecaster.methods.explanations.explanation import (
    CaptionedChart,
    Explanation,
    TextTable,
    around,
    chance_axis,
    exact_chance,
    from_zero,
)
from forecaster.methods.history import History, regress_history
from forecaster.methods.share import TAIL, ShareEstimate, posterior
from forecaster.site.charts import Axis, Band, Chart, Dots, Guide, Line, per_cent

_EDGE = 1e-4  # some Betas are infinite at 0 and 1
_SCALE_LABEL = "Scale of the prior’s sd (0 is the prior alone)"


def chosen_prior(
    mean: float | None, sd: float | None, history: Path | None, year: float | None
) -> tuple[Normal, History | None]:
    if history:
        require_unused("cannot go with --history, which gives the prior", prior_mean=mean, prior_sd=sd)
        past = regress_history(history, year)
        return past.prior, past
    require_unused("only goes with --history", year=year)
    if mean is None or sd is None:
        raise ForecasterError("Give the prior with both --prior-mean and --prior-sd, or with --history FILE.")
    return Normal(mean, sd), None


def share_explanation(estimate: ShareEstimate, history: History | None = None) -> Explanation:
    lede = (
        f"The share is likely {estimate.mean:.1%}, with a 95% range of {estimate.lo:.1%} to {estimate.hi:.1%}. "
        f"The chance that it is above {100 * estimate.above:g}% is {exact_chance(estimate.probability_above)}."
    )
    paragraphs = [*_claim(estimate), _sensitivity(estimate)]
    if history:
        paragraphs.append(f"The prior is the line through {len(history.years)} past results, at {history.year:g}.")
    figures = partial(_figures, estimate, history)
    return Explanation(
        estimate, "A share from a prior and a poll", lede, figures, paragraphs, _warnings(estimate), [_parts(estimate)]
    )


def _claim(estimate: ShareEstimate) -> list[str]:
    if estimate.claim is None:
        return []
    verdict = "credible: it lies inside" if estimate.credible else "not credible: it lies outside"
    return [f"The claim of {100 * estimate.claim:g}% is {verdict} that range."]


def _sensitivity(estimate: ShareEstimate) -> str:
    if (scale := estimate.flips_at_scale) is None:
        return f"However wide or narrow the prior, the likelier side of {100 * estimate.above:g}% stays the same."
    return (
        f"The likelier side of {100 * estimate.above:g}% flips if the prior’s sd is scaled by {scale:.4g}, "
        f"to {100 * scale * estimate.prior_sd:.3g} points."
    )


def _warnings(estimate: ShareEstimate) -> list[str]:
    conflict = (
        f"The prior and the poll conflict: they lie {estimate.conflict_sds:.1f} standard deviations apart. "
        "At least one of them is wrong, so do not trust the narrow compromise between them."
    )
    spills = "The normal range runs past 0% or 100%; --family beta suits a share so near an end."
    return [conflict] * estimate.conflict + [spills] * (estimate.lo < 0 or estimate.hi > 1)


def _parts(estimate: ShareEstimate) -> TextTable:
    prior = f"Prior, Beta({estimate.alpha:.6g}, {estimate.beta:.6g})" if estimate.alpha else "Prior"
    parts = (
        (prior, estimate.prior_mean, estimate.prior_sd),
        (f"Poll of {estimate.poll.n:,.0f} decided", estimate.poll.share, estimate.poll.sd),
        ("Posterior", estimate.mean, estimate.sd),
    )
    rows = [(name, f"{mean:.2%}", f"{100 * sd:.2f}") for name, mean, sd in parts]
    return TextTable(f"The {estimate.family} model", ("Part", "Mean", "Sd, points"), rows)


def _figures(estimate: ShareEstimate, history: History | None) -> list[CaptionedChart]:
    return [_densities(estimate), *([_history(history)] if history else []), *_against_scale(estimate)]


def _densities(estimate: ShareEstimate) -> CaptionedChart:
    typed, poll = Normal(estimate.prior_mean, estimate.prior_sd), estimate.poll
    curves: list[Normal | Beta] = [typed, Normal(poll.share, poll.sd)]
    if estimate.family == "beta":
        curves = [Beta.matching(*typed), Beta(1, 1).after(poll.share * poll.n, poll.n)]
    curves.append(posterior(typed, poll, estimate.family))
    shares = np.unique([around(curve.mean, curve.sd, _EDGE, 1 - _EDGE) for curve in curves])
    x, (prior, likelihood, result) = 100 * shares, (curve.density(shares) for curve in curves)
    guides = [Guide("x", 100 * estimate.above)]
    guides += [] if estimate.claim is None else [Guide("x", 100 * estimate.claim, "Claim")]
    chart = Chart(
        "The densities of the prior, the poll’s likelihood and the posterior",
        Axis.covering(x, [guide.value for guide in guides], label="Share", spell=per_cent, pad=0.002),
        from_zero(prior[(shares > 0.01) & (shares < 0.99)].max(initial=0), likelihood, result, label="Density"),
        [
            Band(x, np.zeros(len(x)), result),
            Line(x, prior, "Prior", "dotted"),
            Line(x, likelihood, "The poll’s likelihood", "count"),
            Line(x, result, "Posterior"),
        ],
        guides,
    )
    return CaptionedChart("Prior, poll and posterior", chart)


def _history(history: History) -> CaptionedChart:
    years = np.linspace(min(history.years[0], history.year), max(history.years[-1], history.year), 25)
    lines = [predict(history.years, history.shares, year) for year in years]
    ranges = np.array([(at.mean, at.quantile(TAIL), at.quantile(1 - TAIL)) for at in lines])
    middle, low, high = 100 * ranges.T.clip(0, 1)
    chart = Chart(
        "Past shares by year, and the line through them",
        Axis(years[0] - 1, years[-1] + 1, "Year", "{:.0f}".format, least_step=1),
        Axis.covering(low, high, 100 * history.shares, label="Share", spell=per_cent),
        [
            Band(years, low, high, "95% range for a result"),
            Line(years, middle, "The line"),
            Dots(history.years, 100 * history.shares, "A past result", radius=4),
            Dots([history.year], [100 * history.prior.mean], "The prior", "hollow", 5),
        ],
    )
    return CaptionedChart("Past elections", chart)


def _against_scale(estimate: ShareEstimate) -> list[CaptionedChart]:
    scales, *shares = np.array(estimate.sensitivity).T
    mean, low, high, chance = 100 * np.array(shares)
    axis, level = Axis(0, scales[-1], _SCALE_LABEL), 100 * estimate.above
    flip = (
        [Guide("x", estimate.flips_at_scale, f"Flips at {estimate.flips_at_scale:.3g}")]
        if estimate.flips_at_scale
        else []
    )
    share_chart = Chart(
        "The posterior mean and its 95% range as the prior’s sd is scaled",
        axis,
        Axis.covering(low, high, level, label="Share", spell=per_cent),
        [
            Band(scales, low, high, "95% range"),
            Line(scales, mean, "Posterior mean"),
            Dots([1], [100 * estimate.mean], "As given", radius=4),
        ],
        [Guide("y", level), *flip],
    )
    chance_chart = Chart(
        f"The chance of a share above {level:g}% as the prior’s sd is scaled",
        axis,
        chance_axis(f"Chance of a share above {level:g}%"),
        [Line(scales, chance), Dots([1], [100 * estimate.probability_above], "As given", radius=4)],
        [Guide("y", 50), *flip],
    )
    return [
        CaptionedChart("The share as the prior widens", share_chart),
        CaptionedChart("The chance as the prior widens", chance_chart),
    ]
