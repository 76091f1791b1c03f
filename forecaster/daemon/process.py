"""What a long-running command needs of its process: a log, a clean end on Ctrl-C or SIGTERM, and word to systemd."""

import asyncio
import logging
import os
import signal
import socket
import time
from collections.abc import Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from forecaster.text import escaped

_HELPER_THREADS = 64  # for name look-ups and files; with the default few, hanging feeds could hold them all
READY = "READY=1"
ALIVE = "WATCHDOG=1"


class _PlainFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        """Escapes the message, so that text from a feed can neither drive a terminal nor forge a line of the log."""
        return escaped(super().formatMessage(record)).replace("\n", " ")


def start_log() -> None:
    formatter = _PlainFormatter("%(asctime)s %(message)s", "%Y-%m-%dT%H:%M:%SZ")
    formatter.converter = time.gmtime
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    logging.basicConfig(handlers=[handler])
    logging.getLogger("forecaster").setLevel(logging.INFO)


@contextmanager
def until_stopped() -> Iterator[None]:
    """Starts the log, and lets Ctrl-C and SIGTERM both leave the block quietly."""
    start_log()
    # A shell starts a background job with Ctrl-C ignored, and asyncio then sets no handler of its own.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    with suppress(KeyboardInterrupt):
        yield


def run_loop(main: Coroutine[None, None, None]) -> None:
    with asyncio.Runner() as runner:
        runner.get_loop().set_default_executor(ThreadPoolExecutor(_HELPER_THREADS))
        runner.run(main)


def notify(state: str) -> None:
    """Tells systemd a state, as sd_notify(3) lays down. It never waits or fails, and outside a unit does nothing."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            channel.sendto(state.encode(), f"\0{address[1:]}" if address.startswith("@") else address)
