"""Runs `forecaster` as a user does, and reads what a running one has used from /proc."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

COMMAND = [sys.executable, "-m", "forecaster"]
_PATIENCE = 900  # seconds

# Linux starts a child's peak memory at its parent's size, so a small process stands between.
_BETWEEN = """
import resource, subprocess, sys, time
start = time.monotonic()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def timed(*arguments: object, folder: Path | None = None) -> tuple[float, float]:
    """One command's seconds by the clock, and its peak megabytes."""
    line = [sys.executable, "-c", _BETWEEN, *COMMAND, *map(str, arguments)]
    done = subprocess.run(line, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    seconds, megabytes = map(float, done.stdout.split())
    return seconds, megabytes


def in_own_process(task: Callable, *arguments: object):
    with get_context("spawn").Pool(1) as pool:
        return pool.apply(task, arguments)


def peak_megabytes() -> float:
    return _megabytes(Path("/proc/self/status").read_text(), "VmHWM")


def _megabytes(status: str, field: str) -> float:
    return int(status.partition(f"{field}:")[2].split()[0]) / 1024


class Running:
    """A command that goes on until it is stopped. Its helper processes count as its own."""

    def __init__(self, process: subprocess.Popen, started: float, log: IO[str]) -> None:
        self.process, self.started, self._log = process, started, log

    def wait_for(self, condition: Callable[[], object]) -> float:
        """The time at which it first held."""
        deadline = time.time() + _PATIENCE
        while not condition():
            if self.process.poll() is not None or time.time() > deadline:
                self._log.seek(0)
                raise RuntimeError(f"{self.process.args} ended or hung: {self._log.read()[-2000:]}")
            time.sleep(0.005)
        return time.time()

    def until_idle(self, quiet: float = 0.3) -> None:
        """Until it has used under a tenth of a processor for `quiet` seconds."""
        before = -quiet
        while (used := self.processor_seconds()) - before > quiet / 10:
            before = used
            time.sleep(quiet)

    def processor_seconds(self) -> float:
        return sum(int(text.split()[0]) for text in self._read("task/*/schedstat")) / 1e9

    def megabytes(self, field: str = "VmHWM") -> float:
        """The sum of its processes' peaks, or with VmRSS of their present sizes. Shared libraries count twice."""
        return sum(_megabytes(status, field) for status in self._read("status"))

    def _read(self, pattern: str) -> Iterator[str]:
        family = [str(self.process.pid)]
        for pid in family:
            with suppress(OSError):  # a thread or a helper has just ended
                for children in Path("/proc", pid).glob("task/*/children"):
                    family += children.read_text().split()
                yield from (path.read_text() for path in Path("/proc", pid).glob(pattern))


@contextmanager
def running(*arguments: object) -> Iterator[Running]:
    started, line = time.time(), [*COMMAND, *map(str, arguments)]
    with TemporaryFile("w+") as log, subprocess.Popen(line, stdout=log, stderr=log) as process:
        try:
            yield Running(process, started, log)
        finally:
            process.terminate()
