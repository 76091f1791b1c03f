from pathlib import Path
from typing import Annotated

import typer

from forecaster.cli.options import Config


def export(
    config: Config,
    night: Annotated[Path, typer.Argument(help="A new folder to write.")],
    private: Annotated[bool, typer.Option("--private", help="Include editors' names, reasons and notes.")] = False,
) -> None:
    """Write what the database holds as a folder of tables."""
    from forecaster.service.recordings.export import export_night

    export_night(config, night, private)
