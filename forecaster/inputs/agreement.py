"""Makes an election's files agree with each other on race ids, and says where they do not."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from forecaster.election.election import Election
from forecaster.matching.ids import likely_match, match_units, unit_notes

_Value = TypeVar("_Value")

_MOST_NOTES = 20  # of one kind; more are nearly always the same fault again


def reconciled(election: Election) -> Election:
    """With race ids spelt as the list of races spells them, and with notes on what the files do not share."""
    ids = list(election.races or election.units)
    agreed = replace(
        election,
        units=_respelt(election.units, ids),
        baselines=_respelt(election.baselines, ids),
        history=_respelt(election.history, ids),
    )
    kinds = (_race_notes(election, ids), _unit_notes(agreed), _chamber_notes(election))
    return replace(agreed, notes=(*election.notes, *(note for kind in kinds for note in islice(kind, _MOST_NOTES))))


def _respelt(by_race: Mapping[str, _Value], ids: Sequence[str]) -> dict[str, _Value]:
    places = match_units(list(by_race), ids)
    return {own if place is None else ids[place]: by_race[own] for own, place in zip(by_race, places, strict=True)}


def _race_notes(election: Election, ids: Sequence[str]) -> Iterator[str]:
    listed = "the list of races" if election.races else "the list of units"
    files = {"list of units": election.units, "baseline": election.baselines, "history": election.history}
    for name, file in files.items():
        yield from unit_notes(list(file), ids, kind="race", source=f"the {name}", target=listed)


def _unit_notes(election: Election) -> Iterator[str]:
    for race_id in sorted(election.baselines.keys() & election.units.keys()):
        earlier, listed = election.baselines[race_id].unit.tolist(), election.units[race_id].id.tolist()
        if not set(earlier).issubset(listed):
            names = election.units[race_id].name.tolist()
            yield from unit_notes(earlier, listed, "unit", f"the baseline of '{race_id}'", "the list of units", names)


def _chamber_notes(election: Election) -> Iterator[str]:
    chambers = sorted({race.chamber for race in election.races.values()} - {""})
    for chamber in sorted(election.holdovers.keys() - set(chambers)):
        yield f"No race is in chamber '{chamber}'{likely_match(chamber, chambers)}, so its other seats are not used."
