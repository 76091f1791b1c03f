"""The forecast table of a night folder or a recording, with no clock or network."""

from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from forecaster.daemon.health import Problems
from forecaster.election.alert import FeedHealth
from forecaster.election.election import Election
from forecaster.election.errors import ForecasterError
from forecaster.election.forecast import NightForecast
from forecaster.election.report import Report
from forecaster.engine.engine import Engine
from forecaster.ingest.arrivals import Arrival
from forecaster.ingest.intake import Intake
from forecaster.inputs.night import read_election, read_reports, read_times
from forecaster.matching.overrides import feed_race_ids, with_race_ids
from forecaster.model.constants import CONSTANTS, Constants
from forecaster.pipeline.store_follower import StoreFollower
from forecaster.recordings.export import read_eras
from forecaster.recordings.playback import Player
from forecaster.recordings.saved_files import is_recording
from forecaster.site.files import replacing
from forecaster.site.table import write_header, write_rows
from forecaster.store.database import Database
from forecaster.text import LONG_AGO, format_time

_NIGHT_FILES = {"counts", "races", "units", "baseline", "polls", "history", "chambers", "decisions", "final"}

Progress = Callable[[Iterable[NightForecast], int | None], Iterable[NightForecast]]


def read_night(night: Path) -> tuple[Election, list[Report]]:
    if night.suffix == ".toml":
        raise ForecasterError(f"{night} is a config; name the saved files that its feeds are to read with --recording.")
    if is_recording(night):
        raise ForecasterError(f"{night} is a recording; name an election.toml, and then this with --recording.")
    election, reports = read_election(night), list(read_reports(night))
    if not reports and not election.polls:
        raise ForecasterError(f"{night}: there is nothing to forecast from, as it holds no counts and no polls.")
    return election, reports


def update_times(election: Election, reports: Iterable[Report]) -> list[datetime]:
    times = {report.time for report in reports} | {decision.time for decision in election.decisions}
    return sorted(times | {contradiction.time for contradiction in election.contradictions})


def forecasts_at(
    election: Election, reports: Sequence[Report], times: Iterable[datetime], constants: Constants = CONSTANTS
) -> Iterator[NightForecast]:
    """A forecast at each time, from the reports up to it. Reports and times are both in time order.

    As the reports list each race, the inputs take the reports' spelling of its id.
    """
    engine, taken, listed, respelt = Engine(election, constants), 0, set[str](), dict[str, str]()
    for moment in times:
        due = bisect_right(reports, moment, taken, key=attrgetter("time"))
        for at in (at for at in range(taken, due) if not reports[at].races <= listed):
            listed |= reports[at].races
            earlier, respelt = respelt, {old: new for old, new in feed_race_ids(election, listed).items() if old != new}
            if respelt != earlier:
                engine.take_all(reports[taken:at])
                taken, stale = at, engine.adopt(with_race_ids(election, respelt))
                again = (old for old in reports[:at] if old.races & stale)
                engine.retake(
                    stale, (Report(old.time, old.counts[np.isin(old.counts.race, [*stale])]) for old in again)
                )
        engine.take_all(reports[taken:due])
        taken = due
        yield engine.forecast(moment)


def _forecasts_by_era(
    night: Path, last: Election, reports: Sequence[Report], times: Sequence[datetime], constants: Constants
) -> Iterator[NightForecast]:
    first, eras = 0, read_eras(night)
    # An era with no counts of its own has those of the next that has.
    with_counts = [(until, folder) for until, folder in eras if (folder / "counts.csv").exists()]
    own_reports = lru_cache(1)(lambda folder: reports if folder == night else list(read_reports(folder)))
    for until, folder in eras:
        if due := times[first : bisect_left(times, until)]:
            counted = own_reports(next((later for end, later in with_counts if end >= until), night))
            yield from forecasts_at(last if folder == night else read_election(folder), counted, due, constants)
        first += len(due)


