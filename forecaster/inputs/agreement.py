"""Makes an election's files agree with each other on the ids of races and units, and says where they do not."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import TypeVar

import numpy as np

from forecaster.election.election import Election
from forecaster.matching.ids import id_notes, likely_match, match_ids

_Value = TypeVar("_Value")
_MOST_NOTES = 20  # of one kind; more are nearly always the same fault again


def reconciled(election: Election) -> Election:
    """The election with ids spelt as its lists of races and of units spell them, and notes on what they lack."""
    ids, race_notes, unit_notes = list(election.races or election.units), list[str](), list[str]()
    listed = "the list of races" if election.races else "the list of units"

    def respelt(by_race: Mapping[str, _Value], name: str) -> dict[str, _Value]:
        found = match_ids(list(by_race), ids)
        race_notes.extend(id_notes(by_race, found, ids, "race", f"the {name}", listed))
        return {found.get(race, race): value for race, value in by_race.items()}

    units, baselines = respelt(election.units, "list of units"), respelt(election.baselines, "baseline")
    history = respelt(election.history, "history")
    for race in sorted(baselines.keys() & units.keys()):
        earlier, known = baselines[race].unit.tolist(), units[race].id.tolist()
        if not set(earlier).issubset(known):
            found = match_ids(sorted(set(earlier)), known, units[race].name.tolist())
            unit_notes += id_notes(earlier, found, known, "unit", f"the baseline of '{race}'", "the list of units")
            baselines[race] = replace(baselines[race], unit=np.array([found.get(own, own) for own in earlier], object))
    notes = (note for kind in (race_notes, unit_notes, _chamber_notes(election)) for note in islice(kind, _MOST_NOTES))
    return replace(election, units=units, baselines=baselines, history=history, notes=(*election.notes, *notes))


def _chamber_notes(election: Election) -> Iterator[str]:
    chambers = sorted({race.chamber for race in election.races.values()} - {""})
    for chamber in sorted(election.holdovers.keys() - set(chambers)):
        yield f"No race is in chamber '{chamber}'{likely_match(chamber, chambers)}, so its other seats are not used."
