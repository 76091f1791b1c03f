"""A recorded night as a feed on loopback, and the clock that it runs on."""

import io
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from http import HTTPStatus
from time import monotonic
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx

from forecaster.election.report import Report
from forecaster.election.times import format_time
from forecaster.feeds.fetching.source import Source
from forecaster.feeds.reply import Reply
from forecaster.inputs.settings.feeds import SourceSection
from forecaster.inputs.writing import write_counts
from forecaster.service.loopback import QuietHandler

LONGEST_PLAY = 150  # seconds, at the default pace
_LONGEST_STEP = 2  # seconds from one update to the next, at the default pace
_LEAD_IN = timedelta(seconds=1)


@dataclass(frozen=True, slots=True)
class Pace:
    """By default every update gets the same time, so that a month of canvass takes no longer than its updates."""

    moments: Sequence[datetime]
    speed: float | None = None

    @property
    def start(self) -> datetime:
        return self.moments[0] - _LEAD_IN

    def time_after(self, seconds: float) -> datetime:
        if self.speed:
            whole = (self.moments[-1] - self.start).total_seconds()
            return min(self.start + timedelta(seconds=min(whole + 1, seconds * self.speed)), self.moments[-1])
        played = int(seconds / min(_LONGEST_STEP, LONGEST_PLAY / len(self.moments)))
        return self.moments[min(played, len(self.moments)) - 1] if played else self.start


class RecordedFeed(QuietHandler):
    """Answers `?after=TIME&until=TIME` with the rows recorded between the two."""

    def __init__(self, reports: Sequence[Report], *arguments: Any) -> None:
        self._reports = reports
        super().__init__(*arguments)

    def do_GET(self) -> None:
        query = dict(parse_qsl(urlsplit(self.path).query))
        try:
            first, last = (self._place(datetime.fromisoformat(query[end])) for end in ("after", "until"))
        except (KeyError, TypeError, ValueError):
            self.send_error(HTTPStatus.BAD_REQUEST)
            return
        table = io.StringIO()
        write_counts(self._reports[first:last], table)
        body = table.getvalue().encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def _place(self, time: datetime) -> int:
        return bisect_right(self._reports, time, key=lambda report: report.time)


class Playback(Source[SourceSection]):
    """The night's clock moves only as its rows arrive, so no update is skipped however slow the machine."""

    def __init__(self, settings: SourceSection, client: httpx.AsyncClient, pace: Pace) -> None:
        super().__init__(settings, client)
        self._pace, self._began = pace, monotonic()
        self.now = self._confirmed = self._after = self._until = pace.start

    @property
    def is_over(self) -> bool:
        return self.now == self._pace.moments[-1]

    async def fetch(self) -> Reply:
        self._until = self._pace.time_after(monotonic() - self._began)
        reply = await super().fetch()
        self._confirmed = self._after
        if not reply.problem:
            self.now = self._after = self._until
        return reply

    def forget(self) -> None:
        super().forget()
        self._after = self._confirmed

    async def _read(self) -> Reply:
        query = urlencode({"after": format_time(self._after), "until": format_time(self._until)})
        return await self._get(f"{self.settings.url}?{query}")
