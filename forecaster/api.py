"""The Python API, which checks what a program hands it. docs/python.md shows it in use."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from itertools import chain
from pathlib import Path

import numpy as np

from forecaster.election.election import Election
from forecaster.election.errors import ForecasterError
from forecaster.election.forecast import NightForecast
from forecaster.election.race import Race, Rule
from forecaster.election.report import STATUSES, UNREADABLE, Counts, Report
from forecaster.engine import engine
from forecaster.inputs.races import parse_rule
from forecaster.inputs.tables.values import parse_time
from forecaster.matching.overrides import feed_race_ids, with_race_ids
from forecaster.model.constants import CONSTANTS, Constants
from forecaster.recordings import backtest as recorded
from forecaster.site.table import table_rows
from forecaster.text import LONG_AGO, format_time

__all__ = [
    "Constants",
    "Counts",
    "Election",
    "Engine",
    "ForecasterError",
    "Race",
    "Report",
    "Rule",
    "backtest",
    "read_night",
    "table_rows",
]

Time = str | datetime


def backtest(
    night_folder: str | os.PathLike[str], at: Iterable[Time] | Time | None = None, constants: Constants = CONSTANTS
) -> list[dict[str, object]]:
    """The forecast table of a night folder, as rows that `pandas.DataFrame` accepts.

    `at` is a time or several, as text or datetimes; one with no zone is UTC. Without it, there is a forecast at each
    update. Rows are in time order, and a time is given back as it was asked for, or else in ISO 8601.
    """
    asked: dict[datetime, list[Time]] = defaultdict(list)
    for time in (
        () if at is None else dict.fromkeys(at if isinstance(at, Iterable) and not isinstance(at, str) else [at])
    ):
        asked[_time(time)].append(time)
    forecasts, _ = recorded.night_forecasts(Path(night_folder), None if at is None else list(asked), replace(constants))
    return [
        row for each in map(_warned, forecasts) for time in asked.get(each.time, [""]) for row in table_rows(each, time)
    ]


def read_night(folder: str | os.PathLike[str]) -> tuple[Election, list[Report]]:
    """A night folder's election, under the counts' race ids, and its reports in time order."""
    election, reports = recorded.read_night(Path(folder))
    listed = set().union(*(report.counts.race.tolist() for report in reports))
    return with_race_ids(election, feed_race_ids(election, listed)), reports


class CheckedEngine:
    """Takes reports and gives forecasts, all in time order. The election must spell races' ids as the reports do."""

    def __init__(self, election: Election, constants: Constants = CONSTANTS) -> None:
        races = {key: _checked_race(race) for key, race in election.races.items()}
        self._engine, self._time = engine.Engine(replace(election, races=races), replace(constants)), LONG_AGO

    def take(self, report: Report) -> None:
        _check_counts(report.counts)
        self._engine.take(Report(self._advance(report.time), report.counts))

    def forecast(self, time: Time) -> NightForecast:
        return _warned(self._engine.forecast(self._advance(time)))

    def _advance(self, time: Time) -> datetime:
        if (moment := _time(time)) < self._time:
            raise ForecasterError(
                f"{format_time(moment)} is before {format_time(self._time)}, which the engine has seen."
            )
        self._time = moment
        return moment


Engine = CheckedEngine


def _time(time: object) -> datetime:
    try:
        return parse_time(str(time), None)
    except ValueError as error:
        raise ForecasterError(f"The time {str(time)[:60]!r} {error}.") from None


def _checked_race(race: Race) -> Race:
    if race.polls_close and not race.polls_close.tzinfo:
        raise ForecasterError(f"Race {race.id!r}: polls_close needs a time zone.")
    try:
        return replace(race, rule=parse_rule(race.rule))
    except ValueError as error:
        raise ForecasterError(f"Race {race.id!r}: {race.rule!r} {error}.") from None


def _check_counts(counts: Counts) -> None:
    keys = list(zip(counts.race, counts.unit, counts.mode, counts.candidate, strict=True))
    texts = chain(counts.party, *keys)
    faults = {
        "an id, name or party that is not text": not all(isinstance(text, str) for text in texts),
        "votes that are negative or unknown": np.any(counts.votes < 0),
        "a status other than '', 'complete' and 'certified'": set(counts.status) - {*STATUSES, UNREADABLE},
        "two rows for one race, unit, mode and candidate": len(set(keys)) < len(keys),
    }
    if found := [fault for fault, is_found in faults.items() if is_found]:
        raise ForecasterError(f"The report has {found[0]}.")


def _warned(forecast: NightForecast) -> NightForecast:
    for race in forecast.unfitted:
        warnings.warn(race.problem, stacklevel=3)
    return forecast
