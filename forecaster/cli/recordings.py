"""The commands that read saved nights and replies."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from forecaster.cli.options import FORMAT, Columns, DeskPort, Keep, Night, Port, Recording, Speed


def backtest(
    night: Night,
    out: Annotated[Path, typer.Option(help="Where to write the forecast table, as CSV.")],
    at: Annotated[Path | None, typer.Option(help="Times to forecast at, one a line. Default: each update.")] = None,
    recording: Recording = None,
) -> None:
    """Write the forecast table for a recorded night."""
    from rich.console import Console
    from rich.progress import Progress

    from forecaster.recordings.backtest import write_backtest, write_recording_backtest

    with Progress(console=Console(stderr=True), disable=not sys.stderr.isatty(), transient=True) as bar:
        track = partial(bar.track, description="Forecasting")
        if recording:
            write_recording_backtest(night, recording, at, out, track)
        else:
            write_backtest(night, at, out, track)


def replay(
    night: Night,
    recording: Recording = None,
    speed: Speed = None,
    port: Port = 0,
    keep: Keep = None,
    desk_port: DeskPort = None,
) -> None:
    """Play a recorded night through the daemon.

    It takes a few minutes, unless --speed is given.
    """
    from forecaster.daemon.process import until_stopped

    with until_stopped():
        from forecaster.recordings.replay import Showing, replay_night, replay_recording

        def announce(address: str) -> None:
            print(f"The replay is at {address}", flush=True)

        lingers = sys.stdout.isatty()
        showing = Showing(night.resolve().name, "Replay", announce, lingers, speed, port, keep, desk_port=desk_port)
        if recording:
            replay_recording(night, recording, showing)
        else:
            replay_night(night, showing)


def read(
    files: Annotated[
        list[Path], typer.Argument(help="A saved reply, then any companion files. Or a config, with or without those.")
    ],
    format_name: Annotated[str, FORMAT] = "",
    totals: Annotated[bool, typer.Option("--totals", help="Print only race, candidate and votes.")] = False,
    columns: Columns = "",
    feed: Annotated[str, typer.Option(metavar="NAME", help="Which of a config's feeds to read.")] = "",
) -> None:
    """Print a saved reply, or a config's feed, as counts rows."""
    from forecaster.setup.named_feeds import print_read
    from forecaster.text import printable

    for sentence in print_read(format_name, files, totals, columns, feed, sys.stdout):
        print(printable(sentence), file=sys.stderr)