def _forecasts_of_polls(night: Path, last: Election, constants: Constants) -> Iterator[NightForecast]:
    """A forecast each time that a poll comes in or a race's polls close, for a night with no counts."""
    since = LONG_AGO
    for until, folder in read_eras(night):
        engine = Engine(last if folder == night else read_election(folder), constants)
        moment: datetime | None = since
        while moment and moment < until:
            yield engine.forecast(moment)
            moment = engine.next_change()
        since = until


def night_forecasts(
    night: Path, times: list[datetime] | None, constants: Constants = CONSTANTS
) -> tuple[Iterator[NightForecast], int | None]:
    """A night folder's forecasts at these times, or else at each update; and how many there will be, if known."""
    election, reports = read_night(night)
    if times is None and not reports:
        return _forecasts_of_polls(night, election, constants), None
    times = update_times(election, reports) if times is None else sorted(times)
    return _forecasts_by_era(night, election, reports, times, constants), len(times)


def write_backtest(night: Path, at: Path | None, out: Path, progress: Progress) -> None:
    """Writes the forecast table in time order. A time asked for twice in the same spelling is written once."""
    if out.exists() and out.parent.samefile(night) and _is_night_file(out):
        raise ForecasterError(f"{out} is one of the night's own files; choose another name for --out.")
    spellings = _spellings(at)
    _write_table(out, progress(*night_forecasts(night, list(spellings) if at else None)), spellings)


def play_through(player: Player, times: Iterable[datetime]) -> Iterator[tuple[NightForecast, Engine]]:
    """A forecast at each time, in order, through the daemon's own intake and routing on a scratch database."""
    start, moments = player.updates[0] - timedelta(seconds=1), deque(player.moments)
    with TemporaryDirectory(prefix="forecaster-") as scratch:
        config = player.config_in(Path(scratch))
        with closing(Database(config.election.database)) as database:
            intake, night = Intake(config, database, start), StoreFollower(database)
            heard: dict[str, FeedHealth] = {}

            def store(arrived: Arrival) -> FeedHealth:
                intake.take(arrived)
                heard[arrived.feed] = intake.health(arrived.feed)
                return heard[arrived.feed]

            night.read(intake.versions.inputs, start)
            for time in times:
                while moments and moments[0] <= time:
                    player.play(moment := moments.popleft(), store)
                    night.catch_up(intake.versions.inputs, list(heard.values()), intake.timeline.now(moment))
                # The files of one folder are stored a microsecond apart.
                forecast = night.engine.forecast(intake.timeline.now(time) if time > start else time)
                yield replace(forecast, time=time), night.engine


def write_recording_backtest(config: Path, recording: Path, at: Path | None, out: Path, progress: Progress) -> None:
    player, spellings = Player(config, recording), _spellings(at)
    election, target = player.config.election, out.resolve()
    own = [config, election.database, *filter(None, [at]), *(feed.path for feed in player.config.feeds if feed.path)]
    folders = [recording, election.site, election.desk]
    is_table = election.data and target.parent == election.data.resolve() and _is_night_file(out)
    if is_table or target in map(Path.resolve, own) or any(target.is_relative_to(one.resolve()) for one in folders):
        raise ForecasterError(f"{out} is among the election's own files; choose another place for --out.")
    times = sorted(spellings) if at else player.updates
    _write_table(out, progress((forecast for forecast, _ in play_through(player, times)), len(times)), spellings)


def _is_night_file(path: Path) -> bool:
    return path.name.lower().partition(".")[0] in _NIGHT_FILES


def _spellings(at: Path | None) -> dict[datetime, list[str]]:
    spellings: dict[datetime, list[str]] = defaultdict(list)
    for typed, moment in dict(read_times(at) if at else []).items():
        spellings[moment].append(typed)
    return spellings


def _write_table(out: Path, forecasts: Iterable[NightForecast], spellings: Mapping[datetime, list[str]]) -> None:
    problems = Problems()
    with replacing(out) as file:
        write_header(file)
        for forecast in forecasts:
            problems.note("fit", " ".join(race.problem for race in forecast.unfitted))
            for typed in spellings.get(forecast.time) or [format_time(forecast.time)]:
                write_rows(file, forecast, typed)
