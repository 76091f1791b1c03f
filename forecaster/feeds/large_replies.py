"""Reads a large reply in another process, where it holds up no other feed and can fail alone."""

import asyncio
import gc
import multiprocessing
import os
import pickle
import socket
from contextlib import suppress
from typing import Any

from forecaster.election.errors import ForecasterError
from forecaster.feeds.formats import read_reply
from forecaster.feeds.reading import Parts, Reading, sentence
from forecaster.inputs.settings.feeds import FeedSection

LARGE = 16_000_000  # bytes: past this, decoding holds the interpreter for longer than a round should wait
_INFLATION = 30  # of a packed reply, roughly
_MOST_AT_ONCE = 2  # each can take hundreds of megabytes
_ENDED = EOFError, pickle.UnpicklingError, OSError, MemoryError  # a timeout is an OSError


def is_large(parts: Parts) -> bool:
    return _unpacked_size(parts) > LARGE


class ParserPool:
    """Processes that parse replies. One takes about as long to start as to parse, so one waits for the next reply."""

    def __init__(self, timeout: float = 300, huge: int = 40_000_000) -> None:
        """After a reply of more than `huge` bytes its process ends, to hand the memory back."""
        self._timeout, self._huge = timeout, huge
        self._turns = asyncio.Semaphore(_MOST_AT_ONCE)
        self._idle: _Parser | None = None

    async def read(self, feed: FeedSection, parts: Parts) -> Reading | ForecasterError:
        async with self._turns:
            parser, self._idle = self._idle if self._idle and self._idle.process.is_alive() else _Parser(), None
            try:
                outcome = await asyncio.wait_for(asyncio.to_thread(parser.read, feed, parts), self._timeout)
                if not self._idle and _unpacked_size(parts) < self._huge:
                    self._idle = parser
                return outcome
            except _ENDED:
                return ForecasterError(sentence(feed.name, "gave a reply that took too much memory or time to read"))
            finally:
                if parser is not self._idle:
                    parser.close()

    def close(self) -> None:
        if self._idle:
            self._idle.close()


class _Parser:
    def __init__(self) -> None:
        self._socket, theirs = socket.socketpair()
        with theirs:  # a fork would copy the locks of the daemon's threads
            self.process = multiprocessing.get_context("spawn").Process(target=_serve, args=[theirs], daemon=True)
            self.process.start()

    def read(self, feed: FeedSection, parts: Parts) -> Reading | ForecasterError:
        _send(self._socket, (feed, parts))
        outcome: Reading | ForecasterError = _receive(self._socket)
        return outcome

    def close(self) -> None:
        self.process.kill()
        self.process.join()
        self._socket.close()


def _serve(daemon: socket.socket) -> None:
    """Parses replies until the daemon ends. Collecting garbage only between them saves up to a tenth of the time."""
    os.setsid()  # Ctrl-C is the daemon's to handle
    gc.disable()
    with suppress(*_ENDED):  # the daemon says so when the process ends
        while True:
            _send(daemon, read_reply(*_receive(daemon)))
            gc.collect()


def _send(peer: socket.socket, value: object) -> None:
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    peer.sendall(len(data).to_bytes(8) + data)


def _receive(peer: socket.socket) -> Any:
    """Takes a whole message in one call. A Pipe's many small reads would each wait on a busy interpreter."""
    return pickle.loads(peer.recv(int.from_bytes(peer.recv(8, socket.MSG_WAITALL)), socket.MSG_WAITALL))


def _unpacked_size(parts: Parts) -> int:
    return sum(len(part) * (_INFLATION if part.startswith((b"PK", b"\x1f\x8b")) else 1) for part in parts)
