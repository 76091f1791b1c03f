"""Reads a feed's reply so that no failure ends the night or quotes a key, and a large one in a process of its own."""

import asyncio
import pickle
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile

from forecaster.election.errors import ForecasterError
from forecaster.feeds.formats import FORMATS
from forecaster.feeds.reading import Parts, Reading
from forecaster.feeds.reply import feed_label, sentence
from forecaster.feeds.secrets import without_address, without_keys
from forecaster.inputs.settings.feeds import FeedSection

LARGE = 2_000_000  # bytes: past this, decoding holds the interpreter for longer than a round should wait
_INFLATION = 30  # of a packed reply, roughly
_LONGEST_PARSE = 300  # seconds


@contextmanager
def told_without_keys(feed: str, addresses: Sequence[str], parts: Parts) -> Iterator[None]:
    """Whatever the block raises becomes a sentence that is fit for a public page."""
    try:
        yield
    except Exception as error:
        label = feed_label(feed)
        if any(without_keys(part, addresses) != part for part in parts):  # a message may quote any piece of it
            text = sentence(feed, "gave a reply that cannot be read, and that repeats a key from its address")
        elif isinstance(error, ForecasterError):
            text = label.join(without_address(piece, addresses) for piece in str(error).split(label))
        else:
            text = sentence(feed, f"gave a reply that its reader failed on ({type(error).__name__})")
        raise ForecasterError(text) from None


def read_reply(feed: FeedSection, parts: Parts) -> Reading | ForecasterError:
    try:
        with told_without_keys(feed.name, feed.addresses, parts):
            return FORMATS[feed.format](parts, feed_label(feed.name), feed.options)
    except ForecasterError as error:
        return error


def is_large(parts: Parts) -> bool:
    return sum(len(part) * (_INFLATION if part.startswith((b"PK", b"\x1f\x8b")) else 1) for part in parts) > LARGE


async def read_apart(feed: FeedSection, parts: Parts) -> Reading | ForecasterError:
    """A new process each time, which hands its memory back and can fail alone. Pipes would wait on a busy daemon."""
    with TemporaryFile() as task, TemporaryFile() as result:
        await asyncio.to_thread(pickle.dump, (feed, parts), task, pickle.HIGHEST_PROTOCOL)
        task.seek(0)
        child = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", __name__, stdin=task, stdout=result, start_new_session=True
        )
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(child.wait(), _LONGEST_PARSE)
        finally:
            if child.returncode is None:
                child.kill()
                await child.wait()
        if child.returncode:
            return ForecasterError(sentence(feed.name, "gave a reply that took too much memory or time to read"))
        result.seek(0)
        outcome: Reading | ForecasterError = await asyncio.to_thread(pickle.load, result)
        return outcome


if __name__ == "__main__":
    pickle.dump(read_reply(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
