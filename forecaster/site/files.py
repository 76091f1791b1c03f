"""The site's files: their names, each safe on any disk, and writing one so that a failure leaves the old one whole."""

import hashlib
import os
import re
import stat
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, TextIO

from forecaster.election.errors import ForecasterError
from forecaster.election.site_options import Group
from forecaster.privacy import PRIVATE_FOLDER, private_mode, shut_out_others

# Every file that belongs to one race, group or office, and so goes when that does.
OF_RACE_OR_GROUP = re.compile(r"([a-z]+-){0,2}(race|group|office)-[a-z0-9-]*[0-9a-f]{8}\.(html|txt|atom|csv)")
PUBLIC_FILE, _PUBLIC_FOLDER = 0o644, 0o755


class BoardFiles(NamedTuple):
    """The names of the files that the whole night has, and each group."""

    board: str
    wall: str
    card: str
    text: str
    banner: str
    log: str
    atom: str


def board_files(group: Group | None) -> BoardFiles:
    if group is None:
        return BoardFiles(
            "index.html", "wall.html", "embed.html", "results.txt", "banner.html", "alerts.html", "alerts.atom"
        )
    stem = _stem("group", group.name)
    wall, card, banner, log = (f"{form}-{stem}.html" for form in ("wall", "embed", "banner", "alerts"))
    return BoardFiles(f"{stem}.html", wall, card, f"{stem}.txt", banner, log, f"{stem}.atom")


def race_file(race_id: str) -> str:
    return _stem("race", race_id) + ".html"


def card_file(race_id: str) -> str:
    return f"embed-{race_file(race_id)}"


def map_card_file(race_id: str) -> str:
    return f"embed-map-{race_file(race_id)}"


def places_file(race_id: str) -> str:
    return f"places-{_stem('race', race_id)}.csv"


def office_file(heading: str) -> str:
    return _stem("office", heading) + ".html"


def group_file(name: str) -> str:
    return _stem("group", name) + ".html"


@cache
def _stem(kind: str, name: str) -> str:
    """A file's name for a race or group. The digest parts names that differ only in case, punctuation or script."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    digest = hashlib.sha256(name.encode()).hexdigest()[:8]
    return "-".join([kind, *re.findall("[a-z0-9]+", letters[:60]), digest])


class File(NamedTuple):
    name: str
    render_key: object  # while this stays equal, the file need not be drawn again
    draw: Callable[[], str]
    can_wait: bool = False  # behind newer forecasts' boards
    stand_in: Callable[[], str] | None = None  # draws what it holds while it waits to be drawn for the first time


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


def holds(path: Path, text: str) -> bool:
    """Whether a file has just this text. Its size nearly always settles that."""
    try:
        about, data = path.stat(), text.encode()
    except FileNotFoundError:
        return False
    return stat.S_ISREG(about.st_mode) and about.st_size == len(data) and path.read_bytes() == data


def write_new(path: Path, text: str) -> None:
    """Writes a small public file that is not there yet, and so needs no draft."""
    path.write_bytes(text.encode())
    path.chmod(PUBLIC_FILE)


def replacing_privately(path: Path) -> AbstractContextManager[TextIO]:
    """`replacing`, for a private file in the desk's folder, which is made if it is missing."""
    path.parent.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
    return replacing(path, private_mode(path.parent))


def make_public_folder(folder: Path) -> None:
    """Makes a folder, and any missing above it, that a web server can reach under any umask."""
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
    """Deletes the half-written files that a killed process left."""
    for draft in (*folder.glob(".*.[0-9]*.tmp"), *folder.glob("*/.*.html.[0-9]*.tmp")):
        draft.unlink(missing_ok=True)
