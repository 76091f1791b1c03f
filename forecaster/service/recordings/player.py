"""Hands a recording's files to the intake, as fetching them at their own times would have."""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

from forecaster.election.alert import FeedHealth
from forecaster.election.errors import ForecasterError
from forecaster.feeds.formats import FORMATS
from forecaster.feeds.reply import Reply, too_large
from forecaster.inputs.config import Config, read_config
from forecaster.inputs.settings.feeds import FeedSection
from forecaster.service.intake.arrival import Arrival
from forecaster.service.intake.intake import POLLS_FORMAT
from forecaster.service.recordings.saved_files import read_recording
from forecaster.wording import printable

_SECOND = timedelta(seconds=1)

Store = Callable[[Arrival], FeedHealth]

log = logging.getLogger(__name__)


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
        """With a database, site and desk of its own, and nothing published."""
        apart = {"database": folder / "night.db", "site": folder / "site", "desk": folder / "desk"}
        election = self.config.election.model_copy(update=apart)
        return self.config.model_copy(update={"election": election, "publish": None})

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
