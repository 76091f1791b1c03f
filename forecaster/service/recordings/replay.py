"""Plays a night folder through the real daemon: HTTP on loopback, the scheduler, SQLite and the pages."""

import json
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from forecaster.election.election import Election
from forecaster.feeds.fetching.http import open_client
from forecaster.inputs.config import Config, read_config
from forecaster.inputs.night import election_files
from forecaster.inputs.settings.feeds import SourceSection
from forecaster.service.daemon.daemon import Daemon, Feed
from forecaster.service.daemon.process import run_loop
from forecaster.service.daemon.worker import Worker
from forecaster.service.folders import make_empty_folder
from forecaster.service.intake.intake import RECORDED_FORMAT
from forecaster.service.loopback import serve, serve_site
from forecaster.service.recordings.backtest import read_night, update_times
from forecaster.service.recordings.playback import Pace, Playback, RecordedFeed
from forecaster.store.database import open_as_only_daemon

_FETCH_EVERY = 1  # seconds
_LAST_LOOK = 3  # seconds, for open pages to learn that the night has ended


@dataclass(frozen=True, slots=True)
class Showing:
    title: str
    label: str  # on every page
    announce: Callable[[str], None]  # is handed the pages' address once there are pages
    linger: bool  # go on serving after the end, until stopped
    speed: float | None = None
    port: int = 0
    keep: Path | None = None  # a folder for the config, the database and the site
    look: Mapping[str, object] = field(default_factory=dict)  # sections of a config, in place of the defaults


def replay_night(night: Path, showing: Showing) -> None:
    election, reports = read_night(night)
    pace = Pace(sorted({*update_times(election, reports), *(() if reports else _poll_days(election))}), showing.speed)
    with ExitStack() as stack:
        folder = showing.keep or Path(stack.enter_context(TemporaryDirectory(prefix="forecaster-")))
        address = stack.enter_context(serve_site(folder / "site", showing.port))
        feed = stack.enter_context(serve(partial(RecordedFeed, reports)))
        config = _write_config(folder, showing.title, night).model_copy(update=showing.look)
        with open_as_only_daemon(config.election.database) as database:
            worker = Worker(config, database, showing.label, pace.start)
            run_loop(_play(worker, feed, pace, lambda: showing.announce(address)))
        if showing.linger:
            print("The night has ended. The pages are served until you press Ctrl-C.", flush=True)
        threading.Event().wait(None if showing.linger else _LAST_LOOK)


async def _play(worker: Worker, url: str, pace: Pace, on_first_page: Callable[[], None]) -> None:
    async with open_client(use_proxies=False) as client:
        playback = Playback(SourceSection(url=url, every=_FETCH_EVERY), client, pace)
        daemon = Daemon(worker, [Feed("recording", RECORDED_FORMAT, playback)], lambda: playback.now)
        await daemon.run(on_first_page, lambda: playback.is_over)


def _poll_days(election: Election) -> list[datetime]:
    """With no counts, the night is the end of each day on which a poll came in."""
    ends = {poll: datetime.combine(poll.end_date + timedelta(days=1), time(), UTC) for poll in election.polls}
    return sorted({max(end, poll.known_at or end) for poll, end in ends.items()})


def _write_config(folder: Path, title: str, night: Path) -> Config:
    make_empty_folder(folder)
    quoted = json.dumps(title, ensure_ascii=False)  # a JSON string is also a TOML one
    (folder / "data").mkdir()
    for name, data in election_files(night).items():
        (folder / "data" / name).write_bytes(data)
    path = folder / "election.toml"
    path.write_text(f'[election]\nname = {quoted}\ndata = "data"\n', encoding="utf-8")
    return read_config(path, ())
