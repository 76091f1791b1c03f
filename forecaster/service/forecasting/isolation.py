"""Keeps a race whose fit fails from taking the night's other races with it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import isfinite

from forecaster.election.forecast import NightForecast, Unfitted
from forecaster.service.forecasting.pollbook import Beliefs

_Fit = Callable[[Beliefs], NightForecast]


def sparing_the_rest(fit: _Fit, beliefs: Beliefs) -> NightForecast:
    """Races that fail alone are left out. Nothing is remembered, so a backtest and a restart leave out the same."""
    outcome = _attempt(fit, beliefs)
    if isinstance(outcome, NightForecast):
        return outcome
    unfitted = _failing(fit, beliefs, list(beliefs.ballots))
    outcome = _attempt(fit, beliefs.only(beliefs.ballots.keys() - {race.id for race, _ in unfitted}))
    if isinstance(outcome, Exception):
        raise outcome
    return replace(outcome, unfitted=tuple(unfitted))


def _failing(fit: _Fit, beliefs: Beliefs, races: Sequence[str]) -> list[Unfitted]:
    """By halves, which finds one race in about the time of two whole fits."""
    middle, unfitted = len(races) // 2, []
    for half in filter(None, (races[:middle], races[middle:])):
        if isinstance(error := _attempt(fit, beliefs.only(set(half))), NightForecast):
            continue
        if len(half) > 1:
            unfitted += _failing(fit, beliefs, half)
        else:
            unfitted.append(Unfitted(beliefs.election.race(half[0]), f"{type(error).__name__}: {error}"))
    return unfitted


def _attempt(fit: _Fit, beliefs: Beliefs) -> NightForecast | Exception:
    try:
        forecast = fit(beliefs)
    except MemoryError:
        raise  # which says nothing of any race
    except Exception as error:
        return error
    rows = (row for race in forecast.races.values() for row in race.candidates)
    total = sum(row.share_lo90 + row.share + row.lead_lo90 + row.lead_hi90 + row.win_probability for row in rows)
    has_overflowed = any(race.remaining_hi90 < 0 for race in forecast.races.values())  # NaN, cast to an integer
    return forecast if isfinite(total) and not has_overflowed else FloatingPointError("a figure is not finite")
