"""Notices edits to election.toml."""

from pathlib import Path

from forecaster.election.errors import ForecasterError
from forecaster.feeds.formats import FORMATS
from forecaster.inputs.config import Config, read_config

_NEED_A_RESTART = ("database", "site", "desk")


def read_live_config(path: Path) -> Config:
    config = read_config(path, FORMATS)
    if not config.sources and not config.election.data:
        raise ForecasterError(f"{path} names nothing to forecast from; add [[feeds]], [polls] or a data folder.")
    return config


class ConfigEdits:
    def __init__(self, path: Path, first: Config) -> None:
        self._path, self._first = path, first
        self._seen: Config | str = first
        self._tried: Config | str = first

    def check(self) -> Config | None:
        """Each edit is given or refused once, when two checks in a row agree, as a file may be caught half saved."""
        earlier, self._seen = self._seen, self._read()
        if self._seen != earlier or self._seen == self._tried:
            return None
        self._tried = self._seen
        if isinstance(self._tried, str):
            raise ForecasterError(self._tried)
        return self._tried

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
