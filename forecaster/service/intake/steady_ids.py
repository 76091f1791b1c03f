"""Keeps a race's id when a namesake comes into its file or leaves it: `Sheriff` does not become `Sheriff (Elm)`."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from forecaster.election.description import Description
from forecaster.election.lines import is_candidate
from forecaster.feeds.reading import Reading

_MARKS = re.compile(r"( \([^()]*\))+$")


def with_known_ids(reading: Reading, known: Mapping[str, Description]) -> Reading:
    """`known` is what the feed has said so far. Only the id is kept; the race's name does change."""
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
