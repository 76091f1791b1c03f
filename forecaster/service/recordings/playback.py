"""A recorded night as a feed, and the clock that it runs on."""

import asyncio
import io
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from operator import attrgetter
from time import monotonic

import httpx

from forecaster.election.report import Report
from forecaster.feeds.fetching.source import Source
from forecaster.feeds.reply import Reply
from forecaster.inputs.settings.feeds import SourceSection
from forecaster.inputs.writing import write_counts

LONGEST_PLAY = 150  # seconds, at the default pace
_LONGEST_STEP = 2  # seconds from one update to the next, at the default pace
_FETCH_EVERY = 1  # seconds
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


class Playback(Source[SourceSection]):
    """Gives the rows that are due. The night's clock moves only with them, so a slow machine skips no update."""

    def __init__(self, reports: Sequence[Report], client: httpx.AsyncClient, pace: Pace) -> None:
        super().__init__(SourceSection.model_construct(url="", every=_FETCH_EVERY), client)
        self._reports, self._pace, self._began = reports, pace, monotonic()
        self.now = self._after = self._last_after = pace.start

    @property
    def is_over(self) -> bool:
        return self.now == self._pace.moments[-1]

    async def fetch(self) -> Reply:
        until = self._pace.time_after(monotonic() - self._began)
        first, last = (bisect_right(self._reports, end, key=attrgetter("time")) for end in (self._after, until))
        await asyncio.to_thread(write_counts, self._reports[first:last], table := io.StringIO())
        self._last_after, self._after, self.now = self._after, until, until
        return Reply(table.getvalue().encode() if first < last else None)

    def forget(self) -> None:
        self._after = self._last_after
