"""How much the forecast owes to its prior: the same count joined with other priors."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from forecaster.election.arrays import Floats, Ints
from forecaster.election.detail import LeadRange, ScaledForecast, Sensitivity
from forecaster.model.constants import Constants
from forecaster.model.joining import combine
from forecaster.model.leads import Spread
from forecaster.model.night import NightFit
from forecaster.model.posterior import Priors

WIDTHS = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
DISCOUNTS = (0.0, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
_NO_PRIOR = 1000.0  # a width at which the prior says nothing


class Assumptions:
    def __init__(self, fit: NightFit, priors: Callable[[float], Priors], pairs: Ints, constants: Constants) -> None:
        """`priors` takes a scale of the polls' discount; `pairs` holds each race's favourite and rival."""
        self._fit, self._priors, self._constants = fit, priors, constants
        sides = np.eye(fit.posterior.mean.shape[1])[pairs]
        self._contrast = sides[:, 0] - sides[:, 1]

    def count_alone(self, race: int) -> LeadRange:
        return LeadRange(*self._count_alone[race, :3].tolist())

    def prior_width(self, race: int) -> Sensitivity:
        return _sensitivity(WIDTHS, self._by_width[:, race])

    def poll_discount(self, race: int) -> Sensitivity:
        return _sensitivity(DISCOUNTS, self._by_discount[:, race])

    @cached_property
    def _count_alone(self) -> Floats:
        return self._leads(self._priors(1.0).widened(_NO_PRIOR))

    @cached_property
    def _by_width(self) -> Floats:
        return np.array([self._leads(self._priors(1.0).widened(scale)) for scale in WIDTHS])

    @cached_property
    def _by_discount(self) -> Floats:
        return np.array([self._leads(self._priors(scale)) for scale in DISCOUNTS])

    def _leads(self, priors: Priors) -> Floats:
        """(races, 4): the lead, its 90% range and the chance that it is above zero."""
        posterior, contrast = combine(self._fit.design, self._fit.count, priors, self._constants), self._contrast
        variance = np.einsum("rk,rkl,rl->r", contrast, posterior.covariance, contrast)
        lead = Spread((posterior.mean * contrast).sum(axis=1), np.sqrt(variance.clip(min=0)), self._constants.freedom)
        return np.column_stack(
            [*(100 * lead.quantile(level).clip(-1, 1) for level in (0.5, 0.05, 0.95)), lead.above(0)]
        )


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
