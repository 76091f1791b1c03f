"""From publishers' own files to the board and the race pages, in a running daemon. A version's files come at once."""

import tarfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.speed.live import behind_feeds, restart
from benchmarks.speed.peers import pandas_reading
from benchmarks.speed.setting import SHARED, Setting, duration, heading, row

RECORDINGS = {
    "us-2024-nc-primary": ("north-carolina", "2024-03-05 19:30 America/New_York"),
    "us-2022-mn": ("minnesota", "2022-11-08 20:00 America/Chicago"),
}
_MOST_VERSIONS = 25


def measure(setting: Setting) -> None:
    first = ("first: board", "first: all pages", "first: processor")
    later = ("board, median", "board, 95%", "all pages, 95%", "processor", "memory")
    heading("recording", "updates", *first, *later, "restart: board", "from the database alone", "floor")
    for name, (form, close) in RECORDINGS.items():
        with tarfile.open(SHARED / "recordings" / f"{name}.tar.xz") as archive:
            archive.extractall(folder := setting.folder(), filter="data")
        versions = _versions(folder / name)
        with behind_feeds(len(versions[0]), partial(_write_config, folder, form, close)) as night:
            start, *updates = [night.update(*map(Path.read_bytes, files)) for files in versions]
            board, pages, processor = np.transpose(updates)
            times = *np.percentile(board, [50, 95]), np.percentile(pages, 95), np.median(processor)
            memory, floor = f"{night.daemon.megabytes():,.0f} MB", ""
            night.kill()
            if setting.elex and form == "north-carolina":
                seconds = pandas_reading(setting.elex, versions[-1][0])
                floor = f"`pandas.read_csv`, {duration(seconds)}: the median is {times[0] / seconds:.1f} times that"
            restarts = (restart(night.config, from_checkpoints)[0] for from_checkpoints in (True, False))
            row(f"`{name}`", len(updates), *start, *times, memory, *restarts, floor)


def _versions(recording: Path) -> list[list[Path]]:
    """Each feed's newest file, at each time at which one of them changed."""
    newest: dict[str, Path] = {}
    versions: list[list[Path]] = []
    for folder in sorted(recording.iterdir()):
        changed = {
            path.name: path
            for path in sorted(folder.iterdir())
            if path.name not in newest or path.read_bytes() != newest[path.name].read_bytes()
        }
        newest |= changed
        versions += [list(newest.values())] * bool(changed)
    return versions[:_MOST_VERSIONS]


def _write_config(folder: Path, form: str, close: str, *urls: str) -> Path:
    feeds = (
        f'[[feeds]]\nname = "feed-{number}"\nformat = "{form}"\nurl = "{url}"\nevery = 0.05\ntimeout = 3600\n'
        for number, url in enumerate(urls)
    )
    config = folder / "election.toml"
    config.write_text(f'[election]\nname = "Benchmark"\n{"".join(feeds)}[[races]]\npolls_close = "{close}"\n')
    return config
