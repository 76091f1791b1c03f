"""The regression of cells' final shares on their baselines, features and areas, seen through their partial counts."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design
from forecaster.model.regression import Regression, Variances, regress
from forecaster.model.shares.slopes import ORDER, PATH, SlopePriors, size_weights, slope_columns, slope_priors
from forecaster.model.shares.spreads import Spreads
from forecaster.model.shares.stages import SHIFTS, STEADY, Stages
from forecaster.model.shares.trend import Trends, read_trends
from forecaster.screening.series import Series
from forecaster.screening.signs import Signs
from forecaster.screening.votes import Votes

_DOUBTED = 0.1  # the noise of a doubted count, at which it teaches next to nothing


@dataclass(frozen=True, slots=True, eq=False)
class ShareFit:
    spreads: Spreads
    trends: Trends
    regression: Regression
    departures: Floats  # (races, features, candidates): the coefficients less their prior means
    final_shares: Floats  # (cells, candidates)


@dataclass(frozen=True, slots=True, eq=False)
class ShareModel:
    """Of one section."""

    design: Design
    votes: Votes
    constants: Constants
    remaining: Floats  # (cells,)
    doubt: Floats  # (cells,): the variance of that
    final: Floats  # (cells,): the likely final vote
    mix: Floats  # (cells,): its part of its unit's
    so_far: Floats  # (races, candidates): the counted shares
    unit_shape: Floats  # (units,): a unit's variance against its race's spread
    counts: Stages
    slopes: SlopePriors
    columns: Floats
    by_size: Floats

    @classmethod
    def of(
        cls,
        design: Design,
        votes: Votes,
        series: Series,
        signs: Signs,
        remaining: Floats,
        doubt: Floats,
        constants: Constants,
    ) -> Self:
        layout, final = design.layout, votes.counted + remaining
        mix = np.maximum(final / np.maximum(layout.cell_units.sum(final), 1)[layout.cell_unit], 1e-3)
        so_far = layout.cell_races.sum(votes.present) + 0.5 * layout.on_ballot
        unit_shape = design.room * np.exp(-constants.unit_bulk * design.bulk) * design.several[layout.unit_race]
        counts = Stages.of(layout, series, signs, remaining, doubt, constants)
        columns, by_size = slope_columns(design, votes, final, mix), size_weights(design, final)
        so_far /= so_far.sum(axis=1, keepdims=True)
        slopes = slope_priors(design, constants)
        return cls(
            design, votes, constants, remaining, doubt, final, mix, so_far, unit_shape, counts, slopes, columns, by_size
        )

    def fit(self, spreads: Spreads, rough_shares: Floats) -> ShareFit:
        """`rough_shares` serve only to tell how large places differ from small ones."""
        design, races = self.design, self.design.layout.cell_races
        trends = read_trends(design, self.counts, spreads.shift)
        prior_mean = self.slopes.with_size[:, None] * races.sum(self.by_size[:, None] * rough_shares)[:, None, :]
        regression = regress(
            races,
            [design.units, *design.areas] if design.layout.any_modes else design.areas,
            trends.bias,
            self.columns,
            trends.shares - design.offset - self.so_far.take(races.of_row, axis=0),
            self._variances(spreads, trends),
            trends.evidence[:, :SHIFTS],
            prior_mean,
        )
        shift = races.times(trends.bias, regression.coefficients[:, :SHIFTS])
        own_effect = regression.variances.own[:, None] * regression.pull
        final_shares = trends.shares - shift - regression.residual + own_effect
        return ShareFit(spreads, trends, regression, regression.coefficients - prior_mean, final_shares)

    def _variances(self, spreads: Spreads, trends: Trends) -> Variances:
        """Modes differ in ways that cancel in their unit's total: each has mode / mix, and the unit gives mode back."""
        design, layout, race = self.design, self.design.layout, self.design.layout.unit_race
        unit = spreads.unit[race] * self.unit_shape + design.guessed * design.baseline_spread[race]
        unit += layout.unit_unplaced * self.constants.unlisted**2
        mode = design.split * spreads.mode[race]
        own = mode[layout.cell_unit] / self.mix + 1 / np.maximum(self.final, 1)
        # A freak is blamed on the order of counting as far as that can explain it.
        in_order = trends.noise / (trends.noise + own + unit[layout.cell_unit])
        noise = np.where(self.votes.doubted, _DOUBTED, trends.noise) + spreads.stray * in_order
        areas = [(area * design.several)[level.race] for area, level in zip(spreads.areas, design.areas, strict=True)]
        slopes = self.slopes.variance * spreads.slopes
        # Totals that come precinct by precinct drift steadily, as they move from one kind of place to another.
        drift = self.constants.orderly_steady * self.counts.orderly * ~design.several
        slopes[:, STEADY] *= (1 + drift / self.constants.shift_steady) ** 2
        slopes[:, PATH] *= spreads.shift[:, None]
        slopes[:, ORDER] *= spreads.unit
        noise[self.votes.counted == 0] = np.inf
        own += spreads.stray * (1 - in_order)
        if layout.any_modes:
            return Variances(noise, own, [unit - mode, *areas], slopes)
        return Variances(noise, own + unit, areas, slopes)
