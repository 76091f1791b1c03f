"""A feed or a saved reply as it is named on the command line."""

import io
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TextIO

import numpy as np

from forecaster.election.errors import ForecasterError
from forecaster.election.report import Report, race_totals
from forecaster.feeds.formats import FORMATS
from forecaster.inputs.config import feed_section
from forecaster.inputs.files import read_file
from forecaster.inputs.settings.feeds import EVERY_UNIT, FeedSection, typed_columns
from forecaster.inputs.writing import write_counts, write_rows
from forecaster.matching.ids import likely_match


def named_feed(
    name: str,
    format_name: str,
    addresses: Sequence[str],
    columns: str,
    key_env: str | None = None,
    every: float | None = None,
) -> FeedSection:
    """A feed from a command's options. Any address after the first is a companion file."""
    if not (addresses and format_name):
        raise ForecasterError(
            f"Name both the results and their format; --format is one of {', '.join(sorted(FORMATS))}."
        )
    keys = {"key_env": key_env, "every": every, "companions": list(addresses[1:]), "columns": typed_columns(columns)}
    given = {key: value for key, value in keys.items() if value or value == 0}
    return feed_section(Path.cwd(), FORMATS, name=name, format=format_name, url=addresses[0], **given)


def print_saved(format_name: str, files: Sequence[Path], totals: bool, columns: str, out: TextIO) -> Sequence[str]:
    """Returns a sentence for each cell that could not be read."""
    if format_name not in FORMATS:
        guess, known = likely_match(format_name, list(FORMATS)), ", ".join(sorted(FORMATS))
        raise ForecasterError(f"There is no format {format_name!r}{guess}; the formats are {known}.")
    source = " with ".join(map(str, files[:2])) + (f" and {len(files) - 2} more" if files[2:] else "")
    options = {
        "modes": [path.stem for path in files[1:]],
        "columns": EVERY_UNIT | typed_columns(columns),
        "as_listed": totals,
    }
    reading = FORMATS[format_name]([read_file(path) for path in files], source, options)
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
        newest = np.fmax.reduce(reading.counts.stamp, initial=0) or files[0].stat().st_mtime
        write_counts([Report(datetime.fromtimestamp(int(newest), UTC), reading.counts)], out)
    return reading.damage
