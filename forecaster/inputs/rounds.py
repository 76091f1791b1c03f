"""The table of ranked-choice rounds: a row for each round and candidate, or a column for each round."""

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from forecaster.election.errors import ForecasterError
from forecaster.election.race import Round, is_statistic
from forecaster.inputs import spellings
from forecaster.inputs.tables.reader import read_table
from forecaster.matching.names import candidate_name, fold

MOST_ROUNDS = 99
_LEAST_KEPT = 0.9  # of the continuing candidates' votes, as a surplus that moves among several seats is partly lost
_COLUMNS = {
    "race": spellings.RACE,
    "round": ("round number",),
    "candidate": ("candidate name", "choice"),
    "votes": spellings.VOTES,
}
_ROUND = re.compile(r"(?:round|rd|count|r) ?0*([1-9]\d?)(?: votes| total)?")
_OUT = re.compile(r"(?i)eliminated|defeated|excluded|out|x")
_NO_CANDIDATE = re.compile(r"(?i)\b(exhausted|inactive|non.?transferable|continuing|threshold|residual)\b")


def parse_rounds(data: bytes, source: str) -> dict[str, tuple[Round, ...]]:
    """Each race's rounds in order. A candidate who is out has no votes, or a word such as "Eliminated"."""
    table = read_table(data, source, _COLUMNS, ("race", "candidate"))
    names = table.column("candidate")
    table = table.select(~names.where(lambda name: is_statistic(name) or _NO_CANDIDATE.search(name)))
    table.require("race", "candidate")
    wide = {at: int(said[1]) for at, header in enumerate(table.headers) if (said := _ROUND.fullmatch(fold(header)))}
    if not wide and not ("round" in table and "votes" in table):
        raise ForecasterError(f"{source} needs the columns 'round' and 'votes', or one for each round, like 'Round 1'.")
    race, names = spellings.one_spelling(table.column("race")), table.column("candidate").map(candidate_name)
    table = table.rewritten("round", round_number) if not wide else table
    found: defaultdict[str, defaultdict[int, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    for key in wide or ["votes"]:
        votes = table.rewritten(key, lambda text: "" if _OUT.fullmatch(text) else text).numbers(
            key, 0, 1e10, counts=True
        )
        number = (
            np.full(len(table), wide[key])
            if isinstance(key, int)
            else table.whole_numbers("round", 1, MOST_ROUNDS, required=True)
        )
        for row in table.distinct_rows([race.codes, number, names.codes], {key: votes}, "race, round and candidate"):
            if votes[row] > 0:
                found[race.values[race.codes[row]]][int(number[row])][names.values[names.codes[row]]] = round(
                    votes[row]
                )
    for name, rounds in found.items():
        if cause := fault_in_rounds(rounds):
            raise ForecasterError(f"{source}: in race {name!r}, {cause}.")
    return {name: in_order(rounds) for name, rounds in found.items()}


def round_number(text: str) -> str:
    """A cell such as "Round 2" as its number."""
    return said[1] if (said := _ROUND.fullmatch(fold(text))) else text


def fault_in_rounds(rounds: Mapping[int, Mapping[str, int]]) -> str:
    """Why these cannot be the running totals of one count, if they cannot. Rounds may be skipped, but not the first."""
    if 1 not in rounds:
        return "the first round is missing"
    for before, number in pairwise(sorted(rounds)):
        if strangers := rounds[number].keys() - rounds[before].keys():
            return f"{min(strangers)!r} has votes in round {number} and none in round {before}"
        if sum(rounds[number].values()) > sum(rounds[before].values()) + len(rounds[number]):
            return f"round {number} has more votes than round {before}"
        if sum(rounds[number].values()) < sum(rounds[before][name] for name in rounds[number]) * _LEAST_KEPT:
            return f"round {number} has too few votes to be running totals; give those, and not the transfers"
    return ""


def in_order(rounds: Mapping[int, Mapping[str, int]]) -> tuple[Round, ...]:
    return tuple(tuple(sorted(rounds[number].items())) for number in sorted(rounds))
