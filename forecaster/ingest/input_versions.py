"""The election's inputs as one set of files. Each edit is stored as a version; a broken one is only reported."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from forecaster.election.alert import FeedHealth
from forecaster.election.decision import Decision
from forecaster.election.election import Election
from forecaster.election.errors import ForecasterError
from forecaster.ingest.arrivals import Timeline
from forecaster.inputs.config import FOLDER_NAME, POLLS_NAME, Config
from forecaster.inputs.files import Debouncer
from forecaster.inputs.night import election_files, parse_election
from forecaster.inputs.polls.reader import parse_polls
from forecaster.reconcile.race_config import RaceConfig
from forecaster.store.database import Database
from forecaster.store.decisions import read_decisions
from forecaster.store.inputs import Files, add_version, latest_version

# Kept beside the data folder's files, under names that none of those can have.
SETTINGS = "[settings]"
FETCHED_POLLS = "[polls]"


@dataclass(frozen=True, slots=True, eq=False)
class Inputs:
    files: Files
    election: Election

    @classmethod
    def of(cls, files: Files) -> Self:
        return cls(files, parse_inputs(files))


def read_local_files(config: Config) -> Files:
    """The data folder, and the part of the config that bears on a forecast."""
    folder = election_files(config.election.data) if config.election.data else {}
    return folder | _settings(RaceConfig.of(config))


def following(stored: Files, files: Files, decisions: Sequence[Decision]) -> Files:
    """`files` as the version after `stored`, under the editors' names."""
    race_config = race_config_in(files).with_renames(decisions)
    if files is stored and race_config == race_config_in(stored):
        return files
    return {**files, **_settings(race_config.after(race_config_in(stored)) if stored else race_config)}


def _settings(race_config: RaceConfig) -> dict[str, bytes]:
    return {SETTINGS: race_config.model_dump_json(exclude_defaults=True).encode()}


def race_config_in(files: Files) -> RaceConfig:
    return RaceConfig.model_validate_json(files[SETTINGS])


def parse_inputs(files: Files) -> Election:
    """Reads the files as an election. A poll that is in both the data folder and the fetched file is kept once."""
    race_config = race_config_in(files)
    election = parse_election(files, aliases=race_config.poll_aliases)
    polls, notes = election.polls, election.notes
    if FETCHED_POLLS in files:
        seats = {race.id: race.seats for race in election.races.values()}
        fetched, left_out = parse_polls(
            files[FETCHED_POLLS], f"Feed {POLLS_NAME!r}", race_config.poll_aliases, race_config.polls_race, seats
        )
        polls, notes = polls + fetched, notes + left_out
    return replace(election, polls=tuple(dict.fromkeys(polls)), notes=notes)


def tables_but_polls(files: Files) -> Files:
    return {name: data for name, data in files.items() if not name.lower().startswith(("[", "polls."))}


class InputVersions:
    def __init__(self, config: Config, database: Database, timeline: Timeline, time: datetime) -> None:
        """Reads the inputs. Broken ones stop a first start, but a restart stands on the last good ones."""
        self._config, self._database, self._timeline = config, database, timeline
        with database.reading() as connection:
            self._stored = latest_version(connection)
            self._decisions: Sequence[Decision] = read_decisions(connection)
        self._inputs: Inputs | None = None
        self._debouncer = Debouncer(folder := self._read_folder())
        self.health = FeedHealth(FOLDER_NAME)
        self._try(folder, time)
        if not self._stored:
            raise ForecasterError(f"{config.election.data}: {self.health.problem}")
        self.take_up(self._decisions, time)

    def take_up(self, decisions: Sequence[Decision], time: datetime) -> None:
        """Stores a new version if editors have renamed anyone."""
        self._decisions = decisions
        if (files := following(self._stored, self._stored, decisions)) is not self._stored:
            self.adopt(Inputs(files, self.inputs.election), time)

    @property
    def inputs(self) -> Inputs:
        self._inputs = self._inputs or Inputs.of(self._stored)
        return self._inputs

    def with_polls(self, fetched: bytes) -> Inputs:
        """The inputs with these fetched polls, parsed but not yet in use."""
        return self._parsed({**self._stored, FETCHED_POLLS: fetched})

    def adopt(self, inputs: Inputs, time: datetime) -> None:
        if inputs.files != self._stored:
            with self._database.writing() as connection:
                add_version(connection, self._timeline.event(time), self._stored, inputs.files)
        self._stored, self._inputs = inputs.files, inputs

    def check_folder(self, time: datetime) -> None:
        """Takes up any edit to the data folder."""
        if self._debouncer.is_due(folder := self._read_folder()):
            self._try(folder, time)
        elif self.health.problem:
            self._fail(self.health.problem)

    def _read_folder(self) -> Files | str:
        """The files, or why they cannot be read."""
        try:
            return read_local_files(self._config)
        except ForecasterError as error:
            return str(error).replace(str(self._config.election.data), f"The {FOLDER_NAME}")

    def _try(self, folder: Files | str, time: datetime) -> None:
        if isinstance(folder, str):
            self._fail(folder)
            return
        files = dict(following(self._stored, folder, self._decisions))
        if self._config.polls and FETCHED_POLLS in self._stored:
            files[FETCHED_POLLS] = self._stored[FETCHED_POLLS]
        try:
            inputs = self._parsed(files)
        except ForecasterError as error:
            self._fail(str(error))
        else:
            self.adopt(inputs, time)
            self.health = FeedHealth(FOLDER_NAME, last_good=time)

    def _parsed(self, files: Files) -> Inputs:
        return self.inputs if files == self._stored else Inputs.of(files)

    def _fail(self, problem: str) -> None:
        self.health = replace(self.health, failures=self.health.failures + 1, problem=problem)
