"""The formats that a feed can have, and reading a reply so that no failure ends the night or quotes a key."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from traceback import clear_frames

from forecaster.election.errors import ForecasterError, is_out_of_memory
from forecaster.feeds.readers import ap_api, brazil_tse, counts_csv, enhanced_voting, nyt_2020
from forecaster.feeds.readers.clarity import reader as clarity
from forecaster.feeds.readers.czech_volby import reader as czech_volby
from forecaster.feeds.readers.flat import reader as flat
from forecaster.feeds.readers.nist_1500_100 import reader as nist_1500_100
from forecaster.feeds.reading import Parts, Reader, Reading, feed_label, sentence
from forecaster.feeds.secrets import without_address, without_keys
from forecaster.inputs.settings.feeds import FeedSection

FORMATS: Mapping[str, Reader] = {
    "ap-api": ap_api.read,
    "brazil-tse": brazil_tse.read,
    "clarity": clarity.read,
    "czech-volby": czech_volby.read,
    "enhanced-voting": enhanced_voting.read,
    "nist-1500-100": nist_1500_100.read,
    "nyt-2020": nyt_2020.read,
    "counts-csv": counts_csv.read,
    **{preset: partial(flat.read, preset) for preset in flat.PRESETS},
}
# Their publishers are known to list every unit before it reports. Others may list only those that have.
LIST_ALL_UNITS = frozenset({"ap-api", "clarity", "nyt-2020", "minnesota", "florida", "pennsylvania"})
# A row that leaves one of their files is withdrawn.
LIST_ALL_ROWS = frozenset({"clarity", "enhanced-voting", "nist-1500-100", "nyt-2020", *flat.PRESETS})


@contextmanager
def told_without_keys(feed: str, addresses: Sequence[str], parts: Parts) -> Iterator[None]:
    """Turns whatever the block raises into a sentence that is fit for a public page."""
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
