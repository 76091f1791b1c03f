from typing import Annotated

import typer

from forecaster.cli.editor_options import By, Race, Why, editor
from forecaster.cli.options import Config


def left(
    config: Config,
    race: Race,
    ballots: Annotated[str, typer.Argument(help="Such as 12,500.")],
    unit: Annotated[str, typer.Option(help="The place, if not the whole race.")] = "",
    by: By = "",
    why: Why = "",
) -> None:
    """Enter an official's figure of the ballots left to count."""
    print(editor(config, by, why).left(race, ballots, unit))
