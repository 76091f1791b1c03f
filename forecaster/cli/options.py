"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Config = Annotated[Path, typer.Argument(help="The election.toml.")]

# Naming a feed
FROM = typer.Option("--from", metavar="URL_OR_FILE", help="The results. Repeat it for each companion file.")
FORMAT = typer.Option("--format", metavar="NAME", help="Such as clarity or flat, if the results do not show which.")
Columns = Annotated[str, typer.Option(help="""For a flat file, such as 'unit = "Town", votes = "Total"'.""")]
KeyEnv = Annotated[str | None, typer.Option(metavar="VARIABLE", help="The environment variable that holds the key.")]
Headers = Annotated[
    list[str] | None, typer.Option("--header", metavar="'NAME: VALUE'", help="A header to send, such as a User-Agent.")
]

# Playing a night
Night = Annotated[Path, typer.Argument(help="A night folder; or, with --recording, the election.toml.")]
Recording = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A publisher's saved files, in a folder for each time.")
]
Speed = Annotated[float | None, typer.Option(min=0.001, help="Seconds of the night for each real second.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="For the pages, on loopback; 0 is any free one.")]
DeskPort = Annotated[int | None, typer.Option(min=0, max=65535, help="Serve the editors' web desk, on loopback.")]
Keep = Annotated[Path | None, typer.Option(help="A new folder in which to keep the config, database and site.")]

# A method's answer
Json = Annotated[bool, typer.Option("--json", help="Print JSON in place of the summary.")]
Html = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a self-contained page of charts.")]
