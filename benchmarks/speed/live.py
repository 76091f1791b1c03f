"""A real daemon behind a local feed, timed by the files that it writes."""

import shutil
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from pathlib import Path
from queue import Empty, Queue
from typing import NamedTuple

from benchmarks.speed.processes import Running, running
from benchmarks.speed.whole_files import write_config
from forecaster.daemon.loopback import QuietHandler, serve

_BOARD = ("index.html", "forecast.json", "forecast.csv")


class Update(NamedTuple):
    """Seconds from the reply's first byte, and the processor's for all that followed."""

    board: float
    pages: float
    processor: float


def written(paths: Iterable[Path]) -> float:
    """When the last of them took its place."""
    return max((path.stat().st_ctime for path in paths if path.exists()), default=0.0)


class Feed:
    """Holds each request until there is a reply for it, so that each reply is fetched once, at a known time."""

    def __init__(self) -> None:
        self.replies: Queue[bytes] = Queue()
        self.sent: Queue[float] = Queue()
        self.last = b""
        self.is_paced = True  # otherwise any request gets the last reply at once

    def handler(self) -> type[QuietHandler]:
        feed = self

        class Handler(QuietHandler):
            def do_GET(self) -> None:
                body = feed.next_reply()
                self.send_response(200)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

        return Handler

    def next_reply(self) -> bytes:
        while self.is_paced:
            with suppress(Empty):
                self.last = self.replies.get(timeout=0.2)
                self.sent.put(time.time())
                break
        return self.last


class Night:
    def __init__(self, config: Path, feeds: list[Feed], daemon: Running) -> None:
        self.config, self.feeds, self.daemon, self.site = config, feeds, daemon, config.with_name("site")

    def send(self, *replies: bytes) -> float:
        """Gives each feed its reply. Returns when the first byte left."""
        for feed, reply in zip(self.feeds, replies, strict=True):
            feed.replies.put(reply)
        self.daemon.wait_for(lambda: all(feed.sent.qsize() for feed in self.feeds))
        return min([feed.sent.get() for feed in self.feeds])

    def update(self, *replies: bytes, quiet: float = 0.3) -> Update:
        """The replies must change the forecast."""
        self.daemon.until_idle(quiet)
        used, sent = self.daemon.processor_seconds(), self.send(*replies)
        self.daemon.wait_for(lambda: written([self.site / "forecast.csv"]) > sent)
        self.daemon.until_idle(quiet)
        board = written(self.site / name for name in _BOARD)
        pages = max(written(self.site.glob("*.html")), board)
        return Update(board - sent, pages - sent, self.daemon.processor_seconds() - used)

    def database_bytes(self) -> int:
        return self.ask("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")

    def ask(self, query: str) -> int:
        with closing(sqlite3.connect(self.config.with_name("night.db"))) as database:
            return database.execute(query).fetchone()[0]

    def kill(self) -> None:
        self.daemon.process.kill()
        self.daemon.process.wait()
        for feed in self.feeds:
            feed.is_paced = False


@contextmanager
def behind_feeds(count: int, configure: Callable[..., Path]) -> Iterator[Night]:
    """`configure` is given the feeds' addresses, and writes the config."""
    feeds = [Feed() for _ in range(count)]
    with ExitStack() as stack:
        config = configure(*(stack.enter_context(serve(feed.handler())) for feed in feeds))
        with running("run", config) as daemon:
            daemon.wait_for(config.with_name("site").joinpath("heartbeat.json").exists)
            yield Night(config, feeds, daemon)
        for feed in feeds:
            feed.is_paced = False


def live_night(folder: Path, inputs: Path) -> AbstractContextManager[Night]:
    return behind_feeds(1, lambda url: write_config(folder, inputs, url))


def restart(config: Path, from_checkpoints: bool = True) -> tuple[float, float]:
    """Seconds from starting the daemon, with the site deleted, until the board is back, and until every page is."""
    for name in () if from_checkpoints else ("recorded", "screened"):
        config.with_name(f"night.db-{name}").unlink(missing_ok=True)
    shutil.rmtree(site := config.with_name("site"))
    with running("run", config) as daemon:
        board = daemon.wait_for(lambda: all((site / name).exists() for name in _BOARD))
        races = (site / "forecast.json").read_text().count('"page":')
        daemon.wait_for(lambda: time.sleep(0.1) or len(list(site.glob("race-*.html"))) >= races)
        return board - daemon.started, written(site.glob("race-*.html")) - daemon.started
