from pathlib import Path
from typing import Annotated

import typer

from forecaster.cli.options import Config


def backup(
    config: Config,
    file: Annotated[Path, typer.Argument(help="A new file to write.")],
) -> None:
    """Copy the database to one file, also while the daemon runs."""
    from forecaster.feeds.formats import FORMATS
    from forecaster.inputs.config import read_config
    from forecaster.store.copies import back_up

    back_up(read_config(config, FORMATS).election.database, file)
