"""One look at every source of a config, with nothing stored."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from time import monotonic

from forecaster.election.election import Election
from forecaster.election.errors import ForecasterError
from forecaster.feeds.once import fetch_once, read_fetched
from forecaster.feeds.parsing import told_without_keys
from forecaster.feeds.reading import Reading
from forecaster.feeds.reply import Reply, sentence
from forecaster.feeds.secrets import without_keys
from forecaster.inputs.config import POLLS_NAME, Config
from forecaster.inputs.settings.feeds import FeedSection, PollsSection
from forecaster.service.intake.inputs import FETCHED_POLLS, parse_inputs
from forecaster.store.inputs import Files

_AT_ONCE = 8
_UNREAD = "Reached, but not read: "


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


def with_fetched_polls(source: PollsSection, files: Files) -> Election:
    """What the user's files say, with the polls that are kept elsewhere."""
    reply = fetch_once(source)
    if reply.problem:
        raise ForecasterError(sentence(POLLS_NAME, reply.problem))
    try:
        with told_without_keys(POLLS_NAME, source.addresses, reply.parts):
            return parse_inputs({**files, FETCHED_POLLS: without_keys(reply.body or b"", source.addresses)})
    except ForecasterError as error:
        raise ForecasterError(f"{_UNREAD}{error}") from None


def _timed(feed: FeedSection) -> tuple[Reply, float]:
    start = monotonic()
    return fetch_once(feed), monotonic() - start


def _read(feed: FeedSection, reply: Reply, seconds: float) -> Visit:
    try:
        return Visit(feed, reply, seconds, read_fetched(feed, reply))
    except ForecasterError as error:
        return Visit(feed, reply, seconds, problem=f"{'' if reply.problem else _UNREAD}{error}")
