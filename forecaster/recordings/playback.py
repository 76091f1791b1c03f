"""A recorded night, or a publisher's saved files, as feeds that give each update when the night's clock reaches it."""

import asyncio
import io
import logging
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from operator import attrgetter
from pathlib import Path
from time import monotonic

import httpx

from forecaster.election.alert import FeedHealth
from forecaster.election.errors import ForecasterError
from forecaster.election.report import Report
from forecaster.feeds.fetching.source import Source
from forecaster.feeds.formats import FORMATS
from forecaster.feeds.reading import Reply, too_large
from forecaster.ingest.arrivals import Arrival
from forecaster.ingest.intake import POLLS_FORMAT
from forecaster.inputs.config import Config, read_config
from forecaster.inputs.settings.feeds import FeedSection, SourceSection
from forecaster.inputs.writing import write_counts
from forecaster.recordings.saved_files import read_recording
from forecaster.text import printable

LONGEST_PLAY = 150  # seconds, at the default pace
_LONGEST_STEP = 2  # seconds from one update to the next, at the default pace
_FETCH_EVERY = 1  # seconds
_LEAD_IN = timedelta(seconds=1)
_SECOND = timedelta(seconds=1)

Store = Callable[[Arrival], FeedHealth]

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Pace:
    """How fast a night plays. By default each update gets the same time, so a month of canvass goes by quickly."""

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


class Player:
    def __init__(self, config_path: Path, recording: Path) -> None:
        if config_path.is_dir():
            raise ForecasterError(f"{config_path} is a folder; with --recording, name the election.toml.")
        self.config = read_config(config_path, FORMATS)
        self._versions = {version.time: version for version in read_recording(recording, self.config)}
        self.updates = list(self._versions)
        self.refused: list[tuple[datetime, str]] = []  # each with its feed
        self._last: dict[str, Reply] = {}  # of each feed whose last version was taken

    def config_in(self, folder: Path) -> Config:
        """The config with a database, site and desk of its own in this folder, and nothing published or sent."""
        apart = {"database": folder / "night.db", "site": folder / "site", "desk": folder / "desk"}
        election = self.config.election.model_copy(update=apart)
        return self.config.model_copy(update={"election": election, "publish": None, "notify": []})

    @property
    def moments(self) -> list[datetime]:
        """When a race may move to another feed: at each update, and as patience runs out after one."""
        feeds = self.config.feeds
        waits = {timedelta(seconds=feed.patience) + _SECOND for feed in feeds} if len(feeds) > 1 else set()
        return sorted({time + wait for time in self.updates for wait in (timedelta(), *waits)})

    def play(self, time: datetime, store: Store) -> None:
        """Fetches every feed once. Times never go back, and include every update."""
        version = self._versions.pop(time, None)
        for feed, source in self.config.sources.items():
            format_name = source.format if isinstance(source, FeedSection) else POLLS_FORMAT
            saved = version.replies.get(feed) if version else None
            reply = _read(saved, source.max_megabytes) if saved else self._last.get(feed)
            if not reply:
                continue
            is_same = reply == self._last.get(feed)
            arrived = Arrival(feed, format_name, time, Reply() if is_same else reply, source.addresses)
            self._last[feed] = reply
            if (problem := store(arrived).problem) and version:
                log.warning("%s: %s", version.folder, printable(problem))
                self.refused.append((time, feed))
                del self._last[feed]
                store(arrived)  # the daemon tries again in seconds, and its second failure can bring in a backup


def _read(paths: tuple[Path, ...], megabytes: float) -> Reply:
    try:
        if any(path.stat().st_size > megabytes * 10**6 for path in paths):
            return Reply(problem=too_large(megabytes))
        body, *rest = (path.read_bytes() for path in paths)
    except OSError as error:
        return Reply(problem=f"has a file that cannot be read: {error.strerror}")
    return Reply(body, rest=tuple(rest))
