"""What every decision goes through, from a command or a form: the names that it needs, and the one log."""

import os
import socket
from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from getpass import getuser
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

from forecaster.desk.editorial import RACES_FILE, RaceLookup
from forecaster.election.decision import ON_THE_COUNT, Act, Decision
from forecaster.election.errors import ForecasterError
from forecaster.inputs.config import read_election_section
from forecaster.matching.typed import pick
from forecaster.store.database import Database, require_database
from forecaster.store.decisions import add_decisions, read_decisions
from forecaster.text import LONG_AGO

_LONGEST = 2000  # characters in a name or a reason
_LONGEST_SILENCE = timedelta(seconds=15)


class ChangedError(ForecasterError):
    """The race is no longer as it was when a decision on it was previewed."""


class DeskFiles:
    """What the daemon last wrote for the desk."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def races(self) -> dict[str, RaceLookup]:
        races: dict[str, RaceLookup] = self.read(RACES_FILE, dict[str, RaceLookup])
        return races

    def read(self, name: str, shape: Any = Any) -> Any:
        path = self._folder / name
        try:
            return msgspec.json.decode(path.read_bytes(), type=shape)
        except (FileNotFoundError, msgspec.DecodeError):
            raise ForecasterError(f"{path} is missing or damaged; `forecaster run` writes it anew.") from None

    @property
    def is_daemon_publishing(self) -> bool:
        with suppress(ForecasterError, ProcessLookupError, KeyError):
            beat = self.read("heartbeat.json")
            with suppress(PermissionError):
                if beat["host"] == socket.gethostname():
                    os.kill(beat["pid"], 0)
            return not beat["finished"] and datetime.now(UTC) - datetime.fromisoformat(beat["time"]) < _LONGEST_SILENCE
        return False


class Decider:
    """Makes one command's decisions. Each method gives a sentence that says what was decided."""

    def __init__(self, config: Path, name: str, reason: str, *, is_preview: bool = False, seen: str = "") -> None:
        """A preview stores nothing, and sets `seen`. Given that, a decision is refused if its race has changed."""
        self._election = read_election_section(config)
        self._name, self._reason = (" ".join(text.split()) for text in (name or getuser(), reason))
        if len(self._name) + len(self._reason) > _LONGEST:
            raise ForecasterError(f"Keep the editor's name and the reason within {_LONGEST:,} characters.")
        self._now = datetime.now(UTC)  # one time for all that a command decides, by which `undo` knows them
        require_database(self._election.database)
        self.files, self._is_preview, self.seen = DeskFiles(self._election.desk), is_preview, seen
        self._lookup: RaceLookup | None = None
        self.decided: Sequence[Decision] = ()
        self.warnings: list[str] = []

    def _race(self, text: str) -> tuple[str, RaceLookup]:
        races = self.files.races()
        race = pick(text, {key: [each.name] for key, each in races.items()}, "race")
        self._lookup = races[race]
        return race, races[race]

    def _decision(self, kind: Act, race: str, **details: Any) -> Decision:
        return Decision(self._now, kind, race, editor=self._name, reason=self._reason, **details)

    def _stored(self) -> list[Decision]:
        with closing(Database(self._election.database)) as database, database.reading() as connection:
            return read_decisions(connection, rest_at=LONG_AGO)

    def _store(self, *decisions: Decision, after: Sequence[Decision] | None = None) -> None:
        """`after` is the log that they were worked out from, if they depend on it."""
        self.decided = decisions
        if self._is_preview:
            self.seen = self._state(self._stored(), decisions[0])
            return
        with closing(Database(self._election.database)) as database, database.writing() as connection:
            stored = read_decisions(connection, rest_at=LONG_AGO) if self.seen or after else []
            state = self._state(stored, decisions[0])
            before = self.seen or (state if after is None else self._state(after, decisions[0]))
            if state.split()[0] != before.split()[0]:
                raise ChangedError("Somebody has just decided or entered something else here, so nothing was done.")
            if state != before:
                raise ChangedError("The count has changed since you looked, so nothing was done.")
            add_decisions(connection, decisions)

    def _state(self, stored: Sequence[Decision], new: Decision) -> str:
        """How many decisions its race has had, and a digest of any count that it depends on. Entries are by place."""

        def topic(each: Decision) -> tuple[str, str | None]:
            return each.race, each.unit if Act.ENTRY in (each.kind, each.kind is Act.UNDO and each.candidate) else None

        lookup = self._lookup if new.kind in (Act.CALL, *ON_THE_COUNT) else None
        count = lookup and (sorted(lookup.votes.items()), lookup.doubted)
        return f"{sum(topic(each) == topic(new) for each in stored)} {sha256(repr(count).encode()).hexdigest()[:16]}"
