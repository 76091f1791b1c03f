"""A feed as a series of replies. This one is a single file; those that `protocols` lists take more steps."""

import asyncio
from dataclasses import replace
from hashlib import sha256
from typing import Generic, TypeVar

import httpx

from forecaster.feeds.fetching.disk import read_at_rest
from forecaster.feeds.fetching.http import Web
from forecaster.feeds.reply import Reply
from forecaster.inputs.settings.feeds import SourceSection, local_path

MOST_PAGES = 100  # of a truncated reply, fetched with no wait between

Settings = TypeVar("Settings", bound=SourceSection, covariant=True)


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
