"""The daemon on a real night, with its clock, its config's edits and its health file."""

import asyncio
import logging
import os
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path

import httpx

from forecaster.daemon.after_publish import follow_publishes, run_command
from forecaster.daemon.daemon import Daemon, Feed
from forecaster.daemon.health import Health, health_file, write_health
from forecaster.daemon.loopback import serve_site
from forecaster.daemon.process import run_loop
from forecaster.daemon.schedule import Clock
from forecaster.daemon.side_processes import SideProcess, desk_served
from forecaster.daemon.worker import Worker
from forecaster.election.errors import OUT_OF_MEMORY, ForecasterError, is_out_of_memory
from forecaster.feeds.fetching.http import open_client
from forecaster.feeds.fetching.protocols import open_source
from forecaster.feeds.formats import FORMATS
from forecaster.feeds.secrets import Keys
from forecaster.ingest.intake import POLLS_FORMAT
from forecaster.inputs.config import Config, read_config
from forecaster.inputs.files import Debouncer
from forecaster.inputs.settings.feeds import FeedSection
from forecaster.site.theme import template_files
from forecaster.store.database import open_as_only_daemon

_CHECK_EVERY = 1  # seconds

log = logging.getLogger(__name__)
_NEED_A_RESTART = ("database", "site", "desk", "desk_url")


def read_live_config(path: Path, has_desk: bool = False) -> Config:
    config = read_config(path, FORMATS)
    if not (config.sources or config.election.data or has_desk):
        raise ForecasterError(
            f"{path} names nothing to forecast; add [[feeds]], [polls] or a data folder, or run it with --desk-port."
        )
    return config


class ConfigEdits:
    def __init__(self, path: Path, first: Config) -> None:
        self._path, self._first = path, first
        self._debouncer = Debouncer[tuple[Config | str, object]]((first, _look_files(first)))

    def check(self) -> Config | None:
        """The config, if it or its templates or maps have been edited. Each edit is given or refused once."""
        edited = self._read()
        if not self._debouncer.is_due((edited, isinstance(edited, Config) and _look_files(edited))):
            return None
        if isinstance(edited, str):
            raise ForecasterError(edited)
        return edited

    def _read(self) -> Config | str:
        """The config, or why it cannot be used."""
        try:
            config = read_live_config(self._path, has_desk=not self._first.sources)
        except ForecasterError as error:
            return str(error)
        for key in _NEED_A_RESTART:
            if getattr(config.election, key) != getattr(self._first.election, key):
                return f"{self._path}: a new {key!r} in [election] needs a restart."
        return config


def _look_files(config: Config) -> dict[Path, tuple[int, int]]:
    """The time and size of each template, catalog and map."""
    folder, own, found = config.site.templates, (config.election.site, config.election.desk), {}
    templates = template_files(folder, own) if folder else ()
    for path in (*templates, *(section.file for section in config.maps)):
        with suppress(OSError):
            found[path] = (stat := path.stat()).st_mtime_ns, stat.st_size
    return found


def run_live(
    path: Path, once: bool, port: int | None, clock: Clock | None = None, desk_port: int | None = None
) -> None:
    config, clock = read_live_config(path, desk_port is not None), clock or Clock()
    if once and desk_port is not None:
        raise ForecasterError("--desk-port needs a daemon that keeps running, so leave out --once.")
    with ExitStack() as stack:
        database = stack.enter_context(open_as_only_daemon(config.election.database))
        site = config.election.site
        address = site if port is None else stack.enter_context(serve_site(site, port))
        worker = Worker(config, database, "", clock(), once)
        if desk_port is not None:
            desk = stack.enter_context(desk_served(desk_port, path, "", worker.look, worker.problems))
            log.info("The web desk is at %s; `forecaster invite` lets people in.", config.election.desk_url or desk)
            worker.desk_address = desk
        run_loop(_run(path, config, worker, clock, once, str(address)))


async def _run(path: Path, config: Config, worker: Worker, clock: Clock, once: bool, address: str) -> None:
    async with open_client() as client:
        daemon = Daemon(worker, open_feeds(config, client), clock)
        if once:
            health = await daemon.run_once()
            if config.notify:
                from forecaster.sending.sender import send_waiting

                for problem in send_waiting(config.election.database, config.notify, config.election.name):
                    log.error("%s", problem)
            if health and not any(feed.last_good or feed.last_change for feed in health):
                raise ForecasterError(f"No feed has been read yet, so the site in {address} has no counts.")
            if config.publish:
                await run_command(config.publish, config.election.site, Keys.of_config(config))
            return
        chores = [
            asyncio.create_task(follow_publishes(worker)),
            asyncio.create_task(_keep_sender(worker)),
            asyncio.create_task(_follow_config(ConfigEdits(path, config), daemon, worker, client)),
            asyncio.create_task(_tell_health(health_file(config), worker, clock)),
        ]
        try:
            await daemon.run(
                lambda: log.info("Publishing to %s; the desk page is %s", address, config.election.desk / "index.html")
            )
        finally:
            for chore in chores:
                chore.cancel()
            await asyncio.wait(chores)
            with suppress(ForecasterError):
                write_health(health_file(config), _health(worker, running=False))


def open_feeds(config: Config, client: httpx.AsyncClient) -> list[Feed]:
    return [
        Feed(
            name,
            settings.format if isinstance(settings, FeedSection) else POLLS_FORMAT,
            open_source(settings, client),
        )
        for name, settings in config.sources.items()
    ]


async def _follow_config(edits: ConfigEdits, daemon: Daemon, worker: Worker, client: httpx.AsyncClient) -> None:
    while True:
        await asyncio.sleep(_CHECK_EVERY)
        try:
            if config := await asyncio.to_thread(edits.check):
                await daemon.reconfigure(config, open_feeds(config, client))
                worker.problems.note("config", "")
                log.info("The edited config is in use.")
        except Exception as error:
            told = OUT_OF_MEMORY if is_out_of_memory(error) else error
            cause = None if isinstance(told, ForecasterError | str) else error
            worker.problems.note("config", f"{told} The config from before this edit stays in use.", cause)


async def _keep_sender(worker: Worker) -> None:
    """Keeps a process sending alerts, for as long as the config has anywhere to send them."""
    while True:
        config = worker.config
        settings = config.election.database, config.notify, config.election.name
        function = "forecaster.sending.sender:keep_sending"
        sender = SideProcess("The sender of alerts", function, worker.problems, *settings) if config.notify else None
        try:
            while (worker.config.notify, worker.config.election.name) == settings[1:]:
                await asyncio.sleep(_CHECK_EVERY)
        finally:
            if sender:
                await asyncio.to_thread(sender.close)


async def _tell_health(path: Path, worker: Worker, clock: Clock) -> None:
    """Writes the health file each second: not on the worker's thread, so that it can tell of one that hangs."""
    while True:
        worker.problems.note("clock", clock.problem)
        try:
            write_health(path, _health(worker, running=True))
        except ForecasterError as error:
            worker.problems.note_failure("health", error)
        else:
            worker.problems.note("health", "")
        await asyncio.sleep(_CHECK_EVERY)


def _health(worker: Worker, running: bool) -> Health:
    feeds = worker.feeds
    return Health(
        time=datetime.now(UTC),
        pid=os.getpid(),
        running=running,
        last_round=worker.last_round,
        problems=[*worker.problems.current, *(feed.problem for feed in feeds if feed.problem)],
        feeds=feeds,
        notes=worker.notes,
        desk=worker.desk_address,
    )
