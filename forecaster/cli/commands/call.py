from typing import Annotated

import typer

from forecaster.cli.editor_options import By, Race, Why, editor
from forecaster.cli.options import Config


def call(
    config: Config,
    race: Race,
    candidate: Annotated[str, typer.Argument(help="A name, surname or party.")],
    by: By = "",
    why: Why = "",
) -> None:
    """Call a race for a candidate. The forecast does not move."""
    print(editor(config, by, why).call(race, candidate))
