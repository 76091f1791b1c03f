"""One race's uncounted votes in detail: where they are, how they should split, and whether they could tie it."""

import numpy as np

from forecaster.election.detail import UnitForecasts
from forecaster.election.forecast import RaceForecast
from forecaster.model.night import NightFit
from forecaster.model.tie import live_tie_probability

_WIDEST_SPLIT = 0.15  # with few votes left, the lead's spread is mostly chance, which the binomial supplies


def unit_forecasts(fit: NightFit, race: int, order: list[int]) -> UnitForecasts:
    """The cells' splits are scaled so that they add up to the race's forecast, which has also heard the prior."""
    layout = fit.design.layout
    places, cells = layout.places[race], layout.cell_races.rows_of(race)
    votes, remaining, rest = (
        fit.tally.votes_of(race)[:, order],
        fit.remaining.votes[cells],
        fit.rest_of(race)[:, order],
    )
    target = fit.rest_shares[race, order]
    for _ in range(1 if len(rest) == 1 else 8):
        rest = rest * (target + 1e-9) / ((remaining + 1e-9) @ rest)
        rest /= rest.sum(axis=1, keepdims=True)
    shown = ~places.cell_unplaced | votes.any(axis=1) | (remaining >= 1)
    ids = np.array(places.unit_id, dtype=object)[places.cell_unit]
    names = np.where(ids == "", "", places.known.name[places.unit_known[places.cell_unit]])
    columns: tuple[np.ndarray, ...] = (
        ids,
        np.where(names == "", ids, names),
        places.cell_mode,
        votes.astype(np.int64),
        remaining,
        100 * rest,
        places.known.group[places.unit_known[places.cell_unit]],
    )
    return UnitForecasts(*(column[shown] for column in columns))


def tie_probability(fit: NightFit, race: int, first: int, second: int, forecast: RaceForecast) -> float:
    favourite, rival = forecast.candidates[:2]
    together = (favourite.rest_share + rival.rest_share) / 100
    covariance = fit.posterior.covariance[race]
    lead_variance = covariance[first, first] + covariance[second, second] - 2 * covariance[first, second]
    lead_sd = np.sqrt(max(lead_variance, 0)) * (forecast.counted + forecast.remaining)
    remaining = together * np.geomspace(forecast.remaining_lo90 + 1e-9, forecast.remaining_hi90 + 1e-9, 5)
    share = favourite.rest_share / 100 / max(together, 1e-9)
    share_sd = min(lead_sd / 2 / max(np.sqrt(np.mean(remaining**2)), 1), _WIDEST_SPLIT)
    return live_tie_probability(favourite.votes - rival.votes, remaining, share, share_sd)
