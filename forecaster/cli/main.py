"""The `forecaster` command: gathers the commands, and turns our errors into one sentence."""

import importlib
import sys
from typing import Annotated

import typer

from forecaster.election.errors import ForecasterError
from forecaster.tuning import tune_process

# In the order in which a newsroom meets them, which is that of --help.
_COMMANDS = (
    *("demo", "init", "baseline", "check", "rehearse", "run", "status"),
    *("call", "hold", "release", "accept", "reject", "left", "mark", "note"),
    *("review", "backup", "export", "backtest", "replay", "reparse", "read"),
    *("trend", "polls", "share", "tie"),
)


def _tell_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"forecaster {version('election-night-forecaster')}")
        raise typer.Exit


def _forecaster(
    version: Annotated[bool, typer.Option("--version", callback=_tell_version, help="Show the version.")] = False,
) -> None:
    """Live election-night forecasts, published as static pages.

    A night takes six commands, in this order: init, baseline, check, rehearse, run and review.
    """


def build_app() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_forecaster)
    for name in _COMMANDS:
        app.command(name)(getattr(importlib.import_module(f"forecaster.cli.commands.{name}"), name))
    return app


def main() -> None:
    tune_process()
    try:
        build_app()(prog_name="forecaster")
    except ForecasterError as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
