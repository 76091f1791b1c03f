from typing import Annotated

import typer

from forecaster.cli.options import Config


def run(
    config: Config,
    once: Annotated[bool, typer.Option("--once", help="Fetch each feed once, publish and exit.")] = False,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Also serve the site on loopback.")] = None,
) -> None:
    """Fetch the feeds, forecast and publish, until stopped."""
    from forecaster.service.daemon.process import until_stopped

    with until_stopped():
        from forecaster.service.daemon.live import run_live

        run_live(config, once, port)
