from typing import Annotated

import typer

from forecaster.cli.editor_options import By, Race, Why, editor
from forecaster.cli.options import Config


def mark(
    config: Config,
    race: Race,
    state: Annotated[str, typer.Argument(help="complete, certified or counting.")],
    by: By = "",
    why: Why = "",
) -> None:
    """Mark a race as complete or certified.

    `counting` undoes that, and any figures of ballots left.
    """
    print(editor(config, by, why).mark(race, state))
