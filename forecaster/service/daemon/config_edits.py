"""Notices edits to election.toml."""

from pathlib import Path

from forecaster.election.errors import ForecasterError
from forecaster.feeds.formats import FORMATS
from forecaster.inputs.config import Config, read_config
from forecaster.inputs.debounce import Debouncer

_NEED_A_RESTART = ("database", "site", "desk")


def read_live_config(path: Path) -> Config:
    config = read_config(path, FORMATS)
    if not config.sources and not config.election.data:
        raise ForecasterError(f"{path} names nothing to forecast from; add [[feeds]], [polls] or a data folder.")
    return config


class ConfigEdits:
    def __init__(self, path: Path, first: Config) -> None:
        self._path, self._first = path, first
        self._debouncer = Debouncer[Config | str](first)

    def check(self) -> Config | None:
        """The config, if it has been edited. Each edit is given or refused once."""
        if not self._debouncer.is_due(edited := self._read()):
            return None
        if isinstance(edited, str):
            raise ForecasterError(edited)
        return edited

    def _read(self) -> Config | str:
        """The config, or why it cannot be used."""
        try:
            config = read_live_config(self._path)
        except ForecasterError as error:
            return str(error)
        for key in _NEED_A_RESTART:
            if getattr(config.election, key) != getattr(self._first.election, key):
                return f"{self._path}: a new {key!r} in [election] needs a restart."
        return config
