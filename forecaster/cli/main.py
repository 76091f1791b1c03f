"""The `forecaster` command: gathers the commands, and turns our errors into one sentence."""

import gc
import io
import os
import sys
from collections.abc import Callable
from typing import Annotated, TextIO

import typer

from forecaster.cli import editors, methods, night, recordings, setup
from forecaster.election.errors import OUT_OF_MEMORY, ForecasterError, is_out_of_memory
from forecaster.text import escaped

_KEPT_BLOCK = 31 << 20  # bytes; glibc follows a freed block's size up to 32 MB
_OBJECTS_A_COLLECTION = 50_000  # at the default few hundred, collecting takes up to a third of a large reply's time
# In the order in which a newsroom meets them, which is that of --help.
_COMMANDS: tuple[Callable[..., None], ...] = (
    *(setup.demo, setup.init, setup.baseline, setup.check, setup.rehearse, night.run, night.status),
    *(setup.phrases, night.invite, night.revoke),
    *(editors.call, editors.hold, editors.release, editors.accept, editors.reject, editors.left, editors.mark),
    *(editors.note, editors.undo, night.review, night.backup, night.export, recordings.backtest, recordings.replay),
    *(night.reparse, recordings.read, methods.trend, methods.polls, methods.share, methods.tie),
)


def tune_process() -> None:
    """Before NumPy is imported."""
    # The model's matrices are small, so more threads only spin, and take the processor from the feeds.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Once glibc has freed one such block, it reuses smaller ones in place of mapping them anew: see mallopt(3).
    bytes(_KEPT_BLOCK)
    gc.set_threshold(_OBJECTS_A_COLLECTION, 3, 3)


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
    for command in _COMMANDS:
        app.command()(command)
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
