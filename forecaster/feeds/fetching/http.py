"""The one HTTP client. Left to itself, httpx inflates without limit and puts addresses in its errors and logs."""

import asyncio
import io
import logging
import os
import socket
import ssl
from contextlib import aclosing, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus

import httpx

from forecaster.election.errors import ForecasterError
from forecaster.feeds.reading import Reply, too_large
from forecaster.feeds.secrets import keys_in_headers, secret_headers, without
from forecaster.inputs.files import gunzip
from forecaster.inputs.settings.feeds import SourceSection

MAX_REDIRECTS = 5
_THIS_MACHINE = ("127.0.0.1", "::1", "localhost")
_CAUSES: dict[type[BaseException], str] = {
    ssl.SSLCertVerificationError: "has a certificate that is not trusted",
    ssl.SSLError: "could not set up a secure connection",
    socket.gaierror: "has a host name that was not found",
    httpx.ConnectError: "could not be reached",
    httpx.ProxyError: "could not be reached through the proxy",
    httpx.InvalidURL: "has an address that is not valid",
    httpx.UnsupportedProtocol: "redirects to an address that is not HTTP",
}


class _RefusedError(Exception):
    """A request that we will not make or finish. Its text is a reply's problem."""


def open_client() -> httpx.AsyncClient:
    logging.getLogger("httpx").setLevel(logging.WARNING)
    try:
        return httpx.AsyncClient(
            headers={"User-Agent": "Mozilla/5.0 (compatible; election-night-forecaster)", "Accept-Encoding": "gzip"},
            timeout=None,  # httpx times each read; the source times the whole reply
            limits=httpx.Limits(max_connections=None),  # so that feeds that hang cannot use up the pool
        )
    except OSError as error:
        raise ForecasterError(f"The certificates in SSL_CERT_FILE cannot be read: {error.strerror}.") from None
    except (ValueError, ImportError, httpx.InvalidURL):  # httpx's own words would quote the address
        raise ForecasterError("HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not the address of an HTTP proxy.") from None


