"""A feed as a series of replies. This one is a single file; those that `protocols` lists take more steps."""

import asyncio
import stat
import time
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Generic, TypeVar

import httpx

from forecaster.feeds.fetching.http import Web
from forecaster.feeds.reading import Reply, too_large
from forecaster.inputs.files import Debouncer
from forecaster.inputs.settings.feeds import SourceSection, local_path

MOST_PAGES = 100  # of a truncated reply, fetched with no wait between

Settings = TypeVar("Settings", bound=SourceSection, covariant=True)
_SETTLE_SECONDS = 0.1
_AT_REST_SECONDS = 5  # untouched for this long, a file needs no second reading
_MOST_READINGS = 20  # a file that never rests is taken as it is


class Source(Generic[Settings]):
    default_key_env: str | None = None

    def __init__(self, settings: Settings, client: httpx.AsyncClient) -> None:
        self.settings = settings
        self._web = Web(settings, client, settings.key_env or self.default_key_env)
        self._last_digest = b""
        self._companions: dict[str, bytes] = {}

    async def fetch(self) -> Reply:
        """One try, which ends within the source's timeout. A failure is a reply with a problem."""
        try:
            async with asyncio.timeout(self.settings.timeout):
                reply = await self._read()
                if reply.body is None or reply.problem:
                    return reply
                digest = await asyncio.to_thread(_digest, reply)
                if digest == self._last_digest:
                    return Reply(status=reply.status, warning=reply.warning)
                reply = await self._with_companions(reply)
        except TimeoutError:
            return Reply(problem=f"gave no whole reply within {self.settings.timeout:g} s")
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

    async def _with_companions(self, reply: Reply) -> Reply:
        """A companion that fails for a while must not hold up the count, so its last good copy serves."""
        addresses = self.settings.companions
        for number, address in enumerate(addresses, 1):
            companion = await self._get(address)
            if not companion.problem:
                self._companions[address] = companion.body or b""
            elif address not in self._companions:
                return Reply(problem=f"{companion.problem} for its companion number {number}", pause=companion.pause)
        return replace(reply, rest=(*reply.rest, *map(self._companions.__getitem__, addresses)))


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
