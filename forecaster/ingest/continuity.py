"""Keeps a reply consistent with its feed's earlier ones: a total stays left out, and a race whole, under its id."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from forecaster.election.metadata import Description
from forecaster.election.race import PLACES_RECEIVED, is_candidate
from forecaster.feeds.cleaning.steps import without_units
from forecaster.feeds.reading import Reading
from forecaster.ingest.latest_counts import LatestCounts

_NEAR = 1.5  # times the rest, or as far below
_MARKS = re.compile(r"( \([^()]*\))+$")


def without_lapsed_totals(
    reading: Reading, lines: Collection[tuple[str, str]], units: Collection[tuple[str, str]]
) -> Reading:
    """Leaves out the `lines` and `units` that summed the rest earlier. That may be chance, so nobody is projected."""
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


def without_new_slices(reading: Reading, known: Mapping[str, Description], latest: LatestCounts) -> Reading:
    """Keeps a race whole once it has had votes with every file in. One that fails later leaves its counts standing."""
    lacking = {race.id for race in reading.races if race.slice_of == PLACES_RECEIVED and race.id in known}
    if not (whole := {race for race in lacking if (earlier := known[race].race) and not earlier.slice_of}):
        return reading
    keys = latest.keys_in(whole)
    whole = {
        key[0] for key, votes in zip(keys.values(), latest.votes(np.array([*keys], int)), strict=True) if votes > 0
    }
    return replace(reading, races=[replace(race, slice_of="") if race.id in whole else race for race in reading.races])


def with_known_ids(reading: Reading, known: Mapping[str, Description]) -> Reading:
    """Keeps a race's id when a namesake comes or goes: `Sheriff` does not become `Sheriff (Elm)`. Its name may."""
    listed = {race.id for race in reading.races}
    new = [race.id for race in reading.races if race.id not in known or not known[race.id].race]
    absent: dict[str, list[str]] = {}
    for race, said in known.items() if new else ():
        if said.candidates and race not in listed:
            absent.setdefault(_MARKS.sub("", race), []).append(race)
    counts, ids = reading.counts, {}
    for race in new if absent else ():
        if earlier := absent.get(_MARKS.sub("", race)):
            own = counts[counts.race == race]
            names, units = set(filter(is_candidate, own.candidate)), set(own.unit)
            for old in earlier:
                said = known[old]
                is_marked = race.startswith(f"{old} (") or old.startswith(f"{race} (")
                shared = names.intersection(said.candidates)
                if is_marked and 2 * len(shared) > len(names) and not units.isdisjoint(said.places):
                    ids[race] = old
                    earlier.remove(old)
                    break
    if not ids:
        return reading
    return replace(
        reading,
        counts=replace(counts, race=np.array([ids.get(race, race) for race in counts.race.tolist()], object)),
        races=[replace(race, id=ids.get(race.id, race.id)) for race in reading.races],
        units={ids.get(race, race): units for race, units in reading.units.items()},
    )
