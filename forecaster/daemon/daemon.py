"""The daemon's loop. Scheduled jobs only fetch, side by side, and hand their replies to the worker's thread."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from time import monotonic
from typing import TypeVar, TypeVarTuple

from forecaster.daemon import process
from forecaster.daemon.schedule import Schedule, retry_delay
from forecaster.daemon.worker import Worker
from forecaster.election.alert import FeedHealth
from forecaster.election.errors import ForecasterError
from forecaster.feeds.fetching.source import MOST_PAGES, Source
from forecaster.feeds.large_replies import ParserPool, is_large
from forecaster.feeds.reading import Reply, feed_label, sentence
from forecaster.ingest.arrivals import Arrival
from forecaster.inputs.config import Config
from forecaster.inputs.settings.feeds import FeedSection, SourceSection

_IDLE_SECONDS = 1  # between rounds when no reply comes
_LOOKS = 5  # for editors' decisions, in that time
_DRAWING_SECONDS = 0.05  # of race pages at a time, and so about the longest that a reply waits behind them
_CATCHING_UP_SECONDS = 0.25  # instead, after a reply that came while pages still waited, as the next may too
_RETRY_SECONDS = 3  # after a round that failed

_Arguments = TypeVarTuple("_Arguments")
_Result = TypeVar("_Result")


@dataclass(frozen=True, slots=True)
class Feed:
    name: str
    format: str
    source: Source[SourceSection]


class Daemon:
    """Fetches the feeds and drives the worker, whose tasks run in order: a round includes every earlier reply."""

    def __init__(self, worker: Worker, feeds: Sequence[Feed], clock: Callable[[], datetime]) -> None:
        self._worker, self._feeds, self._clock = worker, feeds, clock
        self._thread = ThreadPoolExecutor(1, "worker")
        self._schedule = Schedule(self._poll, lambda feed: feed.source.settings.every)
        self._parsers = ParserPool()
        self._news = asyncio.Event()

    async def run_once(self) -> list[FeedHealth]:
        with self._thread, closing(self._parsers):
            fetched = await asyncio.gather(*map(self._fetch, self._feeds))
            await self._work(self._worker.refresh, self._clock())
        return [health for health, _ in fetched]

    async def run(self, on_first_page: Callable[[], None], is_over: Callable[[], bool] = lambda: False) -> None:
        """Fetches and publishes until cancelled or over. Either way the worker first finishes what it was handed."""
        with self._thread, closing(self._parsers):
            self._schedule.start(self._feeds)
            try:
                # A site that cannot be written at the start is a mistake in the config, so that ends the run.
                await self._round(fatal=(ForecasterError,))
                on_first_page()
                process.notify(process.READY)
                while not is_over():
                    await self._round()
                    process.notify(process.ALIVE)  # even if it failed: a restart cures a hang, but no full disk
                await self._work(self._worker.refresh, self._clock())
                await self._work(self._worker.beat, True)
            finally:
                await self._schedule.stop()
                await self._finish_drawing()

    async def reconfigure(self, config: Config, feeds: Sequence[Feed]) -> None:
        """Takes up another config, and fetches every feed whole at once. After an error the old config carries on."""
        await self._schedule.stop()
        try:
            await self._work(self._worker.configure, config)
        except Exception:
            self._schedule.start(self._feeds)
            raise
        for feed in self._feeds:
            self._worker.problems.note(feed_label(feed.name), "")
        self._feeds = feeds
        self._schedule.start(self._feeds)

    async def _poll(self, feed: Feed) -> float | None:
        """Takes one turn of a feed. After a failure, returns the seconds until the next try."""
        try:
            health, reply = await self._fetch(feed)
        except Exception as error:
            self._worker.problems.note_failure(feed_label(feed.name), error)
            return None
        self._worker.problems.note(feed_label(feed.name), "")
        if not health.failures or (reply.warning and not reply.pause):  # the rest of the feed keeps its pace
            return None
        return retry_delay(feed.source.settings.every, health.failures, reply.pause)

    async def _fetch(self, feed: Feed) -> tuple[FeedHealth, Reply]:
        """Fetches and stores a reply. Each page is stored by itself, so a quota that runs out midway loses none."""
        for _ in range(MOST_PAGES):
            reply, is_taken = await feed.source.fetch(), False
            try:
                health = await self._store(feed, reply)
                is_taken = health.problem == sentence(feed.name, reply.warning)
            finally:
                if not is_taken:
                    feed.source.forget()
            if not (is_taken and reply.has_more):
                break
        return health, reply

    async def _store(self, feed: Feed, reply: Reply) -> FeedHealth:
        settings = feed.source.settings
        arrived = Arrival(feed.name, feed.format, self._clock(), reply, settings.addresses)
        if isinstance(settings, FeedSection) and arrived.has_content and is_large(reply.parts):
            return await self._store_large(arrived, settings)
        self._news.set()
        return await self._work(self._worker.store, arrived)

    async def _store_large(self, arrived: Arrival, settings: FeedSection) -> FeedHealth:
        """Commits a reply to the inbox while another process parses it, and then stores its changes."""
        parsing = asyncio.create_task(self._parsers.read(settings, arrived.reply.parts))
        try:
            kept = await self._work(self._worker.keep, await asyncio.to_thread(arrived.packed))
            outcome = await parsing
        finally:
            parsing.cancel()
            await asyncio.wait([parsing])
        self._news.set()
        return await self._work(self._worker.store_parsed, arrived, kept, outcome)

    async def _wait_for_news(self) -> None:
        """Waits up to a second for a reply or an editor's decision, or until it has drawn the pages that wait."""
        deadline, is_drawing = monotonic() + _IDLE_SECONDS, self._worker.has_backlog
        with suppress(Exception):  # the round will meet the same failure, and say why
            while not self._news.is_set() and monotonic() < deadline and self._worker.has_backlog == is_drawing:
                if is_drawing:
                    await self._work(self._worker.draw_backlog, _DRAWING_SECONDS)
                else:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._news.wait(), _IDLE_SECONDS / _LOOKS)
                if await self._work(self._worker.has_decisions):
                    break

    async def _round(self, fatal: tuple[type[Exception], ...] = ()) -> None:
        await self._wait_for_news()
        seconds = _CATCHING_UP_SECONDS if self._worker.has_backlog and self._news.is_set() else _DRAWING_SECONDS
        # Replies that come while one is stored are then ahead of the refit, so one refit serves them all.
        await self._work(lambda: None)
        self._news.clear()
        self._schedule.catch_up()
        try:
            await self._work(self._worker.refresh, self._clock(), seconds)
        except fatal:
            raise
        except Exception as error:
            self._worker.problems.note_failure("round", error)
            await asyncio.sleep(_RETRY_SECONDS)
        else:
            self._worker.problems.note("round", "")

    async def _finish_drawing(self) -> None:
        """Draws the pages that still wait, so that a stopped site's pages all agree."""
        try:
            if self._worker.has_backlog:
                await self._work(self._worker.refresh, self._clock())
        except Exception as error:
            self._worker.problems.note_failure("round", error)

    async def _work(self, task: Callable[[*_Arguments], _Result], *arguments: *_Arguments) -> _Result:
        return await asyncio.shield(asyncio.get_running_loop().run_in_executor(self._thread, task, *arguments))
