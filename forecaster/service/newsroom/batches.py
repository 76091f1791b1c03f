"""What is known of the votes that a race gained between two fits: where they came from, and how they should split."""

from typing import NamedTuple

import numpy as np

from forecaster.election.arrays import Floats, Ints
from forecaster.model.arrays.places import Places
from forecaster.model.figures.breakdown import RaceFit

_MOSTLY = 0.6  # of a batch, for it to be named after one place


class Expectation(NamedTuple):
    split: Floats | None = None  # per cent, as the earlier fit expected of those places and modes
    source: str = ""  # such as "Elm County, absentee", "mostly Elm County" or "14 places"


def expectation(before: RaceFit, after: RaceFit, candidates: list[str]) -> Expectation:
    """The split is in the order of `candidates`. Nothing is known unless both fits had just those."""
    if not set(before.names) == set(after.names) == set(candidates):
        return Expectation()
    rows, was_shown = _earlier_rows(before.places, after.places), before.shown
    known = (rows >= 0) & was_shown[rows]
    rise = np.maximum(after.counted - before.counted[rows] * known, 0)
    if not len(moved := rise.nonzero()[0]):
        return Expectation()
    source = _source(after.places, moved, rise[moved])
    if not len(moved := moved[known[moved]]):
        # The first breakdown of votes that were counted as one total is no batch.
        return Expectation(None, source if was_shown.sum() > 1 or not before.counted.any() else "")
    split = rise[moved] @ before.rest_shares(rows[moved]) / rise[moved].sum()
    return Expectation(split[before.order(candidates)], source)


def _earlier_rows(before: Places, after: Places) -> Ints:
    """Each cell's place among the earlier ones, or -1."""
    if after.has_cells_of(before):
        return np.arange(len(after.cell_unit))
    row_of = {key: row for row, key in enumerate(_keys(before))}
    return np.array([row_of.get(key, -1) for key in _keys(after)])


def _keys(places: Places) -> list[tuple[str, str]]:
    units = (places.unit_id[unit] for unit in places.cell_unit.tolist())
    return list(zip(units, places.cell_mode.tolist(), strict=True))


def _source(places: Places, cells: Ints, rise: Floats) -> str:
    units, modes = places.cell_unit[cells], set(places.cell_mode[cells].tolist())
    by_unit, top = np.bincount(units, rise), units[rise.argmax()]
    name = places.unit_names.get(places.unit_id[top]) or places.unit_id[top]
    if (count := np.count_nonzero(by_unit)) > 1:
        name = f"mostly {name}" if name and by_unit[top] >= _MOSTLY * rise.sum() else f"{count:,} places"
    return ", ".join(filter(None, [name, modes.pop().replace("_", " ") if len(modes) == 1 else ""]))
