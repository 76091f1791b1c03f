"""A restart at the end of the largest recorded nights, with checkpoints and without; and a move to a backup feed."""

from functools import partial

from benchmarks.speed.live import behind_feeds, restart, written
from benchmarks.speed.processes import timed
from benchmarks.speed.setting import SHARED, Setting, heading, row
from benchmarks.speed.whole_files import GENERAL_ELECTION, SimulatedCount, write_config
from forecaster.inputs.night import read_reports

NIGHTS = ("us-2020-president-states", "us-2022-house", "us-2022-senate", "cz-2021-parliament")
_REPLAY_SECONDS = 20
_TO_MOVE_EVERY_RACE = 50  # updates, as a race moves only to a feed that is ahead in it
_BEFORE_THE_MOVE = 60  # updates, or ten minutes


def measure(setting: Setting) -> None:
    heading("night", "updates", "rows", "board", "all pages", "board, from the database alone")
    for name in NIGHTS:
        night, kept = SHARED / "nights" / name, setting.folder() / "replay"
        reports = list(read_reports(night))
        speed = (reports[-1].time - reports[0].time).total_seconds() / _REPLAY_SECONDS
        timed("replay", night, "--speed", speed, "--keep", kept)
        usual, alone = (restart(kept / "election.toml", from_checkpoints) for from_checkpoints in (True, False))
        rows = sum(len(report.counts) for report in reports)
        row(f"`{name}`", f"{len(reports):,}", f"{rows:,}", *usual, alone[0])
    print()
    heading("election", "updates", "every race moved to a backup, until the board")
    row("simulated general", _BEFORE_THE_MOVE, _move(setting))


def _move(setting: Setting) -> float:
    """Two feeds give the same files, until the first fails. The clock runs from its second failure."""
    count = SimulatedCount(inputs := setting.folder(), GENERAL_ELECTION, _BEFORE_THE_MOVE)
    with behind_feeds(2, partial(write_config, setting.folder(), inputs)) as night:
        for _ in range(_BEFORE_THE_MOVE):
            count.advance()
            night.send(*[count.reply()] * 2)
        for _ in range(2):
            for _ in range(_TO_MOVE_EVERY_RACE):
                count.advance()
            night.daemon.until_idle()
            sent = night.send(b"<html>Down</html>", count.reply())
        night.daemon.wait_for(lambda: written([night.site / "forecast.csv"]) > sent)
        night.daemon.until_idle()
        if night.ask("SELECT count(DISTINCT race) FROM moves") < count.races:
            raise RuntimeError("some races did not move")
        return written([night.site / "forecast.csv"]) - sent
