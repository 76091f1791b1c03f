"""The `forecaster` command: gathers the commands, and turns our errors into one sentence."""

import importlib
import io
import sys
from typing import Annotated, TextIO

import typer

from forecaster.election.errors import OUT_OF_MEMORY, ForecasterError, is_out_of_memory
from forecaster.tuning import tune_process
from forecaster.wording import escaped

# In the order in which a newsroom meets them, which is that of --help.
_COMMANDS = (
    *("demo", "init", "baseline", "check", "rehearse", "run", "status"),
    *("call", "hold", "release", "accept", "reject", "left", "mark", "note", "undo"),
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


class _PlainOutput(io.TextIOWrapper):
    """No command can pass a feed's escape sequences on to a terminal."""

    def write(self, text: str) -> int:
        super().write(escaped(text))
        return len(text)


def _plain(stream: TextIO) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    encoding, errors, by_line, at_once = stream.encoding, stream.errors, stream.line_buffering, stream.write_through
    return _PlainOutput(stream.detach(), encoding, errors, line_buffering=by_line, write_through=at_once)


def main() -> None:
    sys.stdout = _plain(sys.stdout)
    try:
        tune_process()
        build_app()(prog_name="forecaster")
    except ForecasterError as error:
        sys.exit(escaped(str(error)))
    except Exception as error:
        if is_out_of_memory(error):
            error.__traceback__ = None  # which holds on to all that was being built
            sys.exit(OUT_OF_MEMORY)
        if not isinstance(error, OSError):
            raise
        sys.exit(escaped(f"{error.filename}: {error.strerror}." if error.filename else f"{error}."))
