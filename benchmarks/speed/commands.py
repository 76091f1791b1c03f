"""Every command, from start-up to its end, on a small input and a large one."""

import shlex
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.speed.live import Night, live_night
from benchmarks.speed.processes import running, timed
from benchmarks.speed.setting import Setting, duration, heading, row
from benchmarks.speed.tables import write_polls, write_snapshots, write_state
from benchmarks.speed.whole_files import GENERAL_ELECTION, STATE_ELECTION, SimulatedCount
from forecaster.recordings.simulation import Scenario

_UPDATES = 40
_STATE = "--from results.txt --format north-carolina"

ALONE = (
    "--help",
    "read --format north-carolina --totals results.txt",
    f"init . {_STATE}",
    f"baseline election.toml {_STATE}",
    "check election.toml",
    "phrases election.toml es",
    "trend snapshots.csv --html page.html",
    "polls polls.csv --html page.html",
    "share --prior-mean 0.5 --prior-sd 0.1 --poll 0.54 --n {voters} --html page.html",
    "tie --voters {voters} --html page.html",
)
DECISIONS = (
    "hold election.toml governor",
    "release election.toml governor",
    "call election.toml governor Alderwick",
    "reject election.toml governor --unit 001",
    "accept election.toml governor --unit 001",
    "left election.toml governor 5000",
    "mark election.toml governor complete",
    "undo election.toml governor",
    "note election.toml Noted",
)
BESIDE_DAEMON = (
    "status election.toml",
    "invite election.toml Editor",
    "revoke election.toml Editor",
    "backup election.toml copy.sqlite",
    "export election.toml exported",
)
AFTERWARDS = (
    "run election.toml --once",
    "review election.toml",
    "backtest exported --out table.csv",
    "reparse election.toml",
)
PLAYERS = ("demo --no-browser", "replay {folder}/exported", "rehearse {folder}/election.toml")


class Size(NamedTuple):
    election: Scenario
    statewide: int
    polls: int
    snapshots: int
    voters: int


SIZES = Size(STATE_ELECTION, 2, 200, 50, 1000), Size(GENERAL_ELECTION, 20, 20_000, 500, 100_000_000)

_Timing = tuple[str, float, float | None]  # a name, seconds and megabytes


def measure(setting: Setting) -> None:
    small, large = ([*_alone(setting.folder(), size), *_of_night(setting, size)] for size in SIZES)
    heading("command", "small", "large", "memory, large")
    for (name, quick, _), (_, slow, megabytes) in zip(small, large, strict=True):
        row(name, duration(quick), duration(slow), f"{megabytes:,.0f} MB" if megabytes else "")


def _run(line: str, folder: Path, *more: str) -> _Timing:
    return f"`{line.split()[0]}{' --once' * ('--once' in line)}`", *timed(*shlex.split(line), *more, folder=folder)


def _alone(folder: Path, size: Size) -> Iterator[_Timing]:
    write_state(folder / "results.txt", size.statewide)
    write_snapshots(folder / "snapshots.csv", size.snapshots)
    write_polls(folder / "polls.csv", size.polls)
    return (_run(line.format(voters=size.voters), folder) for line in ALONE)


def _until_on_desk(night: Night, text: str) -> float:
    start, page = time.time(), night.site.with_name("desk") / "index.html"
    return night.daemon.wait_for(lambda: text in page.read_text()) - start


def _of_night(setting: Setting, size: Size) -> Iterator[_Timing]:
    count, folder = SimulatedCount(inputs := setting.folder(), size.election, 100), setting.folder()
    with live_night(folder, inputs) as night:
        for _ in range(_UPDATES):
            count.advance()
            night.send(count.reply())
        night.update(count.reply(slip=True))
        shown = []
        for number, line in enumerate(DECISIONS):
            night.daemon.until_idle()
            why = [] if line.startswith("note") else ["--why", f"Reason {number}"]
            yield _run(line, folder, *why)
            shown.append(_until_on_desk(night, (why or line.split())[-1]))
        yield "from those to the desk page", median(shown), None
        yield from (_run(line, folder) for line in BESIDE_DAEMON)
        night.kill()
        yield from (_run(line, folder) for line in AFTERWARDS)
        yield from (_until_first_page(line.format(folder=folder), setting.folder() / "kept") for line in PLAYERS)


def _until_first_page(line: str, kept: Path) -> _Timing:
    with running(*shlex.split(line), "--keep", kept) as player:
        shown = player.wait_for((kept / "site" / "index.html").exists)
        return f"`{line.split()[0]}`, to its first page", shown - player.started, player.megabytes()
