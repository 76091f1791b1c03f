"""The publishers whose results take several requests, and opening any feed's source by its format."""

import asyncio
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from http import HTTPStatus
from itertools import count
from time import monotonic
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx
import msgspec

from forecaster.election.errors import ForecasterError
from forecaster.feeds.fetching.http import open_client
from forecaster.feeds.fetching.source import MOST_PAGES, Source
from forecaster.feeds.formats import REQUIRED_FILES, read_reply
from forecaster.feeds.reading import Reading, Reply, sentence, too_large
from forecaster.feeds.secrets import AP_KEY_VARIABLE
from forecaster.inputs.settings.feeds import FeedSection, SourceSection

QUOTA_WAIT = 7  # seconds; AP asks for five to ten
# Searched for, as decoding a large reply would hold up every feed. Within a JSON text the quotes would be escaped.
_LINK = re.compile(rb'"next[rR]equest"\s*:\s*("(?:[^"\\]|\\.){0,10000}")')
_TRUNCATED = re.compile(rb'"isTruncated"\s*:\s*"?[tT]rue')
_VERSION_FILE = "current_ver.txt"
_SETTINGS_FILE = "json/en/electionsettings.json"  # alone holds the test flag; not every site has it
_SETTINGS_WAIT = 2  # seconds
# What a browser shows after the election's number: /web.317647/, /Web02.221448/, /275242/web/ and the like.
_PAGE = re.compile(r"(?i)(/\d+)(?:/\d+)?/(?:web|en/).*")
_PLACEHOLDER = re.compile(r"(0*)\{batch}|(?<=vysledky_okrsky_)(0+)1(?=\.xml$)")  # with the zeros that pad it
_LOOK_AHEAD = 3  # numbers past the newest batch, so that one which never comes does not end the night
_MOST_BATCHES = 10_000
_HEAD = 4000  # bytes
_NUMBER = re.compile(rb"""PORADI_DAVKY\s*=\s*["']0*(\d+)""")
_ENDING = re.compile(rb"</(\w+:)?VYSLEDKY\w*>")


class ApSource(Source[FeedSection]):
    default_key_env = AP_KEY_VARIABLE
    _asked = _next = ""  # the queries of the link last followed and of the one to follow

    def forget(self) -> None:
        super().forget()
        self._next = self._asked

    async def _read(self) -> Reply:
        self._asked = self._next
        reply = await self._get(self._address())
        body = reply.body or b""
        if reply.status == HTTPStatus.FORBIDDEN and b"quota" in body.lower():
            return replace(reply, problem="has used up its key's quota of calls", pause=max(reply.pause, QUOTA_WAIT))
        if reply.status == HTTPStatus.BAD_REQUEST:
            self._asked = self._next = ""  # a link that is refused once is refused all night
        if reply.problem or self.settings.path:
            return reply
        self._next = _query_of_link(body)
        if not _TRUNCATED.search(body):
            return reply
        if self._next in ("", self._asked):
            return replace(reply, warning="gave a truncated reply with no link to the rest")
        return replace(reply, has_more=True)

    def _address(self) -> str:
        """Only the link's query is used, so whatever host or scheme it names, the key goes where it always went."""
        if self.settings.path:
            return self.settings.url
        own = urlsplit(self.settings.url)
        linked = [pair for pair in parse_qsl(self._asked) if pair[0].lower() != "apikey"]
        query = {name.lower(): (name, value) for name, value in [*parse_qsl(own.query), *linked, ("format", "json")]}
        return own._replace(query=urlencode(list(query.values()), safe=",")).geturl()


def _query_of_link(body: bytes) -> str:
    with suppress(ValueError, msgspec.DecodeError):
        if link := _LINK.search(body):
            return str(urlsplit(msgspec.json.decode(link[1])).query)
    return ""


