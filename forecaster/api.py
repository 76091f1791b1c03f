"""The Python API. docs/python.md shows it in use."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from forecaster.election.election import Election
from forecaster.election.errors import ForecasterError
from forecaster.election.race import Race, Rule
from forecaster.election.report import Counts, Report
from forecaster.engine.engine import Engine
from forecaster.inputs.tables.values import parse_time
from forecaster.model.constants import CONSTANTS, Constants
from forecaster.recordings.backtest import night_forecasts, read_night
from forecaster.site.table import table_rows
from forecaster.text import format_time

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


def backtest(
    night_folder: str | os.PathLike[str],
    at: Iterable[str | datetime] | str | datetime | None = None,
    constants: Constants = CONSTANTS,
) -> list[dict[str, object]]:
    """The forecast table of a night folder, as rows that `pandas.DataFrame` accepts.

    `at` is a time or several, as text or datetimes; one with no zone is UTC. Without it, there is a forecast at each
    update. Rows are in time order, and a time is given back as it was asked for, or else in ISO 8601.
    """
    asked: dict[datetime, list[str | datetime]] = defaultdict(list)
    for time in dict.fromkeys([at] if isinstance(at, str | datetime) else () if at is None else at):
        try:
            asked[parse_time(str(time), None)].append(time)
        except ValueError as error:
            raise ForecasterError(f"The time {str(time)[:60]!r} {error}.") from None
    forecasts, _ = night_forecasts(Path(night_folder), None if at is None else list(asked), constants)
    rows = []
    for forecast in forecasts:
        for race in forecast.unfitted:
            warnings.warn(race.problem, stacklevel=2)
        for time in asked.get(forecast.time) or [format_time(forecast.time)]:
            rows += table_rows(forecast, time)
    return rows
