"""Times a backtest, a round, a restart and an export, and measures the daemon's peak memory.

Usage: python benchmarks/daemon.py [NIGHT ...]

Two simulated nights, one ten times the other, come first. Times are processor seconds; memory is for Linux.
"""

import csv
import io
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from forecaster.election.report import Report
from forecaster.feeds.formats import FORMATS
from forecaster.feeds.reply import Reply
from forecaster.inputs.config import read_config
from forecaster.inputs.night import read_reports
from forecaster.inputs.writing import write_counts
from forecaster.service.arrival import Arrival
from forecaster.service.simulation import Scenario, write_simulated_night
from forecaster.service.worker import Worker
from forecaster.store.database import Database

ROUNDS = 11
REPLAY_SECONDS = 20
CONFIG = '[election]\nname = "Rounds"\ndata = "replay/data"\n'
CONFIG += '[[feeds]]\nname = "feed"\nformat = "counts-csv"\nurl = "counts.csv"\n'


def command(*arguments: object) -> tuple[float, float]:
    """The processor seconds and peak megabytes of one run of `forecaster`."""
    line = [sys.executable, "-m", "forecaster", *map(str, arguments)]
    # Linux starts a child's peak at its parent's size, so a small process stands between.
    between = f"import resource as r, subprocess as s; s.run({line!r}, check=True, capture_output=True); "
    between += "u = r.getrusage(r.RUSAGE_CHILDREN); print(u.ru_utime + u.ru_stime, u.ru_maxrss / 1024)"
    seconds, megabytes = map(float, subprocess.check_output([sys.executable, "-c", between]).split())
    return seconds, megabytes


def whole_file(reports: list[Report]) -> bytes:
    """The counts after these reports, as a feed would give them: every row, with no times."""
    text = io.StringIO()
    write_counts(reports, text)
    text.seek(0)
    latest = {tuple(row[1:5]): row[1:] for row in csv.reader(text)}
    text = io.StringIO()
    csv.writer(text).writerows(latest.values())
    return text.getvalue().encode()


def time_rounds(reports: list[Report], config_path: Path) -> tuple[float, float]:
    """The median seconds to store a whole-file reply midway through the night, and then to refit and publish."""
    config, middle = read_config(config_path, FORMATS), len(reports) // 2
    storing, publishing = [], []
    with closing(Database(config.election.database)) as database:
        worker = Worker(config, database, "", reports[0].time)
        for end in range(middle, min(middle + ROUNDS, len(reports)) + 1):
            reply, now = Reply(whole_file(reports[:end])), reports[end - 1].time
            start = time.process_time()
            worker.store(Arrival("feed", "counts-csv", now, reply, []))
            stored = time.process_time()
            worker.refresh(now)
            storing.append(stored - start)
            publishing.append(time.process_time() - stored)
    return statistics.median(storing[1:]), statistics.median(publishing[1:])


def measure(name: str, night: Path, scratch: Path) -> str:
    reports = list(read_reports(night))
    speed = (reports[-1].time - reports[0].time).total_seconds() / REPLAY_SECONDS
    _, memory = command("replay", night, "--speed", speed, "--keep", scratch / "replay")
    config = scratch / "replay" / "election.toml"
    restart, _ = command("run", config, "--once")
    export, _ = command("export", config, scratch / "export")
    (scratch / "times").write_text("".join(f"{r.time.isoformat()}\n" for r in reports[:: -(-len(reports) // 50)]))
    backtest, _ = command("backtest", night, "--at", scratch / "times", "--out", os.devnull)
    (scratch / "election.toml").write_text(CONFIG)
    storing, publishing = time_rounds(reports, scratch / "election.toml")
    size = f"{sum(len(report.counts) for report in reports):,} | {len(reports):,}"
    rounds = f"{1000 * storing:.0f} ms | {1000 * publishing:.0f} ms"
    return f"| {name} | {size} | {rounds} | {backtest:.1f} s | {restart:.1f} s | {export:.1f} s | {memory:.0f} MB |"


def main() -> None:
    print("| night | rows | updates | store a reply | refit and publish | backtest | restart | export | memory |")
    print("| --- " * 9 + "|")
    for counties in (160, 1600):
        with tempfile.TemporaryDirectory() as night, tempfile.TemporaryDirectory() as scratch:
            write_simulated_night(Path(night), Scenario(counties=counties))
            print(measure(f"simulated, {counties:,} counties", Path(night), Path(scratch)), flush=True)
    for folder in map(Path, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as scratch:
            print(measure(folder.name, folder, Path(scratch)), flush=True)


if __name__ == "__main__":
    main()
