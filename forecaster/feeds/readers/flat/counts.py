"""Adds a flat file's lines up to one row a race, unit, mode and candidate."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.feeds.cleaning.rows import Rows
from forecaster.feeds.collector import stamp_of
from forecaster.feeds.readers.flat.keys import FlatUnits
from forecaster.inputs import spellings
from forecaster.inputs.settings.feeds import Columns
from forecaster.inputs.tables.columns import Column, Table, groups
from forecaster.inputs.tables.damage import Damage

_STATUSES = ("", "complete", "certified")
_RANKS = {status: rank for rank, status in enumerate(_STATUSES)}


@dataclass(frozen=True, slots=True, eq=False)
class FlatVotes:
    """Lines of a file, with all that places them."""

    row: Ints
    race: Column
    county: Column
    listed: Column
    unit: Column
    mode: Column  # of the row, in a file with a column of modes
    candidate: Column
    party: Column
    printed: Column  # the name and party on this line of the ballot
    by_mode: Floats  # (lines, modes): all modes first; NaN where blank

    def __getitem__(self, lines: Bools | Ints) -> Self:
        chosen = lines.nonzero()[0] if lines.dtype == bool else lines
        *keys, by_mode = (getattr(self, field.name) for field in fields(self))
        return type(self)(*(key[chosen] for key in keys), by_mode.take(chosen, axis=0))  # type: ignore[call-arg]

    def merged(self, keys: list[Column], how: np.ufunc = np.add) -> Self:
        firsts, group = groups(*(key.codes for key in keys))
        return replace(self[firsts], by_mode=reduced(self.by_mode, group, how))

    def totalled(self) -> Self:
        by_mode, is_blank = self.by_mode.copy(), np.isnan(self.by_mode[:, 0])
        by_mode[is_blank, 0] = np.nansum(by_mode[is_blank, 1:], axis=1)
        return replace(self, by_mode=by_mode)


def reduced(values: Floats, group: Ints, how: np.ufunc) -> Floats:
    """Each group's sum, largest or smallest; NaN only if all of it is."""
    known, result = ~np.isnan(values), np.full((group.max(initial=-1) + 1, *values.shape[1:]), np.nan)
    for place in np.ndindex(values.shape[1:]):
        rows, column = known[:, *place].nonzero()[0], result[:, *place]
        if how is np.add:
            column[group[rows]] = 0
        how.at(column, group[rows], values[:, *place][rows])
    return result


def rows_of(
    table: Table, columns: Columns, places: FlatUnits, lines: FlatVotes, modes: list[str], damage: Damage
) -> Rows:
    stamps = _stamps(table, columns, damage)
    lines = _newest(lines, stamps) if "time" in table else lines
    own = parts = lines[~places.subtotal[lines.row]]
    if not columns.add_repeats:
        own = _without_repeats(table, own, damage)
    own = own.merged([own.race, own.county, own.listed, own.candidate]).totalled()
    _fill_buckets(own, places, modes)
    cells = _without_impossible_modes(own.merged([own.race, own.unit, own.candidate]))
    whole = _race_totals(own, lines[places.subtotal[lines.row]], columns)
    cells = _joined(cells, whole[~np.isin(whole.race.codes, cells.race.codes[~cells.unit.where(bool)])])
    cells = cells[np.lexsort((cells.row, cells.race.codes.astype(np.int64)))]

    line, mode = np.nonzero(~np.isnan(cells.by_mode))
    race, unit, candidate = cells.race[line], cells.unit[line], cells.candidate[line]
    progress = _progress(table, parts, modes, damage)
    if columns.level == "county" and "unit" in table and "precincts_total" not in table:
        progress = _with_units_counted(progress, own[~places.bucket[own.row] & own.listed.where(bool)], modes)
    expected, reporting, precincts, status = _looked_up(*progress, _cell(race, unit, mode, modes)).T
    details = {
        "expected_votes": np.where(expected > 0, expected, np.nan),
        "precincts_reporting": reporting,
        "precincts_total": precincts,
        "status": np.array(_STATUSES, object)[np.nan_to_num(status).astype(int)],
        "stamp": stamps[cells.row[line]],
        "test": np.isin(race.codes, lines.race.codes[damage.tests(table)[lines.row]]),
    }
    mode_names, votes = Column(modes, mode.astype(np.int32)), cells.by_mode[line, mode]
    return Rows(race, unit, mode_names, candidate, cells.party[line], votes, np.arange(len(line)), details)


def _stamps(table: Table, columns: Columns, damage: Damage) -> Floats:
    stamps: Floats = table.parsed("time", lambda text: stamp_of(text, columns.zone or "", columns.day_first), float)
    if np.isnan(stamps).all():
        damage.note(table, table.column("time").where(bool) & (np.arange(len(table)) == 0), "is not a time", "time")
    return stamps


def _newest(lines: FlatVotes, stamps: Floats) -> FlatVotes:
    """Two files of one feed may give the same place as of different times."""
    place = groups(lines.race.codes, lines.county.codes, lines.listed.codes, lines.mode.codes, lines.candidate.codes)[1]
    is_older = stamps[lines.row] < reduced(stamps[lines.row], place, np.fmax)[place]
    return lines[~is_older] if is_older.any() else lines


def _pair(race: Column, other: Column) -> Ints:
    return race.codes.astype(np.int64) * len(other.values) + other.codes


def _cell(race: Column, unit: Column, mode: Ints | int, modes: list[str]) -> Ints:
    return np.asarray(_pair(race, unit) * len(modes) + mode)


