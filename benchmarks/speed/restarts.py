"""A restart at the end of the largest recorded nights, with the daemon's checkpoints and without."""

from benchmarks.speed.live import restart
from benchmarks.speed.processes import timed
from benchmarks.speed.setting import SHARED, Setting, heading, row
from forecaster.inputs.night import read_reports

NIGHTS = ("us-2020-president-states", "us-2022-house", "us-2022-senate", "cz-2021-parliament")
_REPLAY_SECONDS = 20


def measure(setting: Setting) -> None:
    heading("night", "updates", "rows", "board", "all pages", "board, from the database alone")
    for name in NIGHTS:
        night, kept = SHARED / "nights" / name, setting.folder() / "replay"
        reports = list(read_reports(night))
        speed = (reports[-1].time - reports[0].time).total_seconds() / _REPLAY_SECONDS
        timed("replay", night, "--speed", speed, "--keep", kept)
        usual = restart(kept / "election.toml")
        for checkpoint in kept.glob("*.db-*"):
            if not checkpoint.name.endswith(("-wal", "-shm")):
                checkpoint.unlink()
        rows = sum(len(report.counts) for report in reports)
        row(f"`{name}`", f"{len(reports):,}", f"{rows:,}", *usual, restart(kept / "election.toml")[0])
