"""Drives the engine through a recorded night, with no clock, store or network."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from forecaster.election.election import Election
from forecaster.election.errors import ForecasterError
from forecaster.election.forecast import NightForecast
from forecaster.election.report import Report
from forecaster.election.times import format_time
from forecaster.inputs.night import read_election, read_reports, read_times
from forecaster.service.forecasting.engine import Engine
from forecaster.service.recordings.eras import read_eras
from forecaster.service.troubles import Troubles
from forecaster.site.files import replacing
from forecaster.site.table import write_header, write_rows

_NIGHT_FILES = {"counts", "races", "units", "baseline", "polls", "history", "chambers", "decisions", "final"}

Progress = Callable[[Iterable[NightForecast], int | None], Iterable[NightForecast]]


def read_night(night: Path) -> tuple[Election, list[Report]]:
    election, reports = read_election(night), list(read_reports(night))
    if not reports and not election.polls:
        raise ForecasterError(f"{night}: there is nothing to forecast from, as it holds no counts and no polls.")
    return election, reports


def update_times(election: Election, reports: Iterable[Report]) -> list[datetime]:
    return sorted({*(report.time for report in reports), *(decision.time for decision in election.decisions)})


def forecasts_at(election: Election, reports: Iterable[Report], times: Sequence[datetime]) -> Iterator[NightForecast]:
    """A forecast at each time, from the reports up to it. Reports and times are both in time order."""
    engine, waiting = Engine(election), deque(reports)
    for moment in times:
        while waiting and waiting[0].time <= moment:
            engine.take(waiting.popleft())
        yield engine.forecast(moment)


def _forecasts_by_era(
    night: Path, last: Election, reports: Sequence[Report], times: Sequence[datetime]
) -> Iterator[NightForecast]:
    first, eras = 0, read_eras(night)
    # An era with no counts of its own has those of the next that has.
    with_counts = [(until, folder) for until, folder in eras if (folder / "counts.csv").exists()]
    own_reports = lru_cache(1)(lambda folder: reports if folder == night else list(read_reports(folder)))
    for until, folder in eras:
        if due := times[first : bisect_left(times, until)]:
            counted = own_reports(next((later for end, later in with_counts if end >= until), night))
            yield from forecasts_at(last if folder == night else read_election(folder), counted, due)
        first += len(due)


def _forecasts_of_polls(night: Path, last: Election) -> Iterator[NightForecast]:
    """With no counts, an update is each time at which a poll comes in or a race's polls close."""
    since = datetime.min.replace(tzinfo=UTC)
    for until, folder in read_eras(night):
        engine = Engine(last if folder == night else read_election(folder))
        moment: datetime | None = since
        while moment and moment < until:
            yield engine.forecast(moment)
            moment = engine.next_change()
        since = until


def write_backtest(night: Path, at: Path | None, out: Path, progress: Progress) -> None:
    """Writes the forecast table in time order. A time asked for twice in the same spelling is written once."""
    if out.exists() and out.parent.samefile(night) and out.name.lower().partition(".")[0] in _NIGHT_FILES:
        raise ForecasterError(f"{out} is one of the night's own files; choose another name for --out.")
    spellings: dict[datetime, list[str]] = defaultdict(list)
    for typed, moment in dict(read_times(at) if at else []).items():
        spellings[moment].append(typed)
    election, reports = read_night(night)
    if at or reports:
        times = sorted(spellings) if at else update_times(election, reports)
        forecasts = progress(_forecasts_by_era(night, election, reports, times), len(times))
    else:
        forecasts = progress(_forecasts_of_polls(night, election), None)
    troubles = Troubles()
    with replacing(out) as file:
        write_header(file)
        for forecast in forecasts:
            troubles.note("fit", " ".join(race.problem for race in forecast.unfitted))
            for typed in spellings.get(forecast.time) or [format_time(forecast.time)]:
                write_rows(file, forecast, typed)
