"""Parses the stored replies again into a new database, which takes the old one's place. The old one is kept."""

from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection

from forecaster.election.errors import ForecasterError
from forecaster.feeds.formats import FORMATS, read_reply
from forecaster.feeds.reading import Reading
from forecaster.feeds.secrets import HIDDEN
from forecaster.ingest.arrivals import Timeline
from forecaster.ingest.diff import Differ
from forecaster.inputs.config import Config, read_config
from forecaster.inputs.settings.feeds import FeedSection
from forecaster.store.counts import KEYS
from forecaster.store.database import DaemonLock, Database, copy_all_but_parsed, require_database
from forecaster.store.fetches import Fetch, read_replies
from forecaster.text import format_time


@dataclass(slots=True)
class Reparsed:
    earlier: Path  # where the old database is kept
    read: int = 0
    gained: int = 0  # replies that change a count now, and did not before
    unreadable: list[str] = field(default_factory=list)  # why, for each


def reparse_night(config_path: Path) -> Reparsed:
    config = read_config(config_path, FORMATS)
    path = config.election.database
    require_database(path)
    outcome = Reparsed(path.with_name(f"{path.name}.before-{datetime.now(UTC):%Y%m%dT%H%M%S%fZ}"))
    with closing(DaemonLock(path)), TemporaryDirectory(prefix=".reparse-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        # The old one is held for writing, so that no editor's decision can fall between the two.
        with (
            closing(Database(path)) as old,
            closing(Database(draft)) as new,
            old.writing() as source,
            new.writing() as copy,
        ):
            copy_all_but_parsed(source, copy)
            _parse_again(config, source, copy, outcome)
        if Path(f"{path}-wal").exists():
            raise ForecasterError(f"Another program has {path} open; close it and try again. Nothing has changed.")
        draft.chmod(path.stat().st_mode)
        outcome.earlier.hardlink_to(path)
        draft.replace(path)
    return outcome


def _parse_again(config: Config, source: Connection, copy: Connection, outcome: Reparsed) -> None:
    """Parses every stored reply. Each count keeps its reply's time, so screening judges it as it would have then."""
    feeds, differ, timeline = config.read_feeds, Differ(), Timeline(None)
    for fetch_id, fetch, reported in read_replies(source, feeds):
        reading = _read(feeds[fetch.feed], fetch)
        if isinstance(reading, Reading):
            diff = differ.record(fetch.feed, reported or fetch.time, reading)
            diff.store(copy, fetch_id, timeline)
            outcome.read += 1
            outcome.gained += bool(len(diff.change.counts)) and not reported
        elif reported:
            raise ForecasterError(
                f"Nothing has changed, as the counts that came at {format_time(fetch.time)} would be lost. {reading}"
            )
        else:
            outcome.unreadable.append(str(reading))


def _read(feed: FeedSection, fetch: Fetch) -> Reading | ForecasterError:
    reading = read_reply(feed, fetch.parts())
    if isinstance(reading, Reading):
        ids = {text for key in KEYS for text in getattr(reading.counts, key).tolist()}
        if any(HIDDEN in text for text in ids):
            return ForecasterError(f"A name in the stored reply of {feed.name!r} was hidden, as it looked like a key.")
    return reading
