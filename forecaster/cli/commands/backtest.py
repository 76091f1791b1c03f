import sys
from pathlib import Path
from typing import Annotated

import typer


def backtest(
    night: Annotated[Path, typer.Argument(help="A night folder: counts, polls and the other tables.")],
    out: Annotated[Path, typer.Option(help="Where to write the forecast table, as CSV.")],
    at: Annotated[Path | None, typer.Option(help="Times to forecast at, one a line. Default: each update.")] = None,
) -> None:
    """Write the forecast table for a recorded night."""
    from rich.console import Console
    from rich.progress import Progress

    from forecaster.service.recordings.backtest import write_backtest

    with Progress(console=Console(stderr=True), disable=not sys.stderr.isatty(), transient=True) as bar:
        write_backtest(night, at, out, lambda steps, total: bar.track(steps, total, description="Forecasting"))
