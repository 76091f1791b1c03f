"""Cuts one race into the cells that add up to it, each a unit and a mode, whether or not they have reported."""

from collections.abc import Mapping

import numpy as np

from forecaster.matching.names import match_parties
from forecaster.model.arrays.gazetteer import UNKNOWN, WHOLE_RACE, Gazetteer
from forecaster.model.arrays.places import BLANK, Places
from forecaster.screening.cells import Cells
from forecaster.screening.known import Known
from forecaster.screening.roster import Roster

_USUAL_MODE = "election_day"


def cut_race(race: str, roster: Roster, cells: Cells, inputs: Known, by_unit: bool) -> Places:
    known, listed_rows = inputs.gazetteer(race), inputs.rows(race, sorted(roster.modes), roster)
    lists_only_some = by_unit and not roster.lists_empty_units
    trusts_inputs = lists_only_some and _has_all_units(listed_rows, known)
    may_grow = lists_only_some and not trusts_inputs and not roster.is_final_sheet
    units = _units(listed_rows, known, may_grow) if by_unit else {"": WHOLE_RACE}
    modes = _modes([roster.modes[unit] for unit in units if unit in roster.modes and (unit or not by_unit)], known)
    keys: list[tuple[int, str, int]] = []
    for at, unit in enumerate(units):
        listed = roster.modes.get(unit, ())
        whole = not modes or listed == {""} or (by_unit and not unit)
        own = [""] if whole else ["", *modes] if "" in listed else modes
        keys += [(at, mode, cells.row_of.get((race, unit, mode), BLANK)) for mode in own]
    unit_known = np.array(list(units.values()))
    cell_unit, cell_mode, cell_row = map(np.array, zip(*keys, strict=True))
    in_no_unit = (np.array(list(units)) == "")[cell_unit] & by_unit
    in_no_mode = (cell_mode == "") & (np.bincount(cell_unit)[cell_unit] > 1)
    baseline = np.zeros((len(keys), len(known.parties)))
    for mode, votes in known.baseline.items():
        chosen = (cell_mode == mode) & ~in_no_mode
        baseline[chosen] = votes[unit_known[cell_unit[chosen]]]
    return Places(
        race=race,
        ballot=roster.ballot,
        columns=[roster.columns[candidate.name] for candidate in roster.ballot],
        party_of=match_parties(roster.ballot, known.parties),
        known=known,
        may_grow=may_grow,
        trusts_inputs=trusts_inputs,
        unit_id=list(units),
        unit_known=unit_known,
        unit_row=np.array([cells.row_of.get((race, unit, ""), BLANK) for unit in units]),
        cell_unit=cell_unit,
        cell_mode=cell_mode.astype(object),
        cell_row=cell_row,
        cell_less=np.where(in_no_unit, cells.units_row.get(race, BLANK), cell_row),
        cell_unplaced=in_no_unit | in_no_mode,
        cell_baseline=baseline,
    )


def _has_all_units(rows: Mapping[str, int], known: Gazetteer) -> bool:
    """Inputs on other units than the feed's, such as regions for precincts, do not say how many it has."""
    return known.lists_all_units and bool(np.mean([row > WHOLE_RACE for unit, row in rows.items() if unit]) > 0.5)


def _units(rows: Mapping[str, int], known: Gazetteer, may_grow: bool) -> dict[str, int]:
    """Each unit's id, as the feed spells it where it has, and its row in `known`."""
    units = {**rows, "": UNKNOWN} if may_grow or "" in rows else dict(rows)
    matched = set(units.values()) - {UNKNOWN}
    if matched:  # else the inputs describe other units than the feed's, and would be counted twice
        units |= {unit: row for unit, row in known.row_of.items() if unit and row not in matched}
    names = [*known.row_of, ""]
    return dict(sorted(units.items(), key=lambda item: (known.group[item[1]], names[item[1]], item[0])))


def _modes(listed: list[set[str]], known: Gazetteer) -> list[str]:
    modes = set().union(*listed) - {""}
    if len(modes) == 1:  # the feed lists modes as they come, so there are more
        modes |= known.baseline.keys() - {""} or {_USUAL_MODE}
    elif set().union(*listed) == {"early", "mail"}:  # both are counted first, and no total holds the day's votes
        modes.add(_USUAL_MODE)
    elif modes & known.baseline.keys():  # mail is often listed last
        modes |= known.baseline.keys() & {"mail"}
    return sorted(modes)
