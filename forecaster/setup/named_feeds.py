"""A feed or a saved reply as it is named on the command line."""

import io
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from forecaster.election.errors import ForecasterError
from forecaster.election.report import Report, race_totals
from forecaster.feeds.fetching.protocols import fetch_once, parts_of
from forecaster.feeds.formats import FORMATS, told_without_keys
from forecaster.feeds.reading import Options, Reading, feed_label, sentence
from forecaster.feeds.recognition import format_by_address, format_by_marks
from forecaster.inputs.config import feed_section, read_config
from forecaster.inputs.files import read_file
from forecaster.inputs.settings.feeds import EVERY_UNIT, MAPPED_FORMATS, FeedSection, typed_columns
from forecaster.inputs.settings.section import suggestion
from forecaster.inputs.writing import write_counts, write_rows
from forecaster.matching.ids import likely_match
from forecaster.recordings.saved_files import is_recording, saved_copies

_UNNAMED = "results"


def named_feed(
    name: str,
    format_name: str,
    addresses: Sequence[str],
    columns: str,
    key_env: str | None = None,
    every: float | None = None,
    headers: Sequence[str] = (),
) -> FeedSection:
    """A feed from a command's options. Any address after the first is a companion file.

    With no format, the address or the file names one. A `json` or `xml` feed is left without its mapping.
    """
    if not addresses:
        raise ForecasterError("Name the results with --from, as an address or a file.")
    if not all(":" in header for header in headers):
        raise ForecasterError("--header is not like 'User-Agent: Mozilla/5.0'.")
    keys: dict[str, Any] = {"key_env": key_env, "every": every, "companions": list(addresses[1:])}
    keys["headers"] = {key.strip(): text for key, _, text in (header.partition(":") for header in headers)}
    given = {key: value for key, value in (keys | {"columns": typed_columns(columns)}).items() if value or value == 0}
    is_known = format_name and format_name not in MAPPED_FORMATS
    feed = feed_section(
        Path.cwd(),
        FORMATS,
        name=name or _UNNAMED,
        format=format_name if is_known else "flat",
        url=addresses[0],
        **given,
    )
    format_name = format_name or format_by_address(feed.url) or format_by_marks(first_file(feed), feed_label(feed.name))
    named = name or (_UNNAMED if format_name in MAPPED_FORMATS else format_name)
    return feed.model_copy(update={"format": format_name, "name": named})


def first_file(feed: FeedSection) -> bytes:
    if feed.path and is_recording(feed.path) and (copies := saved_copies(feed.path)):
        return read_file(next(iter(copies.values()))[-1])
    return parts_of(feed, fetch_once(feed.model_copy(update={"companions": []})))[0]


def print_read(
    format_name: str, files: Sequence[Path], totals: bool, columns: str, feed_name: str, out: TextIO
) -> Iterator[str]:
    """Prints saved files, or a config's feed. Yields a sentence for each thing that could not be read."""
    options = {"modes": [path.stem for path in files[1:]], "as_listed": totals}
    feed = None
    if files[0].suffix.lower() == ".toml":
        feed, files = _feed_in(files[0], feed_name), files[1:]
        format_name, options = feed.format, feed.options | {"as_listed": totals}
    options["columns"] = {**(feed.options["columns"] if feed else {}), **EVERY_UNIT, **typed_columns(columns)}
    if feed and not files:
        reply, time = fetch_once(feed), datetime.now(UTC).timestamp()
        parts = parts_of(feed, reply)
        with told_without_keys(feed.name, feed.addresses, parts):
            reading = FORMATS[format_name](parts, feed_label(feed.name), options)
        yield from filter(None, [sentence(feed.name, reply.warning)])
    else:
        reading, time = _read_saved(format_name, files, options), files[0].stat().st_mtime
    _print(reading, totals, time, out)
    yield from (*reading.damage, *reading.notes, *[f"The reply {reading.problem}."] * bool(reading.problem))


def _feed_in(path: Path, name: str) -> FeedSection:
    feeds = {feed.name: feed for feed in read_config(path, FORMATS).feeds}
    if not feeds:
        raise ForecasterError(f"{path} has no [[feeds]].")
    if name not in feeds and (name or len(feeds) > 1):
        raise ForecasterError(f"Say which of the feeds in {path} to read with --feed; {suggestion(name, feeds)}")
    return feeds.get(name) or next(iter(feeds.values()))


def _read_saved(format_name: str, files: Sequence[Path], options: Options) -> Reading:
    if format_name and format_name not in FORMATS:
        guess, known = likely_match(format_name, list(FORMATS)), ", ".join(sorted(FORMATS))
        raise ForecasterError(f"There is no format {format_name!r}{guess}; the formats are {known}.")
    source = " with ".join(map(str, files[:2])) + (f" and {len(files) - 2} more" if files[2:] else "")
    parts = [read_file(path) for path in files]
    return FORMATS[format_name or format_by_marks(parts[0], source)](parts, source, options)


def _print(reading: Reading, totals: bool, time: float, out: TextIO) -> None:
    if isinstance(out, io.TextIOWrapper):
        out.reconfigure(encoding="utf-8")
    if totals:
        labels = reading.labels
        rows = (
            (labels.get(race, race), labels.get(name, name), votes)
            for race, totals in race_totals(reading.counts).items()
            for name, votes in totals.items()
        )
        write_rows(("race", "candidate", "votes"), rows, out)
    else:
        newest = np.fmax.reduce(reading.counts.stamp, initial=0) or time
        write_counts([Report(datetime.fromtimestamp(int(newest), UTC), reading.counts)], out)
