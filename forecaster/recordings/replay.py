"""Plays a night folder, a recording or a simulated night through the daemon, and serves its pages on loopback."""

import json
import threading
import webbrowser
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic, sleep

from forecaster.daemon.daemon import Daemon, Feed
from forecaster.daemon.loopback import serve_site
from forecaster.daemon.process import run_loop
from forecaster.daemon.side_processes import desk_served
from forecaster.daemon.worker import Worker
from forecaster.election.election import Election
from forecaster.election.errors import ForecasterError
from forecaster.election.report import Report
from forecaster.feeds.fetching.http import open_client
from forecaster.ingest.intake import RECORDED_FORMAT
from forecaster.inputs.config import Config, read_config
from forecaster.inputs.night import election_files
from forecaster.recordings.backtest import read_night, update_times
from forecaster.recordings.export import make_empty_folder
from forecaster.recordings.playback import Pace, Playback, Player
from forecaster.recordings.simulation import Scenario, write_simulated_night
from forecaster.store.database import open_as_only_daemon
from forecaster.web_desk.access import Access, Role, sign_in_link

_IDLE_SECONDS = 0.25  # between rounds while no file is due
_DRAWING_SECONDS = 0.25  # of race pages in a round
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
    desk_port: int | None = None


def replay_night(night: Path, showing: Showing) -> None:
    election, reports = read_night(night)
    pace = Pace(sorted({*update_times(election, reports), *(() if reports else _poll_days(election))}), showing.speed)
    with ExitStack() as stack:
        folder = showing.keep or Path(stack.enter_context(TemporaryDirectory(prefix="forecaster-")))
        address = stack.enter_context(serve_site(folder / "site", showing.port))
        config = _write_config(folder, showing.title, night).model_copy(update=showing.look)
        with open_as_only_daemon(config.election.database) as database:
            worker = Worker(config, database, showing.label, pace.start)
            _serve_desk(stack, folder, showing, worker)
            run_loop(_play(worker, reports, pace, lambda: showing.announce(address)))
        _linger(showing)


def replay_recording(config_path: Path, recording: Path, showing: Showing) -> None:
    """Plays a recording, with a round after each folder's files, so that it sees what a backtest does."""
    player = Player(config_path, recording)
    own, keep = player.config.election, showing.keep and showing.keep.resolve()
    if keep and any(keep.is_relative_to(folder.resolve()) for folder in (own.site, own.desk, recording)):
        raise ForecasterError(f"{showing.keep} is in the site, the desk or the recording; keep the replay elsewhere.")
    with ExitStack() as stack:
        folder = keep or Path(stack.enter_context(TemporaryDirectory(prefix="forecaster-")))
        address = stack.enter_context(serve_site(folder / "site", showing.port))
        make_empty_folder(folder)
        _write_election_section(folder, own.name)
        config, pace = player.config_in(folder), Pace(player.updates, showing.speed)
        with open_as_only_daemon(config.election.database) as database:
            worker = Worker(config, database, showing.label, pace.start)
            worker.refresh(pace.start)
            _serve_desk(stack, folder, showing, worker)
            showing.announce(address)
            print(f"Its desk page is {config.election.desk / 'index.html'}", flush=True)
            for moment in _rounds(player.moments, pace, worker):
                player.play(moment, worker.store)
                worker.refresh(moment, _DRAWING_SECONDS)
            worker.refresh(pace.moments[-1])
            worker.beat(finished=True)
        _linger(showing)


def _serve_desk(stack: ExitStack, folder: Path, showing: Showing, worker: Worker) -> None:
    """Nothing here is real, so it prints a link for each role."""
    if showing.desk_port is not None:
        served = desk_served(showing.desk_port, folder / "election.toml", showing.label, worker.look, worker.problems)
        address, access = stack.enter_context(served), Access(worker.config.election.desk)
        for role in Role:
            link = sign_in_link(address, access.invite(f"Practice {role}", role))
            print(f"Practise as {'an' if role is Role.EDITOR else 'a'} {role}: {link}", flush=True)


def _rounds(moments: Sequence[datetime], pace: Pace, worker: Worker) -> Iterator[datetime]:
    """The night's time at each round: every moment once it is due, and the clock's own between them."""
    began, now = monotonic(), pace.start
    for moment in takewhile(lambda moment: moment <= pace.moments[-1], moments):
        while (clock := pace.time_after(monotonic() - began)) < moment:
            yield (now := max(now, clock))
            sleep(0 if worker.has_backlog else _IDLE_SECONDS)
        yield (now := moment)


def _linger(showing: Showing) -> None:
    if showing.linger:
        print("The night has ended. The pages are served until you press Ctrl-C.", flush=True)
    threading.Event().wait(None if showing.linger else _LAST_LOOK)


async def _play(worker: Worker, reports: Sequence[Report], pace: Pace, on_first_page: Callable[[], None]) -> None:
    async with open_client() as client:
        playback = Playback(reports, client, pace)
        daemon = Daemon(worker, [Feed("recording", RECORDED_FORMAT, playback)], lambda: playback.now)
        await daemon.run(on_first_page, lambda: playback.is_over)


def _poll_days(election: Election) -> list[datetime]:
    """The times to play for a night with no counts: the end of each day on which a poll came in."""
    ends = {poll: datetime.combine(poll.end_date + timedelta(days=1), time(), UTC) for poll in election.polls}
    return sorted({max(end, poll.known_at or end) for poll, end in ends.items()})


def _write_config(folder: Path, title: str, night: Path) -> Config:
    make_empty_folder(folder)
    (folder / "data").mkdir()
    for name, data in election_files(night).items():
        (folder / "data" / name).write_bytes(data)
    return read_config(_write_election_section(folder, title, 'data = "data"\n'), ())


def _write_election_section(folder: Path, title: str, more: str = "") -> Path:
    """Writes enough of a config for the editors' commands and `export`."""
    quoted = json.dumps(title, ensure_ascii=False)  # a JSON string is also a TOML one
    (path := folder / "election.toml").write_text(f"[election]\nname = {quoted}\n{more}", encoding="utf-8")
    return path


def play_demo(
    speed: float | None, port: int, keep: Path | None, browser: bool, linger: bool, desk_port: int | None = None
) -> None:
    def announce(address: str) -> None:
        print(f"The simulated night is at {address}", flush=True)
        if browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    with TemporaryDirectory(prefix="forecaster-") as scratch:
        night = Path(scratch)
        write_simulated_night(night, Scenario())
        title = "A simulated election night"
        replay_night(night, Showing(title, "Simulated", announce, linger, speed, port, keep, desk_port=desk_port))
