"""Keeps files from the machine's other users, whatever the umask."""

import stat
from contextlib import suppress
from pathlib import Path

PRIVATE_FILE, PRIVATE_FOLDER = 0o600, 0o700


def create_private(path: Path) -> None:
    """Makes a file for its owner alone. One that exists is not opened, as closing it would drop SQLite's locks."""
    with suppress(FileExistsError):
        path.touch(PRIVATE_FILE, exist_ok=False)
        path.chmod(PRIVATE_FILE)


def shut_out_others(path: Path) -> None:
    """Makes a path that is open to everybody its owner's alone. One open only to its group was meant to be."""
    with suppress(OSError):  # it may be missing, or somebody else's
        if (mode := path.stat().st_mode) & stat.S_IRWXO:
            path.chmod(mode & stat.S_IRWXU)


def private_mode(folder: Path) -> int:
    """The mode for a file in this folder: its group may read it only if the folder is open to that group alone."""
    mode = folder.stat().st_mode
    return PRIVATE_FILE | (0 if mode & stat.S_IRWXO else mode & stat.S_IRGRP)
