"""A feed as a series of replies, from one address or several. Those that `protocols` lists take more steps."""

import asyncio
import stat
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Generic, TypeVar

import httpx

from forecaster.feeds.fetching.http import Web
from forecaster.feeds.reading import Reply, too_large
from forecaster.inputs.files import Debouncer
from forecaster.inputs.settings.feeds import SourceSection, local_path

MOST_PAGES = 100  # of a truncated reply, fetched with no wait between
LONGEST_ASKED_WAIT = 600  # seconds; a Retry-After beyond this would cost too much of the night

Settings = TypeVar("Settings", bound=SourceSection, covariant=True)
_SETTLE_SECONDS = 0.1
_AT_REST_SECONDS = 5  # untouched for this long, a file needs no second reading
_MOST_READINGS = 20  # a file that never rests is taken as it is
# How long the others wait for one of a feed's files. One that is later goes into the next reply.
_WAIT_SECONDS, _WAIT_IF_FAILING = 5, 0.5


@dataclass(slots=True)
class _FeedFile:
    """One of a feed's several addresses."""

    read: Callable[[], Awaitable[Reply]]
    is_required: bool
    copy: tuple[bytes, ...] = ()  # the last good one
    last: Reply | None = None
    under_way: asyncio.Task[Reply] | None = None
    rests_until: float = 0

    @property
    def problem(self) -> str:
        return self.last.problem if self.last else ""

    def collect(self) -> None:
        if self.under_way and self.under_way.done():
            task, self.under_way = self.under_way, None
            if not task.cancelled():
                self.last = reply = task.result()
                self.copy = reply.parts if reply.parts and not reply.problem else self.copy
                self.rests_until = time.monotonic() + min(reply.pause, LONGEST_ASKED_WAIT)


class Source(Generic[Settings]):
    default_key_env: str | None = None

    def __init__(self, settings: Settings, client: httpx.AsyncClient, required: int | None = None) -> None:
        """A reply needs so many of the addresses, from the first. An empty part stands for any other that is out."""
        self.settings = settings
        self._web = Web(settings, client, settings.key_env or self.default_key_env)
        self._last_digest = b""
        reads: list[Callable[[], Awaitable[Reply]]] = [self._read]
        reads += [partial(self._get, address, if_changed=True) for address in settings.companions]
        self._files = [_FeedFile(read, required is None or at < required) for at, read in enumerate(reads)]

    async def fetch(self) -> Reply:
        """One try, which ends within the source's timeout. A failure is a reply with a problem."""
        reply = await (self._read_files() if self.settings.companions else self._in_time(self._read))
        if reply.body is None or reply.problem:
            return reply
        digest = await asyncio.to_thread(_digest, reply)
        if digest == self._last_digest:
            return Reply(status=reply.status, warning=reply.warning)
        self._last_digest = digest
        return reply

    def forget(self) -> None:
        """The last reply was of no use, so the next must come whole even if it is the same."""
        self._last_digest = b""
        self._web.forget()

    async def _read(self) -> Reply:
        return await self._get(self.settings.url, if_changed=True)

    async def _get(self, address: str, if_changed: bool = False) -> Reply:
        if path := local_path(address):
            return await read_at_rest(path, self.settings.max_megabytes)
        return await self._web.get(address, if_changed)

    async def _in_time(self, read: Callable[[], Awaitable[Reply]], seconds: float | None = None) -> Reply:
        try:
            async with asyncio.timeout(seconds := seconds or self.settings.timeout):
                return await read()
        except TimeoutError:
            return Reply(problem=f"gave no whole reply within {seconds:g} s")

    async def _read_files(self) -> Reply:
        """Fetches all the addresses at once. For one that fails or is slow, its last good copy serves."""
        waits = {}
        for file in self._files:
            file.collect()
            if not file.under_way and time.monotonic() >= file.rests_until:
                file.under_way = asyncio.create_task(self._in_time(file.read))
                wait = _WAIT_IF_FAILING if file.problem else min(_WAIT_SECONDS, max(self.settings.every, 1))
                is_awaited = file.is_required or file is self._files[0]
                waits[file.under_way] = wait if file.last else None if is_awaited else _WAIT_SECONDS
        await asyncio.gather(*(asyncio.wait([task], timeout=seconds) for task, seconds in waits.items()))
        for file in self._files:
            file.collect()
        return _joined(self._files, self.settings.max_megabytes)


def _joined(files: list[_FeedFile], megabytes: float) -> Reply:
    failures = [
        (file, replace(file.last, problem=f"{file.problem} for its {f'companion number {at}' if at else 'url'}"))
        for at, file in enumerate(files)
        if file.last and file.problem
    ]
    for file, failure in failures:
        if len(failures) == len(files) or (file.is_required and not file.copy):
            return failure
    if any(file.is_required and not file.copy for file in files):
        return Reply()
    body, *rest = (part for file in files for part in file.copy or [b""])
    if len(body) + sum(map(len, rest)) > megabytes * 10**6:
        return Reply(problem=too_large(megabytes))
    main = files[0].last if files[0].last and not files[0].problem else Reply()
    warning = main.warning
    if failures:
        others = f" and {len(failures) - 1} more" * (len(failures) > 1)
        warning = f"{failures[0][1].problem}{others}; its other files are still read"
    return replace(main, body=body, rest=tuple(rest), warning=warning)


def _digest(reply: Reply) -> bytes:
    return b"".join(sha256(part).digest() for part in reply.parts)


async def read_at_rest(path: Path, megabytes: float) -> Reply:
    """A program may be halfway through saving the file, so it is read until two readings agree."""
    debouncer = Debouncer[Reply | None](None)
    for _ in range(_MOST_READINGS):
        reply, age = await asyncio.to_thread(_read, path, megabytes)
        if debouncer.is_due(reply) or age > _AT_REST_SECONDS:
            break
        await asyncio.sleep(_SETTLE_SECONDS)
    return reply


def _read(path: Path, megabytes: float) -> tuple[Reply, float]:
    """Reads the file, and gives the seconds since it was last touched."""
    try:
        found = path.stat()
        if not stat.S_ISREG(found.st_mode):
            return Reply(problem="has a path that is not a file"), 0
        if found.st_size > megabytes * 10**6:
            return Reply(problem=too_large(megabytes)), 0
        return Reply(path.read_bytes()), time.time() - path.stat().st_ctime
    except OSError as error:
        return Reply(problem=f"has a file that cannot be read: {error.strerror}"), 0
