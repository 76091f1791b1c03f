"""The election's inputs as one set of files, which the store keeps in versions."""

from dataclasses import dataclass, replace
from typing import Self

from forecaster.election.election import Election
from forecaster.inputs.config import POLLS_NAME, Config
from forecaster.inputs.night import election_files, parse_election
from forecaster.inputs.polls.reader import parse_polls
from forecaster.service.joining.choices import Choices
from forecaster.store.inputs import Files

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
    return folder | _settings(Choices.of(config))


def following(stored: Files, files: Files) -> Files:
    """`files` as the version after `stored`."""
    return {**files, **_settings(choices_in(files).after(choices_in(stored)))} if stored else files


def _settings(choices: Choices) -> dict[str, bytes]:
    return {SETTINGS: choices.model_dump_json(exclude_defaults=True).encode()}


def choices_in(files: Files) -> Choices:
    return Choices.model_validate_json(files[SETTINGS])


def parse_inputs(files: Files) -> Election:
    """A poll that is in both the data folder and the fetched file is kept once."""
    choices = choices_in(files)
    election = parse_election(files, aliases=choices.poll_aliases)
    polls, notes = election.polls, election.notes
    if FETCHED_POLLS in files:
        seats = {race.id: race.seats for race in election.races.values()}
        fetched, left_out = parse_polls(
            files[FETCHED_POLLS], f"Feed {POLLS_NAME!r}", choices.poll_aliases, choices.polls_race, seats
        )
        polls, notes = polls + fetched, notes + left_out
    return replace(election, polls=tuple(dict.fromkeys(polls)), notes=notes)


def tables_but_polls(files: Files) -> Files:
    return {name: data for name, data in files.items() if not name.lower().startswith(("[", "polls."))}
