"""A file to be drawn, and how to write one so that a failure leaves the old one whole."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TextIO

from forecaster.election.errors import ForecasterError


class File(NamedTuple):
    name: str
    shows: object  # while this stays equal, the file need not be drawn again
    draw: Callable[[], str]
    can_wait: bool = False  # behind newer forecasts' boards


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A text file that takes the place of `path` once the block ends well. A pipe or device is written directly."""
    if not path.is_file() and path.exists():
        with path.open("w", encoding="utf-8", newline="") as file:
            yield file
        return
    target = path.resolve() if path.is_symlink() else path
    if not target.parent.is_dir():
        raise ForecasterError(f"{path}: its folder does not exist.")
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            yield file
        draft.replace(target)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def remove_drafts(folder: Path) -> None:
    """Those that a killed process left."""
    for draft in folder.glob(".*.[0-9]*.tmp"):
        draft.unlink(missing_ok=True)
