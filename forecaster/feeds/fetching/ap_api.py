"""The AP Elections API: one whole reply, then only the races that changed. The store merges them."""

import re
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from urllib.parse import parse_qsl, urlencode, urlsplit

import msgspec

from forecaster.feeds.fetching.source import Source
from forecaster.feeds.reply import Reply
from forecaster.feeds.secrets import AP_KEY_VARIABLE
from forecaster.inputs.settings.feeds import FeedSection

QUOTA_WAIT = 7  # seconds; AP asks for five to ten
# Searched for, as decoding a large reply would hold up every feed. Within a JSON text the quotes would be escaped.
_LINK = re.compile(rb'"next[rR]equest"\s*:\s*("(?:[^"\\]|\\.){0,10000}")')
_TRUNCATED = re.compile(rb'"isTruncated"\s*:\s*"?[tT]rue')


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
