"""One run through the night. Each step waits until the daemon has stored it, so that none is skipped."""

import json
import time
from datetime import UTC, datetime, timedelta
from functools import partial

from benchmarks.drill.feed import FEED_FAULTS, Handler, Publisher
from benchmarks.drill.inspection import Inspector
from benchmarks.drill.rig import TIME, DrillError, Rig
from forecaster.daemon.loopback import serve
from forecaster.inputs.night import election_files

_CONFIG = """[election]
name = "Drill"
data = "data"
[[feeds]]
name = "counts"
format = "counts-csv"
url = "{url}"
every = 0.05
timeout = 2
"""
_AFTERWARDS = timedelta(hours=2)  # by when every doubt has run out
_ROUND, _START = 0.15, 0.8  # seconds: about how long each takes, so that kills fall all through both


def play(night, folder, steps, fragile_race, random):
    (folder / "data").mkdir(parents=True)
    for name, data in election_files(night).items():
        (folder / "data" / name).write_bytes(data)
    rig, publisher = Rig(folder, fragile_race), Publisher()
    inspector = Inspector(rig)
    with serve(partial(Handler, publisher)) as url:
        rig.config.write_text(_CONFIG.format(url=url))
        _offer(rig, publisher, steps[0])
        rig.start()
        try:
            _await_round(rig)
            for step in steps:
                _play_step(rig, publisher, step)
                for kill in range(step.kills):
                    time.sleep(random.uniform(0, _START if kill else _ROUND))
                    rig.kill()
                    inspector.after_kill()
                    rig.start()
                _await_stored(rig, publisher)
            rig.dials[TIME] += _AFTERWARDS.total_seconds()
            _await_round(rig)
            _await_round(rig)  # the first may have begun earlier
        finally:
            rig.kill()
            (folder / "log.txt").write_text("".join(rig.log))
    return rig, inspector


def _play_step(rig, publisher, step):
    if step.machine_fault:
        rig.dials[TIME] = step.time.timestamp()
        _await_round(rig)
        step.machine_fault(rig, partial(_offer, rig, publisher, step))
    elif step.feed_fault:
        heard, publisher.fault = rig.listen_for(FEED_FAULTS[step.feed_fault]), step.feed_fault
        heard()
        _offer(rig, publisher, step)
        publisher.fault = ""
    else:
        _offer(rig, publisher, step)


def _offer(rig, publisher, step):
    """Gives a function that waits until the step is stored."""
    rig.dials[TIME], publisher.body = step.time.timestamp(), step.body
    return partial(_await_stored, rig, publisher)


def _await_stored(rig, publisher):
    rig.wait_for(lambda: publisher.is_stored or not rig.daemon.is_alive(), "a reply to be stored")
    if not rig.daemon.is_alive():
        raise DrillError(f"The daemon ended by itself:\n{''.join(rig.log[-30:])}")


def _await_round(rig):
    path, now = rig.site / "heartbeat.json", datetime.now(UTC)
    rig.wait_for(
        lambda: path.exists() and datetime.fromisoformat(json.loads(path.read_text())["time"]) > now, "a round"
    )
