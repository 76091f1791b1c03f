"""Reads a large reply in another process, where it holds up no other feed and can fail alone.

A process takes about as long to start as such a reply takes to read, so one that has finished waits for the next.
"""

import asyncio
import atexit
import gc
import os
import pickle
import subprocess
import sys
from contextlib import suppress
from tempfile import TemporaryFile
from typing import Any

from forecaster.election.errors import ForecasterError
from forecaster.feeds.parsing import read_reply
from forecaster.feeds.reading import Parts, Reading
from forecaster.feeds.reply import sentence
from forecaster.inputs.settings.feeds import FeedSection

LARGE = 16_000_000  # bytes: past this, decoding holds the interpreter for longer than a round should wait
_HUGE = 40_000_000  # bytes: after this the process ends, to hand its memory back
_INFLATION = 30  # of a packed reply, roughly
_LONGEST_READING = 300  # seconds


class _Process:
    """The pipes carry only a byte to say "your turn". The rest goes by file, as a pipe would wait on a busy daemon."""

    def __init__(self) -> None:
        self._mailbox = TemporaryFile()  # noqa: SIM115 (it lasts as long as the process)
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(self._mailbox.fileno())],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[self._mailbox.fileno()],
            start_new_session=True,
        )

    @property
    def is_running(self) -> bool:
        return self._child.poll() is None

    def read(self, feed: FeedSection, parts: Parts) -> Reading | ForecasterError:
        """Raises BrokenPipeError if the process ends first."""
        assert self._child.stdin and self._child.stdout
        _put(self._mailbox.fileno(), (feed, parts))
        self._child.stdin.write(b".")
        if not self._child.stdout.read(1):
            raise BrokenPipeError
        return _take(self._mailbox.fileno())  # type: ignore[no-any-return]

    def kill(self) -> None:
        self._child.kill()

    def close(self) -> None:
        with self._mailbox, self._child:
            self.kill()


_waiting: list[_Process] = []


def is_large(parts: Parts) -> bool:
    return _unpacked_size(parts) > LARGE


async def read_apart(feed: FeedSection, parts: Parts) -> Reading | ForecasterError:
    while _waiting and not _waiting[-1].is_running:
        _waiting.pop().close()
    process = _waiting.pop() if _waiting else _Process()
    reading = asyncio.get_running_loop().run_in_executor(None, process.read, feed, parts)
    try:
        return await asyncio.wait_for(asyncio.shield(reading), _LONGEST_READING)
    except (TimeoutError, BrokenPipeError, MemoryError):
        return ForecasterError(sentence(feed.name, "gave a reply that took too much memory or time to read"))
    finally:
        if reading.done() and not reading.exception() and not _waiting and _unpacked_size(parts) < _HUGE:
            _waiting.append(process)
        else:
            process.kill()
            with suppress(OSError):
                await reading  # its thread must let go of the files before they close
            process.close()


@atexit.register
def _close_waiting() -> None:
    while _waiting:
        _waiting.pop().close()


def _unpacked_size(parts: Parts) -> int:
    return sum(len(part) * (_INFLATION if part.startswith((b"PK", b"\x1f\x8b")) else 1) for part in parts)


def _put(mailbox: int, value: object) -> None:
    with open(mailbox, "wb", closefd=False) as file:
        file.seek(0)
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)


def _take(mailbox: int) -> Any:
    with open(mailbox, "rb", closefd=False) as file:
        file.seek(0)
        return pickle.load(file)


def _serve(mailbox: int) -> None:
    """Until the daemon ends. Collecting garbage only between replies saves up to a tenth of the time."""
    gc.disable()
    while sys.stdin.buffer.read(1):
        _put(mailbox, read_reply(*_take(mailbox)))
        with suppress(BrokenPipeError):
            os.write(sys.stdout.fileno(), b".")
        gc.collect()


if __name__ == "__main__":
    with suppress(MemoryError):  # the daemon says so when the process ends
        _serve(int(sys.argv[1]))
