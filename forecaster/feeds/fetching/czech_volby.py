"""volby.cz: running totals in one file, or precincts in numbered batches, of which the reader is given all so far."""

import re
from itertools import count
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx

from forecaster.feeds.fetching.source import Source
from forecaster.feeds.reply import Reply, too_large
from forecaster.inputs.settings.feeds import FeedSection

_PLACEHOLDER = "{batch}"
_LOOK_AHEAD = 3  # numbers past the newest batch, so that one which never comes does not end the night
_MOST_BATCHES = 10_000
_HEAD = 4000  # bytes
_NUMBER = re.compile(rb"""PORADI_DAVKY\s*=\s*["']0*(\d+)""")
_ENDING = re.compile(rb"</(\w+:)?VYSLEDKY\w*>")


class CzechSource(Source[FeedSection]):
    def __init__(self, settings: FeedSection, client: httpx.AsyncClient) -> None:
        super().__init__(settings, client)
        self._batches: dict[int, bytes] = {}
        self._on_trial: set[int] = set()  # those that the last reply was the first to hold
        self._sent: set[int] = set()

    def forget(self) -> None:
        super().forget()
        for number in self._on_trial:
            del self._batches[number]
        self._sent -= self._on_trial
        self._on_trial = set()

    async def _read(self) -> Reply:
        """Batches fetched before a timeout are kept, so a late start catches up over several tries."""
        if not self._address(1):
            return await super()._read()
        self._on_trial = set()
        failure = await self._collect()
        fresh, numbers = self._batches.keys() - self._sent, sorted(self._batches)
        if failure and not fresh:
            return failure
        missing = sorted(set(range(1, max(numbers, default=0))).difference(numbers))
        warning = f"has not given batch {', '.join(map(str, missing[:5]))}, so those votes are missing" * bool(missing)
        if not numbers:
            return Reply()
        self._on_trial, self._sent = fresh, set(numbers)
        first, *rest = map(self._batches.__getitem__, numbers)
        return Reply(first, rest=tuple(rest), warning=warning)

    async def _collect(self) -> Reply | None:
        """Fetches the batches that are not yet in hand. Gives the first failure that is more than "not yet"."""
        failure, newest = None, max(self._batches, default=0)
        for number in count(1):
            if number > newest + _LOOK_AHEAD:
                break
            if number in self._batches:
                continue
            if number > _MOST_BATCHES or sum(map(len, self._batches.values())) > self.settings.max_megabytes * 10**6:
                return Reply(problem=too_large(self.settings.max_megabytes))
            reply = await self._get(self._address(number))
            if _is_batch(reply, number):
                self._batches[number], newest = reply.body or b"", max(newest, number)
            elif not self._is_to_come(reply):
                failure = failure or Reply(
                    reply.body, reply.status, reply.problem or f"gave no whole batch {number}", pause=reply.pause
                )
                if reply.pause:
                    break
        return failure

    def _is_to_come(self, reply: Reply) -> bool:
        """Before the first batch, a missing file may as well be a wrong address."""
        if reply.problem:
            return bool(self._batches) and (reply.status == httpx.codes.NOT_FOUND or bool(self.settings.path))
        body = reply.body or b""
        return b"CHYBA" in body[:_HEAD] or bool(_ENDING.search(body[-_HEAD:]))

    def _address(self, number: int) -> str:
        """Empty where the feed is not in batches."""
        url, parts = self.settings.url, urlsplit(self.settings.url)
        if _PLACEHOLDER in url:
            return url.replace(_PLACEHOLDER, str(number))
        if self.settings.path or not parts.path.rstrip("/").endswith("vysledky_okrsky"):
            return ""
        return parts._replace(query=urlencode(dict(parse_qsl(parts.query)) | {"davka": number})).geturl()


def _is_batch(reply: Reply, number: int) -> bool:
    """A server may answer with its newest batch, or with one that it is still writing."""
    body = reply.body or b""
    found = _NUMBER.search(body[:_HEAD])
    return bool(not reply.problem and found and found[1] == b"%d" % number and _ENDING.search(body[-_HEAD:]))
