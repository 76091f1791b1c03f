"""Keeps out a line or place that was shown to be a total, while a slip or a delay spoils its sum."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from forecaster.feeds.reading import Reading
from forecaster.feeds.sorting.steps import without_units

_NEAR = 1.5  # times the rest, or as far below


def without_lapsed_totals(
    reading: Reading, lines: Collection[tuple[str, str]], units: Collection[tuple[str, str]]
) -> Reading:
    """`lines` and `units` summed the rest in an earlier reply. As that could have been chance, nobody is projected."""
    counts, doubts = reading.counts, {}
    kept = np.ones(len(counts), bool)
    for column, earlier, now in (
        (counts.candidate, lines, reading.summing_lines),
        (counts.unit, units, reading.summing_units),
    ):
        for race, name in sorted(set(earlier).difference(now)):
            in_race = counts.race == race
            own = in_race & (column == name)
            rest = in_race & ~own & ((counts.unit != "") | (column is counts.candidate))
            votes, others = counts.votes[own].sum(), counts.votes[rest].sum()
            if votes and (not rest.any() or others / _NEAR <= votes <= others * _NEAR):
                kept &= ~own
                doubts[race] = (
                    f"{name!r} was the total of the rest and no longer is, so a count may be wrong. It is left out. "
                    "Mend the file, or set `confirmed = true` on the race."
                )
    if not doubts:
        return reading
    races = {race.id: race for race in reading.races}
    # A feed that describes no race could never take the sentence back.
    races |= {race: replace(races[race], ambiguity=sentence) for race, sentence in doubts.items() if race in races}
    listed = set(zip(counts.race[~kept], counts.unit[~kept], strict=True)).intersection(units)
    places = {
        race: without_units(own, {unit for whose, unit in listed if whose == race}) if race in doubts else own
        for race, own in reading.units.items()
    }
    return replace(reading, counts=counts[kept], races=list(races.values()), units=places)
