"""Folders that a command fills."""

from collections.abc import Sequence
from pathlib import Path

from forecaster.election.errors import ForecasterError
from forecaster.election.overlay import Overlay
from forecaster.election.poll import Poll
from forecaster.inputs.overlays import OVERLAYS_FILE, overlay_line
from forecaster.inputs.writing import write_polls
from forecaster.site.files import replacing
from forecaster.store.inputs import Files


def make_empty_folder(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise ForecasterError(f"{folder} is not empty; name a new folder, so that nothing is overwritten.")


def write_election(folder: Path, tables: Files, overlay: Overlay, polls: Sequence[Poll]) -> None:
    """The user's tables as they are, what the feeds and the config add to them, and the polls."""
    folder.mkdir(parents=True, exist_ok=True)
    added = {OVERLAYS_FILE: tables.get(OVERLAYS_FILE, b"") + overlay_line(overlay)} if overlay != Overlay() else {}
    for name, data in {**tables, **added}.items():
        (folder / name).write_bytes(data)
    if polls:
        with replacing(folder / "polls.csv") as file:
            write_polls(polls, file)
