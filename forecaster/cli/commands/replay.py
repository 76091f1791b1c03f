import sys
from pathlib import Path
from typing import Annotated

import typer

from forecaster.cli.options import Keep, Port, Speed


def replay(
    night: Annotated[Path, typer.Argument(help="A night folder.")],
    speed: Speed = None,
    port: Port = 0,
    keep: Keep = None,
) -> None:
    """Play a recorded night through the daemon.

    It takes a few minutes, unless --speed is given.
    """
    from forecaster.service.daemon.process import until_stopped

    with until_stopped():
        from forecaster.service.recordings.replay import Showing, replay_night

        def announce(address: str) -> None:
            print(f"The replay is at {address}", flush=True)

        replay_night(night, Showing(night.resolve().name, "Replay", announce, sys.stdout.isatty(), speed, port, keep))
