from pathlib import Path
from typing import Annotated, Literal

import typer

from forecaster.cli.options import Html, Json


def share(
    poll: Annotated[float, typer.Option(help="The side's share of the poll's respondents, 0 to 1.")],
    n: Annotated[float | None, typer.Option(help="The poll's sample size.")] = None,
    poll_sd: Annotated[float | None, typer.Option(help="The poll's standard error, in place of --n.")] = None,
    undecided: Annotated[float, typer.Option(help="The undecided share of respondents, who are dropped.")] = 0.0,
    prior_mean: Annotated[float | None, typer.Option(help="The share expected before the poll, 0 to 1.")] = None,
    prior_sd: Annotated[float | None, typer.Option(help="Its standard deviation.")] = None,
    history: Annotated[Path | None, typer.Option(help="A table of year and share to regress the prior from.")] = None,
    year: Annotated[float | None, typer.Option(help="The year to predict. Default: the next in the series.")] = None,
    family: Annotated[Literal["normal", "beta"], typer.Option(help="The form of prior and posterior.")] = "normal",
    above: Annotated[float, typer.Option(help="Give the chance of a share above this.")] = 0.5,
    claim: Annotated[float | None, typer.Option(help="Test whether this claimed share is credible.")] = None,
    json: Json = False,
    html: Html = None,
) -> None:
    """Estimate a share from a prior and a poll."""
    from forecaster.methods.accounts.account import deliver
    from forecaster.methods.accounts.share import chosen_prior, share_account
    from forecaster.methods.share import estimate_share, poll_share

    prior, past = chosen_prior(prior_mean, prior_sd, history, year)
    estimate = estimate_share(prior, poll_share(poll, n, poll_sd, undecided), family, above, claim)
    typer.echo(deliver(share_account(estimate, past), json, html, history))