def _without_repeats(table: Table, lines: FlatVotes, damage: Damage) -> FlatVotes:
    keys = [lines.race, lines.county, lines.listed, lines.mode, lines.candidate, lines.printed]
    firsts, line = groups(*(key.codes for key in keys))
    if len(firsts) == len(line):
        return lines
    return replace(lines, by_mode=damage.agreed(table.select(lines.row), line, lines.by_mode))[np.sort(firsts)]


def _fill_buckets(own: FlatVotes, places: FlatUnits, modes: list[str]) -> None:
    """A bucket's name gives the mode that its columns do not."""
    unsplit = ~(own.by_mode[:, 1:] > 0).any(axis=1)
    for place, mode in enumerate(modes[1:], 1):
        lines = unsplit & places.bucket_mode.where(mode.__eq__)[own.row]
        own.by_mode[lines, place] = own.by_mode[lines, 0]


def _without_impossible_modes(cells: FlatVotes) -> FlatVotes:
    """Drops modes that add up to more than their total, as they overlap or are wrong."""
    place = groups(cells.race.codes, cells.unit.codes)[1]
    excess = np.nan_to_num(cells.by_mode[:, 1:], posinf=0).sum(axis=1) > cells.by_mode[:, 0]
    cells.by_mode[np.isin(place, place[excess]), 1:] = np.nan
    return cells


def _race_totals(own: FlatVotes, subtotals: FlatVotes, columns: Columns) -> FlatVotes:
    """For races with subtotals: the sum of their units, and of whatever a county's total has beyond its own."""
    own = own[np.isin(own.race.codes, subtotals.race.codes)]
    subtotals = replace(subtotals, by_mode=np.where(np.isinf(subtotals.by_mode), np.nan, subtotals.by_mode))
    person = [subtotals.race, subtotals.county, subtotals.listed, subtotals.candidate]
    stated = subtotals.merged([*person, subtotals.printed], np.fmax).totalled()
    stated = stated.merged([stated.race, stated.county, stated.listed, stated.candidate])
    stated = stated.merged([stated.race, stated.county, stated.candidate], np.fmax)
    added = own.merged([own.race, own.county, own.candidate])
    both = _joined(added, stated)
    key = groups(both.race.codes, both.county.codes, both.candidate.codes)[1]
    size = len(added.row)
    claimed = _looked_up(key[size:], np.c_[stated.by_mode[:, 0], stated.listed.where(bool)], key[:size])
    # In a transcribed file, a small count with no precinct is votes of its own and no total.
    apart = columns.blank_is_unknown & (claimed[:, 1] == 0) & (2 * claimed[:, 0] < added.by_mode[:, 0])
    total = np.where(apart, added.by_mode[:, 0] + claimed[:, 0], np.fmax(added.by_mode[:, 0], claimed[:, 0]))
    by_mode = np.c_[total, np.full_like(added.by_mode[:, 1:], np.nan)]
    whole = replace(added, by_mode=by_mode, unit=replace(added.unit, codes=np.zeros_like(added.unit.codes)))
    return whole.merged([whole.race, whole.candidate])


def _joined(first: FlatVotes, second: FlatVotes) -> FlatVotes:
    def both(one: Any, other: Any) -> Any:
        return replace(one, codes=np.r_[one.codes, other.codes]) if isinstance(one, Column) else np.r_[one, other]

    return FlatVotes(*(both(getattr(first, field.name), getattr(second, field.name)) for field in fields(FlatVotes)))


def _progress(table: Table, lines: FlatVotes, modes: list[str], damage: Damage) -> tuple[Ints, Floats]:
    """Each cell's expected votes, precincts in, precincts and status. Any one of a place's rows may give them."""
    names = ("expected_votes", "precincts_reporting", "precincts_total")
    status = table.parsed("status", lambda text: _RANKS.get(spellings.status_name(text), 0), float)
    signs = np.column_stack([*(damage.number(table, name) for name in names), status])
    listed = replace(lines, by_mode=signs[lines.row])
    listed = listed.merged([lines.race, lines.county, lines.listed, lines.mode], np.fmax)
    place = np.array([modes.index(name) for name in listed.mode.values], np.int64)[listed.mode.codes]
    cells, group = np.unique(_cell(listed.race, listed.unit, place, modes), return_inverse=True)
    return cells, np.c_[reduced(listed.by_mode[:, :3], group, np.add), reduced(listed.by_mode[:, 3], group, np.fmin)]


def _with_units_counted(progress: tuple[Ints, Floats], real: FlatVotes, modes: list[str]) -> tuple[Ints, Floats]:
    """A county that is added up from precincts has as many in as have votes, on the day where the file tells."""
    on_the_day = real.by_mode[:, modes.index("election_day")]
    votes = np.where(np.isnan(on_the_day), real.by_mode[:, 0], on_the_day)
    firsts, unit = groups(real.race.codes, real.county.codes, real.listed.codes)
    cells, group = np.unique(_cell(real.race, real.unit, 0, modes)[firsts], return_inverse=True)
    counted = np.c_[np.bincount(group, reduced(votes, unit, np.fmax) > 0), np.bincount(group)]
    progress[1][:, 1:3] = _looked_up(cells, counted, progress[0])
    return progress


def _looked_up(keys: Ints, values: Floats, wanted: Ints) -> Floats:
    """The values of some keys, among `keys` that are sorted; NaN where one is missing."""
    place = np.searchsorted(keys, wanted)
    place[np.append(keys, -1)[place] != wanted] = len(keys)
    return np.asarray(np.vstack([values, np.full(values.shape[1], np.nan)])[place])
