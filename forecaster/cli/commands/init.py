from pathlib import Path
from typing import Annotated

import typer

from forecaster.cli.options import FORMAT, FROM, Columns, KeyEnv


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The election's folder.")],
    addresses: Annotated[list[str] | None, FROM] = None,
    format_name: Annotated[str, FORMAT] = "",
    name: Annotated[str, typer.Option(help="The title of the pages.")] = "",
    polls_close: Annotated[str, typer.Option(help="Such as '2026-11-03 19:00 America/New_York'.")] = "",
    rule: Annotated[str, typer.Option(help="How every race is won, such as plurality or majority.")] = "",
    every: Annotated[float | None, typer.Option(help="Seconds between fetches. Default: 30, or 5 for a file.")] = None,
    columns: Columns = "",
    key_env: KeyEnv = None,
) -> None:
    """Write a commented election.toml to start from.

    With --from, it also writes the feed's list of races.
    """
    from forecaster.service.setup.named_feed import named_feed
    from forecaster.service.setup.starter import write_starter
    from forecaster.service.setup.wording import tell

    feed = (
        named_feed(format_name, format_name, addresses or (), columns, key_env, every)
        if addresses or format_name
        else None
    )
    tell(write_starter(folder, feed, name, {"polls_close": polls_close, "rule": rule}))
