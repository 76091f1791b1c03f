"""A real daemon behind a local feed, timed by the files that it writes."""

import shutil
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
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
    def __init__(self, config: Path, feed: Feed, daemon: Running) -> None:
        self.config, self.feed, self.daemon, self.site = config, feed, daemon, config.with_name("site")

    def send(self, reply: bytes) -> float:
        """When its first byte left."""
        self.feed.replies.put(reply)
        self.daemon.wait_for(self.feed.sent.qsize)
        return self.feed.sent.get()

    def update(self, reply: bytes, quiet: float = 0.3) -> Update:
        """The reply must change the forecast."""
        self.daemon.until_idle(quiet)
        used, sent = self.daemon.processor_seconds(), self.send(reply)
        self.daemon.wait_for(lambda: written([self.site / "forecast.csv"]) > sent)
        self.daemon.until_idle(quiet)
        board = written(self.site / name for name in _BOARD)
        pages = max(written(self.site.glob("*.html")), board)
        return Update(board - sent, pages - sent, self.daemon.processor_seconds() - used)

    def database_bytes(self) -> int:
        with closing(sqlite3.connect(next(self.config.parent.glob("*.db")))) as database:
            return database.execute(
                "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            ).fetchone()[0]

    def kill(self) -> None:
        self.daemon.process.kill()
        self.daemon.process.wait()
        self.feed.is_paced = False


@contextmanager
def live_night(folder: Path, inputs: Path) -> Iterator[Night]:
    feed = Feed()
    with serve(feed.handler()) as url:
        config = write_config(folder, inputs, url)
        with running("run", config) as daemon:
            daemon.wait_for((folder / "site" / "heartbeat.json").exists)
            yield Night(config, feed, daemon)
        feed.is_paced = False


def restart(config: Path) -> tuple[float, float]:
    """Seconds from starting the daemon, with the site deleted, until the board is back, and until every page is."""
    shutil.rmtree(site := config.with_name("site"))
    with running("run", config) as daemon:
        board = daemon.wait_for(lambda: all((site / name).exists() for name in _BOARD))
        races = (site / "forecast.json").read_text().count('"page":')
        daemon.wait_for(lambda: time.sleep(0.1) or len(list(site.glob("race-*.html"))) >= races)
        return board - daemon.started, written(site.glob("race-*.html")) - daemon.started
