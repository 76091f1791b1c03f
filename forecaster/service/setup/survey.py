"""One look at every source of a config, with nothing stored."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from time import monotonic

from forecaster.election.errors import ForecasterError
from forecaster.feeds.once import fetch_once, read_fetched
from forecaster.feeds.reading import Reading
from forecaster.feeds.reply import Reply
from forecaster.inputs.config import Config
from forecaster.inputs.settings.feeds import FeedSection

_AT_ONCE = 8


@dataclass(frozen=True, slots=True)
class Visit:
    feed: FeedSection
    reply: Reply
    seconds: float
    reading: Reading | None = None
    problem: str = ""  # a sentence with no address or key


def visit_feeds(config: Config) -> list[Visit]:
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        fetched = list(pool.map(_timed, config.feeds))
    return [_read(feed, *fetch) for feed, fetch in zip(config.feeds, fetched, strict=True)]


def readings_of(visits: list[Visit]) -> dict[str, Reading]:
    return {visit.feed.name: visit.reading for visit in visits if visit.reading}


def _timed(feed: FeedSection) -> tuple[Reply, float]:
    start = monotonic()
    return fetch_once(feed), monotonic() - start


def _read(feed: FeedSection, reply: Reply, seconds: float) -> Visit:
    try:
        return Visit(feed, reply, seconds, read_fetched(feed, reply))
    except ForecasterError as error:
        return Visit(feed, reply, seconds, problem=str(error))
