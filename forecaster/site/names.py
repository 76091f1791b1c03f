"""The names of the site's files. Each depends on an id alone, and is safe on any disk."""

import hashlib
import re
import unicodedata
from functools import cache
from typing import NamedTuple

from forecaster.election.group import Group

# Every file that belongs to one race or group, and so goes when that does.
OF_RACE_OR_GROUP = re.compile(r"([a-z]+-)?(race|group)-[a-z0-9-]*[0-9a-f]{8}\.(html|txt|atom)")


class BoardFiles(NamedTuple):
    """Those that the whole night has, and each group."""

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


def group_file(name: str) -> str:
    return _stem("group", name) + ".html"


@cache
def _stem(kind: str, name: str) -> str:
    """The digest parts names that differ only in case, punctuation or script."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    digest = hashlib.sha256(name.encode()).hexdigest()[:8]
    return "-".join([kind, *re.findall("[a-z0-9]+", letters[:60]), digest])
