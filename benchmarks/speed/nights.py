"""From a whole-file reply to the board and the race pages, in a running daemon."""

import gzip
from dataclasses import replace
from statistics import mean

import numpy as np

from benchmarks.speed.live import Night, Update, live_night, restart
from benchmarks.speed.peers import elex_calls
from benchmarks.speed.setting import SHARED, Setting, duration, heading, row
from benchmarks.speed.whole_files import GENERAL_ELECTION, SimulatedCount, recorded_replies
from forecaster.recordings.simulation import Scenario

RECORDED = ("us-2022-senate", "us-2020-ga-president", "us-2022-house", "cz-2021-parliament")
TIMED = 40  # replies a night, after the first
_SHORT = 12  # updates, where sizes are compared
_LONG_BALLOT = 30
_COLUMNS = ("first reply", "board, median", "board, 95%", "all pages, 95%", "processor", "memory")


def recorded(setting: Setting) -> None:
    heading("night", *_COLUMNS, "largest race page", "board")
    slowest = {}
    for name in RECORDED:
        with live_night(setting.folder(), SHARED / "nights" / name) as night:
            updates = list(map(night.update, recorded_replies(SHARED / "nights" / name, TIMED + 1)))
            row(f"`{name}`", *_figures(night, updates), _weight(night, "race-*.html"), _weight(night, "index.html"))
            slowest[name] = np.percentile([update.board for update in updates[1:]], 95)
    if setting.elex:
        fit = mean(elex_calls(setting.elex, RECORDED[0]).values())
        print(f"\nelex-model's fit of {RECORDED[0]}: {duration(fit)}, {fit / slowest[RECORDED[0]]:.1f} times our 95%.")


def simulated(setting: Setting) -> None:
    heading("election", "updates", "rows", *_COLUMNS, "restart: board", "all pages", "from the database alone")
    _play(setting, "general", GENERAL_ELECTION, setting.updates)
    _play(setting, "general", GENERAL_ELECTION, _SHORT)
    _play(setting, f"with one more race, of {_LONG_BALLOT} candidates", GENERAL_ELECTION, _SHORT, _LONG_BALLOT)
    _play(setting, "ten times the units", replace(GENERAL_ELECTION, counties=10 * GENERAL_ELECTION.counties), _SHORT)
    _play(setting, "each office one race", replace(GENERAL_ELECTION, states=1, districts=497, seed=8), _SHORT)


def _play(setting: Setting, name: str, scenario: Scenario, length: int, long_ballot: int = 0) -> None:
    """A timed reply comes when the daemon is idle, as it is ten seconds after the last. The rest only pass time."""
    count = SimulatedCount(inputs := setting.folder(), scenario, max(length, 100))
    timed = set(np.linspace(1, length, TIMED).round().tolist())
    more = "".join(f"mayor,,,Candidate {number},,,{number**2}\n" for number in range(long_ballot)).encode()
    with live_night(setting.folder(), inputs) as night:
        updates = [night.update(count.reply() + more)]
        for number in range(1, length + 1):
            count.advance()
            if number in timed:
                updates.append(night.update(count.reply() + more))
            else:
                night.send(count.reply() + more)
        figures = _figures(night, updates)
        night.kill()
        restarts = *restart(night.config), restart(night.config, from_checkpoints=False)[0]
        row(name, f"{length:,}", f"{count.rows:,}", *figures, *restarts)


def _figures(night: Night, updates: list[Update]) -> list[object]:
    board, pages, processor = np.transpose(updates[1:])
    times = (*np.percentile(board, [50, 95]), np.percentile(pages, 95), np.median(processor))
    return [updates[0].board, *times, f"{night.daemon.megabytes():,.0f} MB"]


def _weight(night: Night, pattern: str) -> str:
    return f"{max(len(gzip.compress(page.read_bytes())) for page in night.site.glob(pattern)) / 1000:.0f} kB"
