"""One race's uncounted votes in detail: where they are, how they should split, and whether they could tie it."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.detail import UnitForecasts
from forecaster.election.forecast import RaceForecast
from forecaster.model.figures.tie import live_tie_probability
from forecaster.model.night import NightFit

_SCALINGS = 8
_WIDEST_SPLIT = 0.15  # with few votes left, the lead's spread is mostly chance, which the binomial supplies
_SPREAD_EVENLY = np.linspace(0, 1, 5)


class RaceFit:
    """One race's part of a night's fit. Arrays have a row a cell, and a column a candidate of the ballot."""

    def __init__(self, fit: NightFit, race: int) -> None:
        self._fit, self._race = fit, race
        self.places = fit.design.layout.places[race]
        self.names = [candidate.name for candidate in self.places.ballot]
        cells = fit.design.layout.cell_races.rows_of(race)
        self.counted, self._remaining = fit.tally.counted[cells], fit.remaining.votes[cells]

    def order(self, candidates: Iterable[str]) -> list[int]:
        """Their columns."""
        return list(map(self.names.index, candidates))

    @property
    def shown(self) -> Bools:
        """All but the cells that hold only a total's excess over its parts, while that is nothing."""
        return ~self.places.cell_unplaced | (self.counted > 0) | (self._remaining >= 1)

    def rest_shares(self, cells: Ints | Bools) -> Floats:
        """In per cent. They add up to the race's forecast, which unlike the cells' own has also heard the prior."""
        rest = self._fit.rest_of(self._race)[cells] * self._scales
        return np.asarray(100 * rest / rest.sum(axis=1, keepdims=True))

    @cached_property
    def _scales(self) -> Floats:
        """Iterative proportional fitting: each candidate's factor, with every cell's shares still adding up to one."""
        rest, left = self._fit.rest_of(self._race), self._remaining + 1e-9
        target = self._fit.rest_shares[self._race, : len(self.names)] + 1e-9
        scales = target / left.dot(rest)
        for _ in range(_SCALINGS - 1 if len(rest) > 1 else 0):
            scales = target / (left / rest.dot(scales)).dot(rest)
        return np.asarray(scales)

    def units(self, order: list[int]) -> UnitForecasts:
        places, shown = self.places, self.shown
        unit = places.cell_unit[shown]
        ids, known = np.array(places.unit_id, dtype=object), places.unit_known
        names = np.where((ids == "") | (places.known.name[known] == ""), ids, places.known.name[known])
        return UnitForecasts(
            id=ids[unit],
            name=names[unit],
            mode=places.cell_mode[shown],
            votes=self._fit.tally.votes_of(self._race)[shown][:, order].astype(np.int64),
            remaining=self._remaining[shown],
            rest_shares=self.rest_shares(shown)[:, order],
            group=places.known.group[known[unit]],
        )

    def tie_probability(self, forecast: RaceForecast) -> float:
        favourite, rival = forecast.candidates[:2]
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
