"""A file of polls with no feed beside it: its races, and each one's current match-up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from forecaster.election.polls import Poll
from forecaster.election.race import Ballot, Race
from forecaster.inputs.files import read_file
from forecaster.inputs.polls.reader import parse_polls
from forecaster.matching.names import fold
from forecaster.matching.poll_questions import ballot_from_polls, match_polls
from forecaster.matching.poll_races import assign_polls
from forecaster.methods.checks import require

_MOST_NAMED = 12


@dataclass(frozen=True, slots=True)
class PollFile:
    """Mappings are by race."""

    ballots: Mapping[str, Ballot]
    polls: Mapping[str, Sequence[Poll]]  # of that ballot, each counted once
    race_notes: Mapping[str, tuple[str, ...]]  # a sentence on whatever was set aside
    notes: tuple[str, ...]

    def chosen(self, race: str | None) -> list[str]:
        """Every race, or the one with this id or with all of these words in its id."""
        races = list(self.ballots)
        if race is None or race in races:
            return races if race is None else [race]
        words = set(fold(race).split())
        found = [name for name in races if fold(name) == fold(race)] or [
            name for name in races if words <= set(fold(name).split())
        ]
        likely = get_close_matches(race, races, _MOST_NAMED, cutoff=0)
        require(found, f"--race {race!r} is none of the file's races, such as {_listed(likely)}.")
        require(len(found) == 1, f"--race {race!r} could be {_listed(found)}; give more of its name.")
        return found


def read_poll_file(path: Path) -> PollFile:
    """Reads any table of polls that the daemon would."""
    parsed, file_notes = parse_polls(read_file(path), str(path))
    by_race, race_notes = assign_polls(parsed, {}, {})
    ballots, polls, set_aside, notes = {}, {}, {}, [*file_notes, *race_notes]
    for race, own in by_race.items():
        ballot = ballot_from_polls(own)
        matched, sentences = match_polls(Race(race, race), ballot, own) if ballot else ((), ())
        if matched:
            ballots[race], polls[race], set_aside[race] = ballot, matched, sentences
        else:
            notes.append(f"Race '{race}' is left out: none of its polls compares two candidates.")
    require(ballots, f"{path} has no poll that compares two candidates.")
    return PollFile(ballots, polls, set_aside, tuple(notes))


def _listed(races: list[str]) -> str:
    return " or ".join(map(repr, races[:_MOST_NAMED]))
