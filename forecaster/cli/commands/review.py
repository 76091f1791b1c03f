from pathlib import Path
from typing import Annotated

import typer

from forecaster.cli.options import Config


def review(
    config: Config,
    result: Annotated[
        Path | None, typer.Option(help="Final totals (race, candidate, votes). Without it, the last count stands in.")
    ] = None,
    format_name: Annotated[
        str, typer.Option("--format", metavar="NAME", help="The result's format, if it is a feed's own file.")
    ] = "",
    out: Annotated[Path | None, typer.Option(help="The page to write, if not review.html in the desk folder.")] = None,
) -> None:
    """Mark the night's forecasts and calls against the result."""
    from forecaster.service.editors.review import review_night

    print(review_night(config, result, out, format_name))
