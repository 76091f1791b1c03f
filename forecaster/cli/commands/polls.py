from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from forecaster.cli.options import Html, Json


def polls(
    file: Annotated[Path | None, typer.Argument(help="A table of polls, long or wide.")] = None,
    race: Annotated[str | None, typer.Option(help="One race of the file: its id, or words from it.")] = None,
    election_day: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Default: the day that the newest poll ended.")
    ] = None,
    half_life: Annotated[
        float | None, typer.Option(help="Days in which a poll fades by half. Default: fitted.")
    ] = None,
    classic: Annotated[bool, typer.Option("--classic", help="Use the sequential rule as first published.")] = False,
    leads: Annotated[str | None, typer.Option(help="Classic: leads in points, oldest first, like 3,4,-1.")] = None,
    sd: Annotated[float | None, typer.Option(help="Classic: each lead's sd. Default for a file: by sample.")] = None,
    discount: Annotated[float | None, typer.Option(help="Classic: the discount per poll. Default: 0.07.")] = None,
    json: Json = False,
    html: Html = None,
) -> None:
    """Combine polls, discounting the older ones."""
    from forecaster.methods.accounts.account import deliver
    from forecaster.methods.accounts.polls import polls_account
    from forecaster.methods.accounts.polls_classic import classic_polls_account
    from forecaster.methods.checks import require_unused

    if classic:
        require_unused("cannot go with --classic", election_day=election_day, half_life=half_life)
        account = classic_polls_account(file, race, leads, sd, discount)
    else:
        require_unused("only goes with --classic", leads=leads, sd=sd, discount=discount)
        account = polls_account(file, race, election_day.date() if election_day else None, half_life)
    typer.echo(deliver(account, json, html, file))
