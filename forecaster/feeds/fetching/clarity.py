"""Clarity: a small file names the newest version, and the results lie under that."""

import re
from dataclasses import replace
from urllib.parse import urlsplit

from forecaster.feeds.fetching.source import Source
from forecaster.feeds.reply import Reply
from forecaster.inputs.settings.feeds import FeedSection

_VERSION_FILE = "current_ver.txt"
_SETTINGS_FILE = "json/en/electionsettings.json"  # alone holds the test flag; not every site has it
# What a browser shows after the election's number: /web.317647/, /Web02.221448/, /275242/web/ and the like.
_PAGE = re.compile(r"(?i)(/\d+)(?:/\d+)?/(?:web|en/).*")


class ClaritySource(Source[FeedSection]):
    _done = ""  # the last version that was read
    _site_settings: tuple[bytes, ...] = ()

    def forget(self) -> None:
        super().forget()
        self._done, self._site_settings = "", ()

    async def _read(self) -> Reply:
        if not self._is_site():
            return await super()._read()
        reply = await self._get(self._under(_VERSION_FILE))
        version = (reply.body or b"")[:100].decode("utf-8-sig", "replace").strip()
        if reply.problem:
            return reply
        if not re.fullmatch(r"[0-9]{1,20}", version):
            return replace(reply, problem=f"gave no version number in {_VERSION_FILE}")
        if version == self._done:
            return Reply(status=reply.status)
        parts = []
        for name in self.settings.version_files:
            reply = await self._get(self._under(f"{version}/{name}"))
            if reply.problem:
                return replace(reply, problem=f"announced version {version}, but {reply.problem} for {name}")
            parts.append(reply.body or b"")
        if _SETTINGS_FILE not in self.settings.version_files:
            settings = await self._get(self._under(f"{version}/{_SETTINGS_FILE}"))
            if not settings.problem and b'"electiondetails"' in (settings.body or b""):
                self._site_settings = settings.parts
        self._done = version
        return Reply(parts[0], reply.status, rest=(*parts[1:], *self._site_settings))

    def _is_site(self) -> bool:
        """And not one of its files."""
        if path := self.settings.path:
            return path.name == _VERSION_FILE or path.is_dir()
        return not urlsplit(self.settings.url).path.lower().endswith((".zip", ".xml", ".json"))

    def _under(self, name: str) -> str:
        if self.settings.path:
            return f"{self.settings.url.removesuffix(_VERSION_FILE)}/{name}"
        parts = urlsplit(self.settings.url)
        base = _PAGE.sub(r"\1", parts.path.removesuffix(_VERSION_FILE)).rstrip("/")
        return parts._replace(path=f"{base}/{name}", fragment="").geturl()
