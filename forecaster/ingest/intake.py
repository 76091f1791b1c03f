"""From a reply to the store: keep it and parse it, then append what it changed."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import NamedTuple

from forecaster.election.alert import FeedHealth
from forecaster.election.entries import REPORTERS, REPORTERS_FORMAT
from forecaster.election.errors import ForecasterError
from forecaster.feeds.formats import read_reply, told_without_keys
from forecaster.feeds.readers.reporters import ENTERED_RACES
from forecaster.feeds.reading import Reading, Reply, feed_label, sentence
from forecaster.feeds.secrets import HIDDEN
from forecaster.ingest.arrivals import Arrival, FetchLog, Timeline
from forecaster.ingest.diff import Diff, Differ
from forecaster.ingest.entries import Entries
from forecaster.ingest.input_versions import Inputs, InputVersions
from forecaster.inputs.config import Config
from forecaster.inputs.counts import parse_reports
from forecaster.store import counts, fetches, metadata
from forecaster.store.checkpoints import Checkpoint
from forecaster.store.database import Database, latest_time
from forecaster.store.decisions import add_receipt, read_decisions
from forecaster.store.fetches import Fetch

POLLS_FORMAT = "polls"
RECORDED_FORMAT = "recorded"  # a replay's: many reports in one reply, each at its own time

_MOST_RESTARTS = 3  # a reply still unparsed after these may itself be what ends the process

_Content = list[tuple[datetime, Reading]] | Inputs | ForecasterError  # of a reply: counts, polls, or why neither


class Kept(NamedTuple):
    """A reply that a crash cannot lose."""

    fetch: Fetch
    ticket: int  # in the inbox


class Intake:
    """Stores replies and edits. After any error its memory may be ahead of the store, so make a new one."""

    def __init__(self, config: Config, database: Database, time: datetime) -> None:
        self._database = database
        self._sources, self._feeds = config.sources, config.read_feeds
        self._checkpoint: Checkpoint[tuple[datetime | None, Differ]] = Checkpoint(database.path, "recorded")
        with database.reading() as connection:
            self.timeline = Timeline(latest_time(connection))
            saved, self._differ = self._checkpoint.load(connection) or (None, Differ())
            changes = map(self._checkpoint.count, counts.ChangeReader().read(connection, saved))
            self._differ.recall(changes, metadata.read_metadata(connection, saved))
            self._log = FetchLog(connection, [*self._sources, REPORTERS])
            self._entries, self._entered = Entries.of(read_decisions(connection)), b""
        self.timeline.event(time)
        self.versions = InputVersions(config, database, self.timeline, time)
        self._finish_inbox()
        self._follow_entries(time)

    def take_up_decisions(self, time: datetime) -> None:
        """Puts the editors' and reporters' waiting decisions into effect."""
        with self._database.writing() as connection:
            add_receipt(connection, self.timeline.event(time))
            decisions = read_decisions(connection)
        self.versions.take_up(decisions, time)
        self._entries = Entries.of(decisions)
        self._follow_entries(time)

    def _follow_entries(self, time: datetime) -> None:
        """Takes the reporters' feed, if what it is made of has changed."""
        if self._entries.ballots or self._entries.phoned or self.health(REPORTERS).last_good:
            earlier, self._entered = self._entered, ENTERED_RACES.dump_json(self._entries.races())
            if self._entered != earlier:
                self.take(Arrival(REPORTERS, REPORTERS_FORMAT, time, Reply(self._entered)))

    def health(self, feed: str) -> FeedHealth:
        return self._log.health(feed)

    def take(self, arrived: Arrival) -> None:
        if not arrived.has_content:
            self._file(arrived.packed(), problem=sentence(arrived.feed, arrived.reply.problem or arrived.reply.warning))
            return
        # Hashing, packing and the disk all let go of the interpreter, so they go on beside the parsing.
        with ThreadPoolExecutor(1, "inbox") as helper:
            kept = helper.submit(lambda: self.keep(arrived.packed()))
            content = self._read(arrived)
        self._store(arrived, kept.result(), content)

    def keep(self, fetch: Fetch) -> Kept:
        with self._database.writing() as connection:
            return Kept(fetch, fetches.add_to_inbox(connection, fetch))

    def take_parsed(self, arrived: Arrival, kept: Kept, outcome: Reading | ForecasterError) -> None:
        """Stores the changes of a reply that is already in the inbox, and that another process has parsed."""
        self._store(arrived, kept, outcome if isinstance(outcome, ForecasterError) else [(arrived.time, outcome)])

    def save_if_due(self) -> None:
        if self._checkpoint.is_due:
            with self._database.reading() as connection:
                if time := latest_time(connection):
                    self._checkpoint.save(connection, time, (time, self._differ))

    def _finish_inbox(self) -> None:
        with self._database.writing() as connection:
            waiting = fetches.reopen_inbox(connection)
        for ticket, fetch, restarts in waiting:
            arrived = Arrival.again(fetch)
            is_whole = not any(HIDDEN.encode() in part for part in arrived.reply.parts)
            if fetch.feed in (*self._sources, REPORTERS) and restarts <= _MOST_RESTARTS and is_whole:
                self._store(arrived, Kept(fetch, ticket), self._read(arrived))
            else:
                self._file(fetch, ticket, problem=sentence(fetch.feed, "gave a reply that was kept but not parsed"))

    def _read(self, arrived: Arrival) -> _Content:
        feed, parts = arrived.feed, arrived.reply.parts
        try:
            if arrived.format == POLLS_FORMAT:
                with told_without_keys(feed, self._sources[feed].addresses, parts):
                    return self.versions.with_polls(parts[0])
            if arrived.format == RECORDED_FORMAT:
                return [(report.time, Reading(report.counts)) for report in parse_reports(parts[0], feed_label(feed))]
        except ForecasterError as error:
            return error
        outcome = read_reply(self._feeds[feed], parts)
        return outcome if isinstance(outcome, ForecasterError) else [(arrived.time, outcome)]

    def _store(self, arrived: Arrival, kept: Kept, content: _Content) -> None:
        if isinstance(content, ForecasterError):
            self._file(*kept, problem=str(content))
        elif isinstance(content, Inputs):
            self.versions.adopt(content, arrived.time)
            self._file(*kept)
        else:
            diffs = [self._differ.record(arrived.feed, time, reading) for time, reading in content]
            self._file(*kept, list(filter(None, diffs)), self._warning(arrived))

    def _warning(self, arrived: Arrival) -> str:
        return sentence(arrived.feed, arrived.reply.warning or self._differ.problem(arrived.feed))

    def _file(self, fetch: Fetch, ticket: int | None = None, news: Sequence[Diff] = (), problem: str = "") -> None:
        changed = any(len(diff.change.counts) for diff in news)
        is_kept = self._log.note(fetch, bool(news), changed, problem)
        if not is_kept and ticket is None:
            return
        with self._database.writing() as connection:
            if is_kept:
                fetch_id = fetches.add_fetch(connection, fetch, changed, problem)
                for diff in news:
                    diff.store(connection, fetch_id, self.timeline)
                    self._checkpoint.count(diff.change)
            if ticket is not None:
                fetches.remove_from_inbox(connection, ticket, fetch.feed)