class ClaritySource(Source[FeedSection]):
    _done = ""  # the last version that was read
    _parts: tuple[bytes, ...] = ()  # its files, kept only while its settings are still to come
    _site_settings: tuple[bytes, ...] = ()

    def forget(self) -> None:
        super().forget()
        self._done, self._parts = "", ()

    async def _read(self) -> Reply:
        if not self._is_site():
            return await super()._read()
        began, reply = monotonic(), await self._get(self._under(_VERSION_FILE))
        version = (reply.body or b"")[:100].decode("utf-8-sig", "replace").strip()
        if reply.problem:
            return reply
        if not re.fullmatch(r"[0-9]{1,20}", version):
            return replace(reply, problem=f"gave no version number in {_VERSION_FILE}")
        if version == self._done and not self._parts:
            return Reply(status=reply.status)
        parts = list(self._parts) if version == self._done else []
        for name in () if parts else self.settings.version_files:
            reply = await self._get(self._under(f"{version}/{name}"))
            if reply.problem:
                return replace(reply, problem=f"announced version {version}, but {reply.problem} for {name}")
            parts.append(reply.body or b"")
        is_settled = _SETTINGS_FILE in self.settings.version_files or await self._read_settings(version, began)
        self._done, self._parts = version, () if is_settled else tuple(parts)
        return Reply(parts[0], reply.status, rest=(*parts[1:], *self._site_settings))

    async def _read_settings(self, version: str, began: float) -> bool:
        """Says whether the site has answered. The results are in hand, so this gets only part of the time left."""
        seconds = min(_SETTINGS_WAIT, max(began + self.settings.timeout - monotonic(), 0.002) / 2)
        reply = await self._in_time(partial(self._get, self._under(f"{version}/{_SETTINGS_FILE}")), seconds)
        if not reply.problem and b'"electiondetails"' in (reply.body or b""):
            self._site_settings = reply.parts
        return bool(self.settings.path) or (reply.status is not None and reply.status < 500)

    def _is_site(self) -> bool:
        """Whether the address is a whole Clarity site, and not one of its files."""
        if path := self.settings.path:
            return path.name == _VERSION_FILE or path.is_dir()
        return not urlsplit(self.settings.url).path.lower().endswith((".zip", ".xml", ".json"))

    def _under(self, name: str) -> str:
        if self.settings.path:
            return f"{self.settings.url.removesuffix(_VERSION_FILE)}/{name}"
        parts = urlsplit(self.settings.url)
        base = _PAGE.sub(r"\1", parts.path.removesuffix(_VERSION_FILE)).rstrip("/")
        return parts._replace(path=f"{base}/{name}", fragment="").geturl()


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
        """Fetches the new batches. Those before a timeout are kept, so a late start catches up over several tries."""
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
        """Whether a missing batch is only not out yet. Before the first, it may as well be a wrong address."""
        if reply.problem:
            return bool(self._batches) and (reply.status == httpx.codes.NOT_FOUND or bool(self.settings.path))
        body = reply.body or b""
        return b"CHYBA" in body[:_HEAD] or bool(_ENDING.search(body[-_HEAD:]))

    def _address(self, number: int) -> str:
        """The address of a batch; empty where the feed is not in batches."""
        url, parts = self.settings.url, urlsplit(self.settings.url)
        if _PLACEHOLDER.search(url):
            return _PLACEHOLDER.sub(lambda mark: str(number).zfill(len(mark[1] or mark[2] or "") + 1), url)
        if self.settings.path or not parts.path.rstrip("/").endswith("vysledky_okrsky"):
            return ""
        return parts._replace(query=urlencode(dict(parse_qsl(parts.query)) | {"davka": number})).geturl()


def _is_batch(reply: Reply, number: int) -> bool:
    """A server may answer with its newest batch, or with one that it is still writing."""
    body = reply.body or b""
    found = _NUMBER.search(body[:_HEAD])
    return bool(not reply.problem and found and found[1] == b"%d" % number and _ENDING.search(body[-_HEAD:]))


_PROTOCOLS: Mapping[str, type[Source[FeedSection]]] = {
    "ap-api": ApSource,
    "clarity": ClaritySource,
    "czech-volby": CzechSource,
}


def open_source(settings: SourceSection, client: httpx.AsyncClient) -> Source[SourceSection]:
    if isinstance(settings, FeedSection) and settings.format in _PROTOCOLS:
        return _PROTOCOLS[settings.format](settings, client)
    return Source(settings, client, REQUIRED_FILES.get(settings.format) if isinstance(settings, FeedSection) else None)


def read_once(feed: FeedSection) -> Reading:
    return read_fetched(feed, fetch_once(feed))


def fetch_once(feed: SourceSection) -> Reply:
    """Fetches a feed once. All the pages of a truncated reply come as its parts."""
    return asyncio.run(_fetch(feed))


def parts_of(feed: FeedSection, reply: Reply) -> tuple[bytes, ...]:
    if reply.problem or not reply.parts:
        raise ForecasterError(sentence(feed.name, reply.problem or "has published nothing yet"))
    return reply.parts


def read_fetched(feed: FeedSection, reply: Reply) -> Reading:
    outcome = read_reply(feed, parts_of(feed, reply))
    if isinstance(outcome, ForecasterError):
        raise outcome
    return replace(outcome, problem=reply.warning or outcome.problem)


async def _fetch(feed: SourceSection) -> Reply:
    async with open_client() as client:
        source = open_source(feed, client)
        whole = page = await source.fetch()
        for _ in range(MOST_PAGES):
            if not page.has_more:
                return page if page.problem else whole
            page = await source.fetch()
            whole = replace(whole, rest=(*whole.rest, *page.parts), warning=page.warning)
        return Reply(problem=f"gave a reply of more than {MOST_PAGES} pages")
