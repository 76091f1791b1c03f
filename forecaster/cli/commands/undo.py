from typing import Annotated

import typer

from forecaster.cli.editor_options import By, Why, editor
from forecaster.cli.options import Config


def undo(
    config: Config,
    race: Annotated[str, typer.Argument(help="Its id, or enough of its name; by default any race.")] = "",
    made: Annotated[str, typer.Option(help="When the decision was made, as the desk page's command gives it.")] = "",
    by: By = "",
    why: Why = "",
) -> None:
    """Take back the last decision, or an earlier one."""
    print(editor(config, by, why).undo(race, made))
