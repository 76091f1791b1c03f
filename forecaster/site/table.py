"""The forecast table as CSV: a row a time, race and candidate."""

import csv
import io
from collections.abc import Callable
from functools import lru_cache
from operator import attrgetter
from typing import TextIO

from forecaster.election.forecast import NightForecast
from forecaster.election.times import format_time
from forecaster.inputs.cell_text import safe_text

_POINTS = ("share", "share_lo90", "share_hi90", "lead", "lead_lo50", "lead_hi50", "lead_lo90", "lead_hi90")
_FIGURES = (*_POINTS, "win_probability", "projected")
FORECAST_COLUMNS = ("time", "race", "candidate", "party", "votes", "remaining", *_FIGURES)

# Six decimals of a point tell one vote in a hundred million.
_FIGURES_FORMAT = "%.6f," * len(_POINTS) + "%.6f,%d\n"
_figures = attrgetter(*_FIGURES)


def write_header(file: TextIO) -> None:
    file.write(",".join(FORECAST_COLUMNS) + "\n")


def write_rows(file: TextIO, forecast: NightForecast, time: str, spell: Callable[[str], str] = safe_text) -> None:
    """`time` is written as given, and each race, candidate and party as `spell` returns it."""
    when = _cells(time)
    file.write(
        "".join(
            f"{when},{_names(spell, race_id, row.candidate, row.party)},{row.votes},{race.remaining},"
            + _FIGURES_FORMAT % _figures(row)
            for race_id, race in forecast.races.items()
            for row in race.candidates
        )
    )


def table_rows(forecast: NightForecast, time: object = None) -> list[dict[str, object]]:
    """The same table as a dict for each row. The time is the forecast's, in ISO 8601, unless one is given."""
    when = time or format_time(forecast.time)
    return [
        dict(zip(FORECAST_COLUMNS, (when, race_id, *row[:3], race.remaining, *_figures(row)), strict=True))
        | {"projected": int(row.projected)}
        for race_id, race in forecast.races.items()
        for row in race.candidates
    ]


def made_safe(rows: str) -> str:
    """Rows that were written with their names as they are, as `write_rows` would write them by default."""
    return "".join(
        f"{time},{_names(safe_text, race, candidate, party)},{','.join(figures)}\n"
        for time, race, candidate, party, *figures in csv.reader(io.StringIO(rows, newline=""))
    )


@lru_cache(maxsize=65_536)
def _names(spell: Callable[[str], str], *names: str) -> str:
    """They recur at every time, so each is quoted once."""
    return _cells(*map(spell, names))


def _cells(*texts: str) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(texts)
    return line.getvalue().removesuffix("\r\n")
