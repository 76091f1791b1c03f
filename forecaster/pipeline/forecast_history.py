"""Keeps each race's forecasts and batches through the night, thinned so that an update costs the same all night."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from forecaster.election.arrays import Floats, Ints
from forecaster.election.forecast import NightForecast, RaceForecast
from forecaster.election.history import RaceHistory
from forecaster.matching.candidates import ids_now, own_name_now
from forecaster.model.arrays.reporting_units import ReportingUnits
from forecaster.model.figures.details import RaceFit
from forecaster.model.fit import NightFit

_MOSTLY = 0.6  # of a batch, for it to be named after one place
MOST_MOMENTS = 120
_NEVER_THINNED = 20  # the newest
_VISIBLE = {"lead": 0.1, "lead_lo90": 0.2, "lead_hi90": 0.2, "win_probability": 0.01}  # moves with no new votes
_LEAD_SPAN = 20  # points: a move of the lead by this much weighs like the whole count, or the whole night


class Expectation(NamedTuple):
    split: Floats | None = None  # per cent, as the earlier fit expected of those places and modes
    source: str = ""  # such as "Elm County, absentee", "mostly Elm County" or "14 places"


def expectation(before: RaceFit, after: RaceFit, candidates: list[str]) -> Expectation:
    """Where a batch came from, and how `candidates` should have split it. Both fits must have just those."""
    if not set(before.names) == set(after.names) == set(candidates):
        return Expectation()
    rows, was_shown = _earlier_rows(before.units, after.units), before.shown
    known = (rows >= 0) & was_shown[rows]
    rise = np.maximum(after.counted - before.counted[rows] * known, 0)
    if not len(moved := rise.nonzero()[0]):
        return Expectation()
    source = _source(after.units, moved, rise[moved])
    if not len(moved := moved[known[moved]]):
        # The first breakdown of votes that were counted as one total is no batch.
        return Expectation(None, source if was_shown.sum() > 1 or not before.counted.any() else "")
    split = rise[moved] @ before.rest_shares(rows[moved]) / rise[moved].sum()
    return Expectation(split[before.order(candidates)], source)


def _earlier_rows(before: ReportingUnits, after: ReportingUnits) -> Ints:
    """Each cell's row among the earlier ones, or -1."""
    if after.has_cells_of(before):
        return np.arange(len(after.cell_unit))
    row_of = {key: row for row, key in enumerate(_keys(before))}
    return np.array([row_of.get(key, -1) for key in _keys(after)])


def _keys(race_units: ReportingUnits) -> list[tuple[str, str]]:
    units = (race_units.unit_id[unit] for unit in race_units.cell_unit.tolist())
    return list(zip(units, race_units.cell_mode.tolist(), strict=True))


def _source(race_units: ReportingUnits, cells: Ints, rise: Floats) -> str:
    units, modes = race_units.cell_unit[cells], set(race_units.cell_mode[cells].tolist())
    by_unit, top = np.bincount(units, rise), units[rise.argmax()]
    name = race_units.unit_names.get(race_units.unit_id[top]) or race_units.unit_id[top]
    if (count := np.count_nonzero(by_unit)) > 1:
        name = f"mostly {name}" if name and by_unit[top] >= _MOSTLY * rise.sum() else f"{count:,} places"
    return ", ".join(filter(None, [name, modes.pop().replace("_", " ") if len(modes) == 1 else ""]))


class Additions(NamedTuple):
    """What one forecast changed in the histories, by race."""

    grown: dict[str, RaceHistory]
    thinned: dict[str, float]  # the time of the moment that made room
    renamed: dict[str, dict[str, str]]  # each earlier name's new one
    new_ids: dict[str, str]


class ForecastHistory:
    def __init__(self, histories: dict[str, RaceHistory]) -> None:
        self.histories = histories  # a race's is a new object only when it has changed
        self._fit_of = _fits_by_race(None)

    def record(self, forecast: NightForecast, fit: NightFit | None) -> Additions:
        """Adds a forecast, which must be later than the last, to the history of each race that has moved."""
        grown, renamed, seconds, fit_of = {}, {}, forecast.time.timestamp(), _fits_by_race(fit)
        new_ids = self._follow_ids(forecast)
        for race, latest in forecast.races.items():
            history, names = self.histories.get(race), [row.candidate for row in latest.candidates]
            if history is not None and (new := _new_names(history, latest, names)):
                history, renamed[race] = replace(history, names=tuple(new.get(old, old) for old in history.names)), new
            if history is None:
                grown[race] = RaceHistory.of(forecast.time, latest)
            elif _has_moved(history, latest) and seconds > history.times[-1]:
                before, after = self._fit_of(race), fit_of(race)
                expected = expectation(before, after, names) if before and after else Expectation()
                grown[race] = history.then(forecast.time, latest, *expected)
            else:
                self.histories[race] = history.with_names(tuple(names))
        thinned, overfull = {}, [race for race, history in grown.items() if len(history) > MOST_MOMENTS]
        for race, dull in zip(overfull, _dullest([grown[race] for race in overfull]), strict=True):
            thinned[race] = grown[race].times[dull]
            grown[race] = grown[race].moments(np.arange(len(grown[race])) != dull)
        self.histories |= grown
        self._fit_of = fit_of
        return Additions(grown, thinned, renamed, new_ids)

    def _follow_ids(self, forecast: NightForecast) -> dict[str, str]:
        new_ids = {}
        for earlier, race in ids_now(each.race for each in forecast.races.values()).items():
            if earlier in self.histories and race not in self.histories:
                self.histories[race], new_ids[earlier] = self.histories.pop(earlier), race
        return new_ids


def _fits_by_race(fit: NightFit | None) -> Callable[[str], RaceFit | None]:
    """Most races do not move, and their part of the fit is never cut out."""
    index = {units.race: at for at, units in enumerate(fit.design.index.races)} if fit else {}
    return lambda race: RaceFit(fit, index[race]) if fit and race in index else None


def _new_names(history: RaceHistory, latest: RaceForecast, names: Sequence[str]) -> dict[str, str]:
    """Maps a history's earlier names to the present ones. Two candidates' pasts never become one."""
    new = {old: own_name_now(latest, old) for old in history.names if old not in names}
    claims = [*history.names, *new.values()]
    return {old: name for old, name in new.items() if claims.count(name) == 1}


def _has_moved(history: RaceHistory, latest: RaceForecast) -> bool:
    votes = dict(zip(history.names, history["votes"][-1].tolist(), strict=True))
    if votes != latest.votes:
        return True
    favourite = latest.candidates[0]
    column = history.names.index(favourite.candidate)
    return any(abs(getattr(favourite, name) - history[name][-1, column]) >= step for name, step in _VISIBLE.items())


def _dullest(histories: Sequence[RaceHistory]) -> list[int]:
    """Picks each history's moment to drop: the one nearest its neighbours in count, time, lead and chance."""
    if not histories:
        return []
    rows = slice(MOST_MOMENTS + 1)
    tracks = np.nan_to_num(  # (races, 4, moments)
        [
            (each["votes"][rows].sum(axis=1), each.times[rows], each["lead"][rows, 0], each["win_probability"][rows, 0])
            for each in histories
        ]
    )
    spans = np.ptp(tracks, axis=2, keepdims=True).clip(min=1)
    spans[:, 2:] = [[_LEAD_SPAN], [1]]
    steps = (np.abs(np.diff(tracks)) / spans).sum(axis=1)
    around = steps[:, :-1] + steps[:, 1:]
    dullest: list[int] = (1 + around[:, :-_NEVER_THINNED].argmin(axis=1)).tolist()
    return dullest
