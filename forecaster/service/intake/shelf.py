"""The inputs that the forecast stands on. A change is stored and used at once; a broken one is only reported."""

from dataclasses import replace
from datetime import datetime

from forecaster.election.alert import FeedHealth
from forecaster.election.errors import ForecasterError
from forecaster.inputs.config import FOLDER_NAME, Config
from forecaster.inputs.debounce import Debouncer
from forecaster.service.intake.inputs import FETCHED_POLLS, Inputs, following, read_local_files
from forecaster.service.intake.timeline import Timeline
from forecaster.store.database import Database
from forecaster.store.inputs import Files, add_version, latest_version


class Shelf:
    def __init__(self, config: Config, database: Database, timeline: Timeline, time: datetime) -> None:
        """Broken inputs stop a first start. A restart stands on the last good ones, as the night is under way."""
        self._config, self._database, self._timeline = config, database, timeline
        with database.reading() as connection:
            self._stored = latest_version(connection)
        self._inputs: Inputs | None = None
        self._debouncer = Debouncer(folder := self._read_folder())
        self.health = FeedHealth(FOLDER_NAME)
        self._try(folder, time)
        if not self._stored:
            raise ForecasterError(f"{config.election.data}: {self.health.problem}")

    @property
    def inputs(self) -> Inputs:
        self._inputs = self._inputs or Inputs.of(self._stored)
        return self._inputs

    def with_polls(self, fetched: bytes) -> Inputs:
        """Parsed, but not yet in use."""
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
        files = dict(following(self._stored, folder))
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
