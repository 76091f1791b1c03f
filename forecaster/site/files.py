"""A file to be drawn, and how to write one so that a failure leaves the old one whole."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple, TextIO

from forecaster.election.errors import ForecasterError
from forecaster.privacy import PRIVATE_FOLDER, private_mode, shut_out_others

PUBLIC_FILE, _PUBLIC_FOLDER = 0o644, 0o755


class File(NamedTuple):
    name: str
    shows: object  # while this stays equal, the file need not be drawn again
    draw: Callable[[], str]
    can_wait: bool = False  # behind newer forecasts' boards


@contextmanager
def replacing(path: Path, mode: int | None = None) -> Iterator[TextIO]:
    """A text file that takes the place of `path` once the block ends well. A pipe or device is written directly.

    It has `mode`, if that is given, whatever the umask.
    """
    if not path.is_file() and path.exists():
        with path.open("w", encoding="utf-8", newline="") as file:
            yield file
        return
    target = path.resolve() if path.is_symlink() else path
    if not target.parent.is_dir():
        raise ForecasterError(f"{path}: its folder does not exist.")
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        with open(draft, "w", encoding="utf-8", newline="", opener=partial(os.open, mode=mode or 0o666)) as file:
            if mode:
                draft.chmod(mode)
            yield file
        draft.replace(target)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def replacing_privately(path: Path) -> AbstractContextManager[TextIO]:
    """For the desk's folder, which is made if it is missing."""
    path.parent.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
    return replacing(path, private_mode(path.parent))


def make_public_folder(folder: Path) -> None:
    """A web server can reach it under any umask, also through the folders above it that had to be made."""
    for missing in reversed([each for each in (folder, *folder.parents) if not each.is_dir()]):
        missing.mkdir(exist_ok=True)
        missing.chmod(_PUBLIC_FOLDER)


def keep_desk_private(desk: Path, site: Path) -> None:
    """Closes a folder that was left open to all. One that leads to the site stays open, as each file is private."""
    if site.is_relative_to(desk):
        make_public_folder(desk)
    elif desk.is_dir() and not desk.stat().st_mode & stat.S_ISVTX:  # which marks a folder that all share, like /tmp
        shut_out_others(desk)
    for name in ("review.html", "health.json"):  # every run writes the others anew
        shut_out_others(desk / name)


def remove_drafts(folder: Path) -> None:
    """Those that a killed process left."""
    for draft in folder.glob(".*.[0-9]*.tmp"):
        draft.unlink(missing_ok=True)
