"""Reads a feed's reply so that no failure ends the night or quotes a key."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from traceback import clear_frames

from forecaster.election.errors import ForecasterError, is_out_of_memory
from forecaster.feeds.formats import FORMATS
from forecaster.feeds.reading import Parts, Reading
from forecaster.feeds.reply import feed_label, sentence
from forecaster.feeds.secrets import without_address, without_keys
from forecaster.inputs.settings.feeds import FeedSection


@contextmanager
def told_without_keys(feed: str, addresses: Sequence[str], parts: Parts) -> Iterator[None]:
    """Whatever the block raises becomes a sentence that is fit for a public page."""
    try:
        yield
    except Exception as error:
        label = feed_label(feed)
        if is_out_of_memory(error):
            clear_frames(error.__traceback__)  # they hold all that was being built, and a thread may need room to start
            text = sentence(feed, "gave a reply that there is not enough memory to read")
        elif any(without_keys(part, addresses) != part for part in parts):  # a message may quote any piece of it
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
