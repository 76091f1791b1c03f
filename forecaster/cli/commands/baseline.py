from typing import Annotated

import typer

from forecaster.cli.options import FORMAT, FROM, Columns, Config, KeyEnv


def baseline(
    config: Config,
    addresses: Annotated[list[str], FROM],
    format_name: Annotated[str, FORMAT],
    contest: Annotated[
        list[str] | None, typer.Option(help="The earlier contest to use; * stands for anything.")
    ] = None,
    race: Annotated[list[str] | None, typer.Option(help="Only these of tonight's races.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace those races' rows, keeping a copy.")] = False,
    columns: Columns = "",
    key_env: KeyEnv = None,
) -> None:
    """Make the baseline from an earlier election's results.

    It writes baseline.csv and units.csv in the data folder.
    """
    from forecaster.service.setup.baselines import write_baseline
    from forecaster.service.setup.named_feed import named_feed
    from forecaster.service.setup.wording import tell

    source = named_feed("earlier election", format_name, addresses, columns, key_env)
    tell(write_baseline(config, source, contest or (), race or (), replace))
