from typing import Annotated

import typer

from forecaster.cli.options import Config

_GAPS = 3  # the exit status; 1 is a fault and 2 a misused command


def check(
    config: Config,
    race: Annotated[list[str] | None, typer.Option(help="Only these races; * stands for anything.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 3 if a race lacks more than polls.")] = False,
) -> None:
    """Fetch each feed once, and say what would go wrong tonight.

    It stores nothing.
    """
    from forecaster.service.setup.checkup import Checkup
    from forecaster.service.setup.wording import tell

    checkup = Checkup(config, race or ())
    tell(checkup.lines())
    raise typer.Exit(_GAPS if strict and checkup.has_gaps else 0)
