"""A night's final result, which only a review reads."""

from collections import Counter
from pathlib import Path

from forecaster.inputs.counts import parse_counts
from forecaster.inputs.files import read_file
from forecaster.inputs.totals import race_totals


def read_final(path: Path) -> dict[str, Counter[str]]:
    """Votes by race and candidate, from any table of counts."""
    final: dict[str, Counter[str]] = {}
    for (race, candidate), votes in race_totals(parse_counts(read_file(path), str(path))).items():
        final.setdefault(race, Counter())[candidate] = votes
    return final
