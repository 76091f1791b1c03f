"""The formats that a feed can have, and reading a reply so that no failure ends the night or quotes a key."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from traceback import clear_frames

from forecaster.election.entries import REPORTERS_FORMAT
from forecaster.election.errors import ForecasterError, is_out_of_memory
from forecaster.feeds.decoding import unpacked, unzipped
from forecaster.feeds.readers import ap_api, brazil_tse, counts_csv, enhanced_voting, nyt_2020, reporters
from forecaster.feeds.readers.clarity import reader as clarity
from forecaster.feeds.readers.czech_volby import reader as czech_volby
from forecaster.feeds.readers.flat import reader as flat
from forecaster.feeds.readers.nested import reader as nested
from forecaster.feeds.readers.nist_1500_100 import reader as nist_1500_100
from forecaster.feeds.reading import Options, Parts, Reader, Reading, feed_label, sentence
from forecaster.feeds.secrets import without_address, without_keys
from forecaster.garbage import without_collection
from forecaster.inputs.files import as_utf8
from forecaster.inputs.settings.feeds import MAPPED_FORMATS, FeedSection

_EXPORT = re.compile(rb'"results"\s*:\s*\{')
_OPENING = re.compile(rb'[\xef\xbb\xbf\xff\xfe\s]*(?:(?P<xml><)|(?P<json>\{|\[\s*[{\]]|"\s*\{|"\\"|""\s*$))')


def kind_of(data: bytes) -> str:
    """`json`, `xml` for any markup, or else `table`."""
    opening = _OPENING.match(data[:1000].replace(b"\0", b""))
    return (opening and opening.lastgroup) or "table"


def _by_kind(**readers: Reader) -> Reader:
    """For a publisher with several kinds of file. The reader of tables says what is wrong with any other."""

    def read(parts: Parts, source: str, options: Options) -> Reading:
        if len(parts) > 1:  # only a mapping reads several files, and one of them may be an error page
            return readers["json"](parts, source, options)
        return readers.get(kind_of(unzipped(parts[0], source)), readers["table"])(parts, source, options)

    return read


def _enhanced_voting(parts: Parts, source: str, options: Options) -> Reading:
    """Only the export has `results`. Its first file may be an error page, while the API's others are sound."""
    is_export = False
    with suppress(ForecasterError):
        is_export = _EXPORT.search(as_utf8(unpacked(parts[0], source), source)) is not None
    return (enhanced_voting.read if is_export else _NESTED["enhanced-voting"])(parts, source, options)


_FLAT: dict[str, Reader] = {preset: partial(flat.read, preset) for preset in flat.PRESETS}
_NESTED: dict[str, Reader] = {preset: partial(nested.read_preset, preset) for preset in nested.PRESETS}
_NESTED |= {language: partial(nested.read_mapped, language) for language in MAPPED_FORMATS}
FORMATS: Mapping[str, Reader] = {
    **_FLAT,
    **_NESTED,
    "ap-api": ap_api.read,
    "brazil-tse": brazil_tse.read,
    "clarity": clarity.read,
    "czech-volby": czech_volby.read,
    "enhanced-voting": _enhanced_voting,
    "nist-1500-100": nist_1500_100.read,
    "nyt-2020": nyt_2020.read,
    "counts-csv": counts_csv.read,
    "pennsylvania": _by_kind(table=_FLAT["pennsylvania"], json=_NESTED["pennsylvania"]),
    "totalvote": _by_kind(table=_FLAT["totalvote"], json=_NESTED["totalvote"]),
    "washington": _by_kind(table=_FLAT["washington"], xml=_NESTED["washington"], json=_enhanced_voting),
}
# Their publishers are known to list every unit before it reports. Others may list only those that have.
LIST_ALL_UNITS = frozenset(
    {"ap-api", "california", "clarity", "florida", "minnesota", "nyt-2020", "ohio", "pennsylvania"}
)
# A row that leaves one of their files is withdrawn.
LIST_ALL_ROWS = frozenset({"clarity", "nist-1500-100", "nyt-2020", *_FLAT, *_NESTED})
# How many of a feed's files a reply needs, from the first, where that is not all.
REQUIRED_FILES = {"brazil-tse": 1} | dict.fromkeys(_NESTED, 0)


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
        with told_without_keys(feed.name, feed.addresses, parts), without_collection():
            reader = reporters.read if feed.format == REPORTERS_FORMAT else FORMATS[feed.format]
            return reader(parts, feed_label(feed.name), feed.options)
    except ForecasterError as error:
        return error
