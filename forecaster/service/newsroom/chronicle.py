"""Keeps each race's published forecast through the night, thinned so that an update costs the same all night."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from forecaster.election.forecast import NightForecast, RaceForecast
from forecaster.election.history import RaceHistory
from forecaster.matching.respelling import ids_now, name_now
from forecaster.model.figures.breakdown import RaceFit
from forecaster.model.night import NightFit
from forecaster.service.newsroom.batches import Expectation, expectation

MOST_MOMENTS = 120
_NEVER_THINNED = 20  # the newest
_VISIBLE = {"lead": 0.1, "lead_lo90": 0.2, "lead_hi90": 0.2, "win_probability": 0.01}  # moves with no new votes
_LEAD_SPAN = 20  # points: a move of the lead by this much weighs like the whole count, or the whole night


class Additions(NamedTuple):
    """By race."""

    grown: dict[str, RaceHistory]
    thinned: dict[str, float]  # the time of the moment that made room
    renamed: dict[str, dict[str, str]]  # each earlier name's new one
    new_ids: dict[str, str]


class Chronicle:
    def __init__(self, histories: dict[str, RaceHistory]) -> None:
        self.histories = histories  # a race's is a new object only when it has changed
        self._fits: dict[str, RaceFit] = {}

    def record(self, forecast: NightForecast, fit: NightFit | None) -> Additions:
        """Each forecast is later than the last."""
        fits = {places.race: RaceFit(fit, at) for at, places in enumerate(fit.design.layout.places)} if fit else {}
        grown, renamed, seconds = {}, {}, forecast.time.timestamp()
        new_ids = self._follow_ids(forecast)
        for race, latest in forecast.races.items():
            history, names = self.histories.get(race), [row.candidate for row in latest.candidates]
            if history is not None and (new := _new_names(history, latest, names)):
                history, renamed[race] = replace(history, names=tuple(new.get(old, old) for old in history.names)), new
            if history is None:
                grown[race] = RaceHistory.of(forecast.time, latest)
            elif _has_moved(history, latest) and seconds > history.times[-1]:
                before, after = self._fits.get(race), fits.get(race)
                expected = expectation(before, after, names) if before and after else Expectation()
                grown[race] = history.then(forecast.time, latest, *expected)
            else:
                self.histories[race] = history.with_names(tuple(names))
        thinned, overfull = {}, [race for race, history in grown.items() if len(history) > MOST_MOMENTS]
        for race, dull in zip(overfull, _dullest([grown[race] for race in overfull]), strict=True):
            thinned[race] = grown[race].times[dull]
            grown[race] = grown[race].moments(np.arange(len(grown[race])) != dull)
        self.histories |= grown
        self._fits = fits
        return Additions(grown, thinned, renamed, new_ids)

    def _follow_ids(self, forecast: NightForecast) -> dict[str, str]:
        new_ids = {}
        for earlier, race in ids_now(each.race for each in forecast.races.values()).items():
            if earlier in self.histories and race not in self.histories:
                self.histories[race], new_ids[earlier] = self.histories.pop(earlier), race
        return new_ids


def _new_names(history: RaceHistory, latest: RaceForecast, names: Sequence[str]) -> dict[str, str]:
    """Two candidates' pasts never become one."""
    new = {old: name_now(latest, old) for old in history.names if old not in names}
    claims = [*history.names, *new.values()]
    return {old: name for old, name in new.items() if claims.count(name) == 1}


def _has_moved(history: RaceHistory, latest: RaceForecast) -> bool:
    votes = dict(zip(history.names, history["votes"][-1].tolist(), strict=True))
    if votes != {row.candidate: row.votes for row in latest.candidates}:
        return True
    favourite = latest.candidates[0]
    column = history.names.index(favourite.candidate)
    return any(abs(getattr(favourite, name) - history[name][-1, column]) >= step for name, step in _VISIBLE.items())


def _dullest(histories: Sequence[RaceHistory]) -> list[int]:
    """Of each, the moment whose neighbours lie nearest to it in the count, in time, in lead and in chance."""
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
