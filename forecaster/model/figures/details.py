"""One race in detail: where its uncounted votes are, whether they could tie it, and what it owes to its prior."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from propcache import cached_property

from forecaster.bayes.beta import Beta, beta_binomial
from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.forecast import (
    CandidateForecast,
    LeadRange,
    RaceForecast,
    ScaledForecast,
    Sensitivity,
    UnitForecasts,
)
from forecaster.model.constants import Constants
from forecaster.model.distributions import StudentT, first_place_chances, leads_by_block, pair_lead
from forecaster.model.fit import NightFit, final_shares
from forecaster.model.posterior import Posterior, Priors

_SCALINGS = 8
_WIDEST_SPLIT = 0.15  # with few votes left, the lead's spread is mostly chance, which the binomial supplies
_SPREAD_EVENLY = np.linspace(0, 1, 5)
WIDEST = 0.99  # of the variance m (1 - m) that no Beta reaches
NARROWEST = 1e-6  # sd of a share
WIDTHS = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
DISCOUNTS = (0.0, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
_NO_PRIOR = 1000.0  # a width at which the prior says nothing


class RaceFit:
    """One race's part of a night's fit. Arrays have a row a cell, and a column a candidate of the ballot."""

    def __init__(self, fit: NightFit, race: int) -> None:
        self._fit, self._race = fit, race
        self.units = fit.design.index.races[race]
        self.names = [candidate.name for candidate in self.units.ballot]
        cells = fit.design.index.cell_races.rows_of(race)
        self.counted, self._remaining = fit.tally.counted[cells], fit.remaining.votes[cells]

    def order(self, candidates: Iterable[str]) -> list[int]:
        """The columns of these candidates."""
        return list(map(self.names.index, candidates))

    @property
    def shown(self) -> Bools:
        """Which cells a page shows: all but those that hold only a total's excess, while that is nothing."""
        return ~self.units.cell_unplaced | (self.counted > 0) | (self._remaining >= 1)

    def rest_shares(self, cells: Ints | Bools) -> Floats:
        """How these cells' uncounted votes should split, in per cent, scaled to add up to the race's forecast."""
        rest = self._fit.rest_of(self._race)[cells] * self._scales
        return np.asarray(100 * rest / rest.sum(axis=1, keepdims=True))

    @cached_property
    def _scales(self) -> Floats:
        """Each candidate's factor for that, by iterative proportional fitting, so that cells' shares still sum to 1."""
        rest, left = self._fit.rest_of(self._race), self._remaining + 1e-9
        target = self._fit.rest_shares[self._race, : len(self.names)] + 1e-9
        scales = target / left.dot(rest)
        for _ in range(_SCALINGS - 1 if len(rest) > 1 else 0):
            scales = target / (left / rest.dot(scales)).dot(rest)
        return np.asarray(scales)

    def unit_forecasts(self, order: list[int]) -> UnitForecasts:
        units, shown = self.units, self.shown
        unit = units.cell_unit[shown]
        ids, known = np.array(units.unit_id, dtype=object), units.unit_known
        names = np.where((ids == "") | (units.reference.name[known] == ""), ids, units.reference.name[known])
        return UnitForecasts(
            id=ids[unit],
            name=names[unit],
            mode=units.cell_mode[shown],
            votes=self._fit.tally.votes_of(self._race)[shown][:, order].astype(np.int64),
            remaining=self._remaining[shown],
            rest_shares=self.rest_shares(shown)[:, order],
            group=units.reference.group[known[unit]],
        )

    def tie_probability(self, forecast: RaceForecast, favourite: CandidateForecast, rival: CandidateForecast) -> float:
        first, second = self.order([favourite.candidate, rival.candidate])
        together = (favourite.rest_share + rival.rest_share) / 100
        covariance = self._fit.posterior.covariance[self._race]
        lead_variance = covariance[first, first] + covariance[second, second] - 2 * covariance[first, second]
        lead_sd = max(lead_variance, 0) ** 0.5 * (forecast.counted + forecast.remaining)
        fewest, most = forecast.remaining_lo90 + 1e-9, forecast.remaining_hi90 + 1e-9
        remaining = together * fewest * (most / fewest) ** _SPREAD_EVENLY
        share = favourite.rest_share / 100 / max(together, 1e-9)
        share_sd = min(lead_sd / 2 / max(np.mean(remaining**2) ** 0.5, 1), _WIDEST_SPLIT)
        return live_tie_probability(favourite.votes - rival.votes, remaining, share, share_sd)


