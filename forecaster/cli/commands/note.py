from typing import Annotated

import typer

from forecaster.cli.editor_options import By, editor
from forecaster.cli.options import Config


def note(
    config: Config,
    text: Annotated[str, typer.Argument(help="The note, in quotes.")],
    race: Annotated[str, typer.Option(help="The race that it concerns.")] = "",
    by: By = "",
) -> None:
    """Add a note to the desk page."""
    print(editor(config, by, text).note(race))
