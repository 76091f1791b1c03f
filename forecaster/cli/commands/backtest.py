import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from forecaster.cli.options import Night, Recording


def backtest(
    night: Night,
    out: Annotated[Path, typer.Option(help="Where to write the forecast table, as CSV.")],
    at: Annotated[Path | None, typer.Option(help="Times to forecast at, one a line. Default: each update.")] = None,
    recording: Recording = None,
) -> None:
    """Write the forecast table for a recorded night."""
    from rich.console import Console
    from rich.progress import Progress

    from forecaster.service.recordings.backtest import write_backtest, write_recording_backtest

    with Progress(console=Console(stderr=True), disable=not sys.stderr.isatty(), transient=True) as bar:
        track = partial(bar.track, description="Forecasting")
        if recording:
            write_recording_backtest(night, recording, at, out, track)
        else:
            write_backtest(night, at, out, track)
