from datetime import UTC, datetime

import typer

from forecaster.cli.options import Config
from forecaster.election.errors import ForecasterError


def status(config: Config) -> None:
    """Say how the daemon is doing. Exits with 0 if well, 1 if troubled, 2 if down and 3 if that cannot be told."""
    from forecaster.feeds.formats import FORMATS
    from forecaster.inputs.config import read_config
    from forecaster.service.health import Verdict, health_file, judge_health

    try:
        verdict, lines = judge_health(health_file(read_config(config, FORMATS)), datetime.now(UTC))
    except ForecasterError as error:
        verdict, lines = Verdict.UNKNOWN, [f"Unknown: {error}", "A running daemon keeps its last good config."]
    print("\n".join(lines))
    raise typer.Exit(int(verdict))
