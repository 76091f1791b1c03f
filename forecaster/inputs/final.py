"""A night's final result, which only a review reads."""

from collections import Counter, defaultdict
from pathlib import Path

from forecaster.inputs import spellings
from forecaster.inputs.tables.reader import read_file, read_table
from forecaster.matching.names import candidate_name

_COLUMNS = {
    "race": spellings.RACE,
    "unit": spellings.UNIT,
    "mode": spellings.MODE,
    "candidate": ("candidate name", "choice"),
    "votes": spellings.VOTES,
}


def read_final(path: Path) -> dict[str, Counter[str]]:
    """Votes by race and candidate: a race's own totals where it has them, or else the sum of its units or modes."""
    table = read_table(read_file(path), str(path), _COLUMNS, ("race", "candidate", "votes"))
    table.require("race", "candidate")
    race, candidate = spellings.one_spelling(table.column("race")), table.column("candidate")
    unit, mode = spellings.unit_ids(table.column("unit")), table.column("mode").map(spellings.mode_name)
    votes, columns = table.whole_numbers("votes", required=True), (race, unit, mode, candidate)
    rows = table.distinct_rows([column.codes for column in columns], {"votes": votes}, "race, unit and candidate")
    levels: defaultdict[str, defaultdict[tuple[bool, bool], Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for name, place, way, who, count in zip(*(each[rows].texts() for each in columns), votes[rows], strict=True):
        levels[name][bool(place), bool(way)][candidate_name(who)] += int(count)
    return {name: totals[min(totals)] for name, totals in levels.items()}
