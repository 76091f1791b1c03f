from pathlib import Path
from typing import Annotated

import typer

from forecaster.cli.options import FORMAT, FROM, Columns, Config, KeyEnv


def baseline(
    config: Config,
    addresses: Annotated[list[str] | None, FROM] = None,
    format_name: Annotated[str, FORMAT] = "",
    leans: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table with a row for each race and a column for each party.")
    ] = None,
    contest: Annotated[
        list[str] | None, typer.Option(help="The earlier contest to use; * stands for anything.")
    ] = None,
    race: Annotated[list[str] | None, typer.Option(help="Only these of tonight's races.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace those races' rows, keeping a copy.")] = False,
    columns: Columns = "",
    key_env: KeyEnv = None,
) -> None:
    """Make the baseline from an earlier election's results.

    It writes baseline.csv and units.csv in the data folder. --from may name a recording.
    """
    from forecaster.service.setup.baselines import write_baseline
    from forecaster.service.setup.named_feed import named_feed
    from forecaster.service.setup.wording import tell

    only_leans = leans and not addresses
    source = None if only_leans else named_feed("earlier election", format_name, addresses or (), columns, key_env)
    tell(write_baseline(config, source, leans, contest or (), race or (), replace))