class Web:
    """One feed's requests."""

    def __init__(self, settings: SourceSection, client: httpx.AsyncClient, key_env: str | None) -> None:
        self._settings, self._client, self._key_env = settings, client, key_env
        self._key = os.environ.get(key_env or "", "").strip()
        self._limit, self._too_large = int(settings.max_megabytes * 10**6), too_large(settings.max_megabytes)
        self._conditions: dict[str, dict[bytes, bytes]] = {}  # by address
        self._secrets = secret_headers(settings) | ({settings.key_header: self._key} if self._key else {})
        self._headers = {name: text for name, text in settings.headers.items() if name not in self._secrets}

    def forget(self) -> None:
        self._conditions = {}

    async def get(self, address: str, if_changed: bool) -> Reply:
        """Fetches an address. `if_changed` is for one that is asked for again and again."""
        try:
            conditions = self._conditions.get(address) if if_changed else None
            request = self._client.build_request("GET", address, headers=self._headers)
            request.headers.update(conditions)
            async with aclosing(await self._follow_redirects(self._with_key(request))) as response:
                if conditions and response.status_code == HTTPStatus.NOT_MODIFIED:
                    return Reply(status=response.status_code)
                reply = await self._reply(response)
            if if_changed and not reply.problem:
                self._conditions[address] = _conditions(response.headers)
            return reply
        except _RefusedError as refusal:
            return Reply(problem=str(refusal))
        except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
            return Reply(problem=_cause(error))

    def _with_key(self, request: httpx.Request) -> httpx.Request:
        """A companion on another host gets no key."""
        url, own = request.url, httpx.URL(self._settings.url)
        if self._secrets and (url.scheme, url.netloc) == (own.scheme, own.netloc):
            if not (self._key.isascii() and self._key.isprintable()):
                raise _RefusedError("has a key with characters that no header can hold")
            if url.scheme != "https" and url.host not in _THIS_MACHINE:
                raise _RefusedError("would send its key over plain HTTP; start its address with https://")
            request.headers.update(self._secrets)
        return request

    async def _follow_redirects(self, request: httpx.Request) -> httpx.Response:
        """Follows redirects. httpx's own way would read each one's body, whatever its size, and pass the key on."""
        for _ in range(MAX_REDIRECTS + 1):
            response = await self._client.send(request, stream=True)
            if response.next_request is None:
                return response
            await response.aclose()
            if (request.url.scheme, response.next_request.url.scheme) == ("https", "http"):
                raise _RefusedError("redirects from HTTPS to plain HTTP")
            request = response.next_request
            for name in self._secrets:
                request.headers.pop(name, None)
        raise _RefusedError(f"redirects more than {MAX_REDIRECTS} times")

    async def _reply(self, response: httpx.Response) -> Reply:
        status = response.status_code
        body = await asyncio.to_thread(without, await self._body(response), keys_in_headers(self._secrets))
        if status != HTTPStatus.OK:
            problem = f"answered with HTTP status {status}{self._about_key(response)}"
            return Reply(body, status, problem, pause=_retry_after(response.headers))
        return Reply(body, status)

    def _about_key(self, response: httpx.Response) -> str:
        if response.status_code not in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return ""
        if not self._key_env:
            is_ours = response.status_code == HTTPStatus.FORBIDDEN and not self._settings.headers
            return "; if it opens in a browser, the site may want other `headers`" * is_ours
        if not self._key:
            # The setting's value is not quoted, as it may be the key itself.
            variable = "that 'key_env' names" if self._settings.key_env else self._key_env
            return f", and the environment variable {variable} holds no key"
        if self._settings.key_header not in response.request.headers:
            return " at another address, to which the key is not passed on"
        return ", so its key was refused"

    async def _body(self, response: httpx.Response) -> bytes:
        if int(response.headers.get("Content-Length", 0)) > self._limit:
            raise _RefusedError(self._too_large)
        received = io.BytesIO()
        async for chunk in response.aiter_raw():
            if received.tell() + len(chunk) > self._limit:
                raise _RefusedError(self._too_large)
            received.write(chunk)
        if "gzip" not in response.headers.get("Content-Encoding", "").lower():
            return received.getvalue()
        try:
            body = await asyncio.to_thread(gunzip, received.getvalue(), self._limit)
        except ValueError:
            raise _RefusedError("gave a compressed reply that is cut short or damaged") from None
        if len(body) > self._limit:
            raise _RefusedError(self._too_large)
        return body


def _conditions(headers: httpx.Headers) -> dict[bytes, bytes]:
    conditions = {"If-None-Match": headers.get("ETag")}
    modified, sent = _date(headers.get("Last-Modified")), _date(headers.get("Date"))
    # Dates have whole seconds, so a file sent in the second that it was written could change again unnoticed.
    if modified and modified < (sent or datetime.now(UTC).replace(microsecond=0)):
        conditions["If-Modified-Since"] = headers["Last-Modified"]
    return {name.encode(): value.encode(headers.encoding) for name, value in conditions.items() if value}


def _retry_after(headers: httpx.Headers) -> float:
    value = headers.get("Retry-After", "")
    if until := _date(value):
        return (until - datetime.now(UTC)).total_seconds()
    return float(value) if value.isdecimal() else 0


def _date(text: str | None) -> datetime | None:
    with suppress(ValueError, OverflowError):
        time = parsedate_to_datetime(text or "")
        return time.replace(tzinfo=time.tzinfo or UTC)
    return None


def _cause(error: BaseException) -> str:
    chain = [error]
    while (earlier := chain[-1].__cause__ or chain[-1].__context__) and earlier not in chain:
        chain.append(earlier)
    known = (cause for kind, cause in _CAUSES.items() if any(isinstance(link, kind) for link in chain))
    return next(known, "broke off before its reply was whole")
