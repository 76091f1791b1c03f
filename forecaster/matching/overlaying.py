"""Lays what the feeds and the config say of races and units over the user's files."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from forecaster.election.description import Place
from forecaster.election.election import Baseline, Election, Units
from forecaster.election.overlay import Overlay
from forecaster.matching.ids import match_ids
from forecaster.matching.race_ids import with_race_ids
from forecaster.matching.respelling import with_present_names

_NOWHERE = -1  # the row, past a column's end, that holds NaN


def overlaid(election: Election, overlay: Overlay, known: tuple[Overlay, Election] | None = None) -> Election:
    """`known` is another overlay and what it made of this election, which spares the races that the two share."""
    given, election = election, with_race_ids(election, overlay.ids)
    units, baselines = dict(election.units), dict(election.baselines)
    for race in sorted({*overlay.places, *overlay.baselines}):
        if known and _on_places(known[0], race) == _on_places(overlay, race):
            listed, past = known[1].units.get(race), known[1].baselines.get(race)
        else:
            own, contest = election.units.get(race), overlay.baselines.get(race)
            past = given.baselines.get(contest) if contest else election.baselines.get(race)
            listed = own or given.units.get(contest or "")
            listed, past = _joined(overlay.places.get(race, {}), listed, past, own is not None, contest is not None)
        if listed and race in overlay.fully_listed and not listed.whole:
            listed = replace(listed, whole=True)
        units |= {race: listed} if listed else {}
        baselines |= {race: past} if past else {}
    left_out = set(overlay.left_out)
    election = replace(
        election,
        races={race: value for race, value in election.races.items() if race not in left_out} | overlay.races,
        units=units,
        baselines=baselines,
        polls=tuple(poll for poll in election.polls if poll.race not in left_out),
        notes=(*election.notes, *overlay.notes),
    )
    return with_present_names(election)


def _on_places(overlay: Overlay, race: str) -> object:
    spellings = overlay.races[race].spellings if race in overlay.races else ()
    return overlay.ids, overlay.places.get(race), overlay.baselines.get(race), race in overlay.fully_listed, spellings


def _joined(
    places: Mapping[str, Place], units: Units | None, baseline: Baseline | None, own_units: bool, borrowed: bool
) -> tuple[Units | None, Baseline | None]:
    """The files say which units there are, where they list any. The feed fills their gaps, and spells their ids.

    A borrowed contest may be wider than the race, so only the race's own units are kept of it.
    """
    rows = _rows(units)
    earlier = sorted(set(baseline.unit.tolist()) - {""}) if baseline else []
    same = match_ids(earlier, list(rows), [place.name for place, _ in rows.values()])
    if not (borrowed and own_units):
        rows |= {unit: (Place(), _NOWHERE) for unit in earlier if unit not in same}
    lists_units = any(rows)
    names = [place.name for place in places.values()]
    as_fed = match_ids(list(rows), list(places), names, [place.name for place, _ in rows.values()])
    is_cut = borrowed and not own_units and any(as_fed)
    if lists_units and not any(as_fed) and not (borrowed and own_units):
        return units, baseline
    rows = {as_fed.get(unit, unit): row for unit, row in rows.items() if not is_cut or (unit and unit in as_fed)}
    for unit, place in places.items():
        if unit in rows or is_cut or not (lists_units and unit):
            own, row = rows.get(unit, (Place(), _NOWHERE))
            rows[unit] = own.over(place), row
    if baseline:
        spelt = {unit: as_fed.get(same.get(unit, unit), same.get(unit, unit)) for unit in ("", *earlier)}
        baseline = replace(baseline, unit=np.array([spelt[unit] for unit in baseline.unit.tolist()], object))
        if borrowed and earlier and any(rows):
            baseline = _within(baseline, rows.keys() - {""})
    return _units(rows, units, whole=lists_units and not is_cut) if rows else None, baseline


def _rows(units: Units | None) -> dict[str, tuple[Place, int]]:
    if units is None:
        return {}
    places = map(Place, units.name.tolist(), units.group.tolist(), np.nan_to_num(units.electorate).tolist())
    return {unit: (place, row) for row, (unit, place) in enumerate(zip(units.id.tolist(), places, strict=True))}


def _within(baseline: Baseline, units: set[str]) -> Baseline:
    kept = np.fromiter(map(units.__contains__, baseline.unit.tolist()), bool)
    if not kept.any():
        return baseline
    return baseline[kept]


def _units(rows: Mapping[str, tuple[Place, int]], given: Units | None, whole: bool) -> Units:
    ids = sorted(rows)
    name, group, electorate = zip(*(rows[unit][0] for unit in ids), strict=True)
    origins = [rows[unit][1] for unit in ids]
    covariates = {key: np.append(values, np.nan)[origins] for key, values in given.covariates.items()} if given else {}
    sizes = np.array([size or np.nan for size in electorate], float)
    return Units(np.array(ids, object), np.array(name, object), np.array(group, object), sizes, covariates, whole)
