from pathlib import Path
from typing import Annotated

import typer

from forecaster.cli.options import Html, Json


def trend(
    file: Annotated[Path, typer.Argument(help="A table of lead and votes_remaining; time and counted are optional.")],
    classic: Annotated[bool, typer.Option("--classic", help="Fit the straight line as first published.")] = False,
    last: Annotated[int | None, typer.Option(help="Use this many snapshots. Default: all; 50 if classic.")] = None,
    prior_sd: Annotated[float | None, typer.Option(help="The classic priors' sd, in votes. Default: 300.")] = None,
    json: Json = False,
    html: Html = None,
) -> None:
    """Forecast a final lead from snapshots of a count."""
    from forecaster.methods.accounts.account import deliver
    from forecaster.methods.accounts.trend import trend_account

    typer.echo(deliver(trend_account(file, classic, last, prior_sd), json, html, file))
