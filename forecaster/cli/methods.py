"""The commands of the classic methods."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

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
    from forecaster.methods.explanations.explanation import deliver
    from forecaster.methods.explanations.trend import trend_explanation

    typer.echo(deliver(trend_explanation(file, classic, last, prior_sd), json, html, file))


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
    from forecaster.methods.checks import require_unused
    from forecaster.methods.explanations.explanation import deliver
    from forecaster.methods.explanations.polls import classic_polls_explanation, polls_explanation

    if classic:
        require_unused("cannot go with --classic", election_day=election_day, half_life=half_life)
        explanation = classic_polls_explanation(file, race, leads, sd, discount)
    else:
        require_unused("only goes with --classic", leads=leads, sd=sd, discount=discount)
        explanation = polls_explanation(file, race, election_day.date() if election_day else None, half_life)
    typer.echo(deliver(explanation, json, html, file))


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
    from forecaster.methods.explanations.explanation import deliver
    from forecaster.methods.explanations.share import chosen_prior, share_explanation
    from forecaster.methods.share import estimate_share, poll_share

    prior, past = chosen_prior(prior_mean, prior_sd, history, year)
    estimate = estimate_share(prior, poll_share(poll, n, poll_sd, undecided), family, above, claim)
    typer.echo(deliver(share_explanation(estimate, past), json, html, history))


def tie(
    voters: Annotated[int, typer.Option(help="How many people vote.")],
    alpha: Annotated[float | None, typer.Option(help="The yes share is Beta(alpha, beta). Default: 1.")] = None,
    beta: Annotated[float | None, typer.Option(help="Default: 1.")] = None,
    share: Annotated[float | None, typer.Option(help="A known yes share, 0 to 1, in place of the Beta.")] = None,
    json: Json = False,
    html: Html = None,
) -> None:
    """Give the chance of an exact tie."""
    from forecaster.methods.explanations.explanation import deliver
    from forecaster.methods.explanations.tie import tie_explanation
    from forecaster.methods.tie import tie_chance

    typer.echo(deliver(tie_explanation(tie_chance(voters, alpha, beta, share)), json, html))
