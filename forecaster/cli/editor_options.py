"""What the editors' commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from forecaster.service.editors.editing import Editor

Race = Annotated[str, typer.Argument(help="Its id, or enough of its name.")]
By = Annotated[str, typer.Option(envvar="FORECASTER_EDITOR", help="Who decided; by default your login name.")]
Why = Annotated[str, typer.Option(help="The reason, for the desk page and the export.")]
Unit = Annotated[str | None, typer.Option(help="The place, if several are in doubt.")]
Mode = Annotated[str, typer.Option(help="The way of voting, if several are in doubt; `all` is their total.")]
Candidate = Annotated[str, typer.Option(help="Only this candidate's figure.")]
Votes = Annotated[int | None, typer.Option(help="Refuse unless the count or figure still has this many votes.")]
Every = Annotated[bool, typer.Option("--all", help="Every such count in the race.")]


def editor(config: Path, by: str, why: str) -> "Editor":
    from forecaster.service.editors.editing import Editor

    return Editor(config, by, why)
