"""A feed as it is named on the command line."""

from collections.abc import Sequence
from pathlib import Path

from forecaster.election.errors import ForecasterError
from forecaster.feeds.formats import FORMATS
from forecaster.inputs.config import feed_section
from forecaster.inputs.settings.columns import typed_columns
from forecaster.inputs.settings.feeds import FeedSection


def named_feed(
    name: str,
    format_name: str,
    addresses: Sequence[str],
    columns: str,
    key_env: str | None = None,
    every: float | None = None,
) -> FeedSection:
    """Any address after the first is a companion file."""
    if not (addresses and format_name):
        raise ForecasterError(
            f"Name both the results and their format; --format is one of {', '.join(sorted(FORMATS))}."
        )
    keys = {"key_env": key_env, "every": every, "companions": list(addresses[1:]), "columns": typed_columns(columns)}
    given = {key: value for key, value in keys.items() if value or value == 0}
    return feed_section(Path.cwd(), FORMATS, name=name, format=format_name, url=addresses[0], **given)
