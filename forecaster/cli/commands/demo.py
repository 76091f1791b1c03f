import sys
from typing import Annotated

import typer

from forecaster.cli.options import Keep, Port, Speed


def demo(
    speed: Speed = None,
    port: Port = 0,
    keep: Keep = None,
    browser: Annotated[bool, typer.Option(help="Open the pages in a browser.")] = True,
) -> None:
    """Play a simulated night, in about two minutes."""
    from forecaster.service.daemon.process import until_stopped

    with until_stopped():
        from forecaster.service.recordings.demo import play_demo

        play_demo(speed, port, keep, browser, linger=sys.stdout.isatty())
