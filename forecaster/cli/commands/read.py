import sys
from pathlib import Path
from typing import Annotated

import typer

from forecaster.cli.options import FORMAT, Columns


def read(
    files: Annotated[list[Path], typer.Argument(help="A saved reply, then any companion files.")],
    format_name: Annotated[str, FORMAT],
    totals: Annotated[bool, typer.Option("--totals", help="Print only race, candidate and votes.")] = False,
    columns: Columns = "",
) -> None:
    """Print a saved feed reply as counts rows."""
    from forecaster.feeds.saved import print_saved

    for sentence in print_saved(format_name, files, totals, columns, sys.stdout):
        print(sentence, file=sys.stderr)