def live_tie_probability(gap: int, remaining: Floats, share_mean: float, share_sd: float) -> float:
    """The beta-binomial chance that the uncounted votes cancel the counted lead exactly.

    `gap` is the counted lead in votes, `remaining` holds equally likely numbers of uncounted votes for the top two,
    and the leader's share of them has the given mean and sd. Their parity is unknown, so each number stands for the
    two whole numbers around it, of which just one allows a tie.
    """
    mean = min(max(share_mean, NARROWEST), 1 - NARROWEST)
    share = Beta.matching(mean, min(max(share_sd, NARROWEST), WIDEST * (mean * (1 - mean)) ** 0.5))
    below = np.floor(remaining)
    votes = below + (below - gap) % 2
    # With under one vote expected, the count is likelier finished than not.
    chance = np.where(below > 0, 0.5, 1 - np.abs(votes - remaining))
    return float(np.mean(chance * beta_binomial((votes - gap) / 2, votes, share)))


class PageMargin(NamedTuple):
    """The margin that a race's page is about, by columns of its ballot."""

    ours: int
    theirs: int
    is_for_first: bool  # so it is over whichever rival ends strongest
    threshold: float  # or NaN; if there is one, the margin is our share less this


class Assumptions:
    def __init__(
        self,
        fit: NightFit,
        priors: Callable[[float], Sequence[Priors]],
        comparisons: Sequence[PageMargin],
        constants: Constants,
    ) -> None:
        """`priors` takes a scale of the polls' discount."""
        self._fit, self._priors, self._constants = fit, priors, constants
        self._ours, theirs, self._is_for_first, self._bar = map(np.array, zip(*comparisons, strict=True))
        sides = np.eye(fit.posterior.mean.shape[1])
        self._contrast = sides[self._ours] - sides[theirs] * np.isnan(self._bar)[:, None]

    def count_alone(self, race: int, ours: int, theirs: int) -> LeadRange:
        posterior = self._count_alone
        lead = pair_lead(posterior.mean[race], posterior.covariance[race], ours, theirs, self._constants.freedom)
        return LeadRange(*(100 * min(max(float(lead.quantile(level)), -1), 1) for level in (0.5, 0.05, 0.95)))

    def prior_width(self, race: int) -> Sensitivity:
        return _sensitivity(WIDTHS, self._by_width[:, race])

    def poll_discount(self, race: int) -> Sensitivity:
        return _sensitivity(DISCOUNTS, self._by_discount[:, race])

    @cached_property
    def _count_alone(self) -> Posterior:
        return self._posterior(self._widened(_NO_PRIOR))

    @cached_property
    def _by_width(self) -> Floats:
        return np.array([self._leads(self._widened(scale)) for scale in WIDTHS])

    @cached_property
    def _by_discount(self) -> Floats:
        return np.array([self._leads(self._priors(scale)) for scale in DISCOUNTS])

    def _widened(self, scale: float) -> list[Priors]:
        return [own.widened(scale) for own in self._priors(1.0)]

    def _posterior(self, priors: Sequence[Priors]) -> Posterior:
        fit = self._fit
        return final_shares(fit.design, fit.tally, fit.remaining, fit.count, priors, self._constants)[0]

    def _leads(self, priors: Sequence[Priors]) -> Floats:
        """(races, 4): the margin, its 90% range and the chance that it is above zero, as a page would give them."""
        posterior, contrast, freedom = self._posterior(priors), self._contrast, self._constants.freedom
        variance = posterior.covariance.along(contrast)
        mean = (posterior.mean * contrast).sum(axis=1) - np.nan_to_num(self._bar)
        pair, contends = StudentT(mean, np.sqrt(variance.clip(min=0)), freedom), self._fit.design.contends
        lead = leads_by_block(posterior.mean, posterior.covariance, contends, freedom)
        ours, first = (np.arange(len(mean)), self._ours), self._is_for_first
        ranges = (
            100 * np.where(first, lead.quantile(level)[ours], pair.quantile(level)).clip(-1, 1)
            for level in (0.5, 0.05, 0.95)
        )
        return np.column_stack([*ranges, np.where(first, first_place_chances(lead, contends)[ours], pair.above_zero)])


def _sensitivity(scales: Sequence[float], figures: Floats) -> Sensitivity:
    rows = [
        ScaledForecast(scale, LeadRange(*row[:3]), row[3]) for scale, row in zip(scales, figures.tolist(), strict=True)
    ]
    flips = [
        one.scale + (two.scale - one.scale) * one.lead.lead / (one.lead.lead - two.lead.lead)
        for one, two in pairwise(rows)
        if one.lead.lead * two.lead.lead < 0
    ]
    return Sensitivity(tuple(rows), min(flips, key=lambda scale: max(scale, 1 / scale), default=None))
