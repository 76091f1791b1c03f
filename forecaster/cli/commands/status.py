from datetime import UTC, datetime

import typer

from forecaster.cli.options import Config


def status(config: Config) -> None:
    """Say how the daemon is doing. Exits with 0 if well, 1 if troubled, 2 if down and 3 if that cannot be told."""
    from forecaster.service.daemon.health import judge_daemon

    verdict, lines = judge_daemon(config, datetime.now(UTC))
    print("\n".join(lines))
    raise typer.Exit(int(verdict))
