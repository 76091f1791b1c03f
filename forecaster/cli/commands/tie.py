from typing import Annotated

import typer

from forecaster.cli.options import Html, Json


def tie(
    voters: Annotated[int, typer.Option(help="How many people vote.")],
    alpha: Annotated[float | None, typer.Option(help="The yes share is Beta(alpha, beta). Default: 1.")] = None,
    beta: Annotated[float | None, typer.Option(help="Default: 1.")] = None,
    share: Annotated[float | None, typer.Option(help="A known yes share, 0 to 1, in place of the Beta.")] = None,
    json: Json = False,
    html: Html = None,
) -> None:
    """Give the chance of an exact tie."""
    from forecaster.methods.accounts.account import deliver
    from forecaster.methods.accounts.tie import tie_account
    from forecaster.methods.tie import tie_chance

    typer.echo(deliver(tie_account(tie_chance(voters, alpha, beta, share)), json, html))
