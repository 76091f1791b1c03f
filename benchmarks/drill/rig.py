"""The real daemon in a process of its own, on the night's clock. It is forked, which spares each start its imports."""

import multiprocessing
import os
import sys
import threading
import time

from forecaster.daemon.live import run_live
from forecaster.daemon.process import until_stopped
from forecaster.daemon.schedule import Clock
from forecaster.election.errors import ForecasterError
from forecaster.engine import engine

TIME, CLOCK_ERROR, FIT_FAILS = range(3)  # the dials that the daemon's process shares
_PATIENCE = 120  # seconds

_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload([__name__])


class DrillError(Exception):
    pass


def _run_daemon(config, dials, log, fragile_race):
    os.dup2(log.fileno(), sys.stderr.fileno())
    fit_night = engine.fit_night

    def fit_or_fail(design, *arguments):
        if dials[FIT_FAILS] and any(race.race == fragile_race for race in design.index.races):
            raise ArithmeticError("as the drill asked")
        return fit_night(design, *arguments)

    engine.fit_night = fit_or_fail
    try:
        with until_stopped():
            run_live(config, False, None, Clock(lambda: dials[TIME] + dials[CLOCK_ERROR], lambda: dials[TIME]))
    except ForecasterError as error:
        sys.exit(str(error))


class Rig:
    def __init__(self, folder, fragile_race):
        self.folder, self.fragile_race = folder, fragile_race
        self.config, self.database, self.site = folder / "election.toml", folder / "night.db", folder / "site"
        self.dials, self.log, self.daemon = _processes.RawArray("d", 3), [], None
        # A pipe, as a log file would fail with the disk.
        self._lines, self._pipe = _processes.Pipe(duplex=False)
        threading.Thread(target=self._read_log, daemon=True).start()

    def spawn(self):
        arguments = (self.config, self.dials, self._pipe, self.fragile_race)
        process = _processes.Process(target=_run_daemon, args=arguments, daemon=True)
        process.start()
        return process

    def start(self):
        self.daemon = self.spawn()

    def kill(self):
        self.daemon.kill()
        self.daemon.join()

    def exit_code(self, process):
        self.wait_for(lambda: process.exitcode is not None, "a process to end")
        return process.exitcode

    def wait_for(self, condition, what):
        deadline = time.monotonic() + _PATIENCE
        while not condition():
            if time.monotonic() > deadline:
                raise DrillError(f"Waited in vain for {what}. The log ends:\n{''.join(self.log[-30:])}")
            time.sleep(0.01)

    def listen_for(self, words):
        """Gives a function that waits until the log has said these words anew."""
        first = len(self.log)
        return lambda: self.wait_for(lambda: any(words in line for line in self.log[first:]), repr(words))

    def _read_log(self):
        for line in os.fdopen(self._lines.fileno(), errors="replace", closefd=False):
            self.log.append(line)
