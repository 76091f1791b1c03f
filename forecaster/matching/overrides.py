"""Lays what the feeds and the config say of races and units over the user's files, under the feeds' ids."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import TypeVar

import numpy as np

from forecaster.election.election import Baseline, Election, Units
from forecaster.election.metadata import Overrides, UnitInfo
from forecaster.matching.candidates import with_present_names
from forecaster.matching.ids import match_ids

_NOWHERE = -1  # the row, past a column's end, that holds NaN
Value = TypeVar("Value")


def with_overrides(
    election: Election, overrides: Overrides, known: tuple[Overrides, Election] | None = None
) -> Election:
    """The election under these overrides. `known` is earlier ones and their result, to spare unchanged races."""
    given, election = election, with_race_ids(election, overrides.ids)
    units, baselines = dict(election.units), dict(election.baselines)
    fully_listed = set(overrides.fully_listed)
    known = known if known and known[0].ids == overrides.ids else None
    relisted = fully_listed.symmetric_difference(known[0].fully_listed if known else ())
    for race in sorted({*overrides.places, *overrides.baselines}):
        if known and race not in relisted and _on_places(known[0], race) == _on_places(overrides, race):
            listed, past = known[1].units.get(race), known[1].baselines.get(race)
        else:
            own, contest = election.units.get(race), overrides.baselines.get(race)
            past = given.baselines.get(contest) if contest else election.baselines.get(race)
            listed = own or given.units.get(contest or "")
            listed, past = _joined(overrides.places.get(race, {}), listed, past, own is not None, contest is not None)
        if listed and race in fully_listed and not listed.whole:
            listed = _as_whole(listed)
        units |= {race: listed} if listed else {}
        baselines |= {race: past} if past else {}
    left_out = set(overrides.left_out)
    election = replace(
        election,
        races={race: value for race, value in election.races.items() if race not in left_out} | overrides.races,
        units=units,
        baselines=baselines,
        polls=tuple(poll for poll in election.polls if poll.race not in left_out),
        notes=(*election.notes, *overrides.notes),
        parts={**election.parts, **overrides.parts},
    )
    return with_present_names(election)


@lru_cache(16)
def _as_whole(units: Units) -> Units:
    return replace(units, whole=True)


def _on_places(overrides: Overrides, race: str) -> object:
    spellings = overrides.races[race].spellings if race in overrides.races else ()
    return overrides.places.get(race), overrides.baselines.get(race), spellings


def _joined(
    places: Mapping[str, UnitInfo], units: Units | None, baseline: Baseline | None, own_units: bool, borrowed: bool
) -> tuple[Units | None, Baseline | None]:
    """Joins a race's units and baseline with the feed's units, which fill their gaps and spell their ids.

    A borrowed contest may be wider than the race, so only the race's own units are kept of it.
    """
    rows = _rows(units)
    earlier = sorted(set(baseline.unit.tolist()) - {""}) if baseline else []
    same = match_ids(earlier, list(rows), [place.name for place, _ in rows.values()])
    if not (borrowed and own_units):
        rows |= {unit: (UnitInfo(), _NOWHERE) for unit in earlier if unit not in same}
    lists_units = any(rows)
    names = [place.name for place in places.values()]
    as_fed = match_ids(list(rows), list(places), names, [place.name for place, _ in rows.values()])
    is_cut = borrowed and not own_units and any(as_fed)
    if lists_units and not any(as_fed) and not (borrowed and own_units):
        return units, baseline
    rows = {as_fed.get(unit, unit): row for unit, row in rows.items() if not is_cut or (unit and unit in as_fed)}
    for unit, place in places.items():
        if unit in rows or is_cut or not (lists_units and unit):
            own, row = rows.get(unit, (UnitInfo(), _NOWHERE))
            rows[unit] = own.over(place), row
    if baseline:
        spelt = {unit: as_fed.get(same.get(unit, unit), same.get(unit, unit)) for unit in ("", *earlier)}
        baseline = replace(baseline, unit=np.array([spelt[unit] for unit in baseline.unit.tolist()], object))
        if borrowed and earlier and any(rows):
            baseline = _within(baseline, rows.keys() - {""})
    return _units(rows, units, whole=lists_units and not is_cut) if rows else None, baseline


def _rows(units: Units | None) -> dict[str, tuple[UnitInfo, int]]:
    if units is None:
        return {}
    places = map(UnitInfo, units.name.tolist(), units.group.tolist(), np.nan_to_num(units.electorate).tolist())
    return {unit: (place, row) for row, (unit, place) in enumerate(zip(units.id.tolist(), places, strict=True))}


def _within(baseline: Baseline, units: set[str]) -> Baseline:
    kept = np.fromiter(map(units.__contains__, baseline.unit.tolist()), bool)
    if not kept.any():
        return baseline
    return baseline[kept]


def _units(rows: Mapping[str, tuple[UnitInfo, int]], given: Units | None, whole: bool) -> Units:
    return _new_units(rows, given, whole) if given or any(rows) else _whole_race(rows[""][0], whole)


@lru_cache(1024)
def _whole_race(place: UnitInfo, whole: bool) -> Units:
    """Thousands of local races may have only a total, and share all that is worked out from it."""
    return _new_units({"": (place, _NOWHERE)}, None, whole)


def _new_units(rows: Mapping[str, tuple[UnitInfo, int]], given: Units | None, whole: bool) -> Units:
    ids = sorted(rows)
    name, group, electorate = zip(*(rows[unit][0] for unit in ids), strict=True)
    origins = [rows[unit][1] for unit in ids]
    covariates = {key: np.append(values, np.nan)[origins] for key, values in given.covariates.items()} if given else {}
    sizes = np.array([size or np.nan for size in electorate], float)
    return Units(np.array(ids, object), np.array(name, object), np.array(group, object), sizes, covariates, whole)


def race_ids(election: Election) -> list[str]:
    tables = (election.races, election.units, election.baselines, election.history, election.rounds)
    return sorted({race for table in tables for race in table} | {poll.race for poll in election.polls} - {""})


def feed_race_ids(election: Election, feed_races: Iterable[str]) -> dict[str, str]:
    """For each race of the inputs that a feed lists, the feed's id."""
    return {known: race for race, known in match_ids(sorted(feed_races), race_ids(election)).items()}


def with_race_ids(election: Election, new: Mapping[str, str]) -> Election:
    if not new:
        return election

    def respelt(table: Mapping[str, Value]) -> dict[str, Value]:
        return {new.get(race, race): value for race, value in table.items()}

    return replace(
        election,
        races={race: replace(value, id=race) for race, value in respelt(election.races).items()},
        units=respelt(election.units),
        baselines=respelt(election.baselines),
        history=respelt(election.history),
        rounds=respelt(election.rounds),
        parts=respelt(election.parts),
        polls=tuple(replace(poll, race=new.get(poll.race, poll.race)) for poll in election.polls),
    )
