"""Makes room in the ledger for new races, cells and candidates, and tells a new unit from a respelt one."""

from collections.abc import Collection, Iterator
from itertools import groupby, repeat
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from forecaster.election.arrays import Ints
from forecaster.election.report import Counts, further
from forecaster.matching.misspellings import earlier_spelling, numbers_in
from forecaster.matching.names import match_parties
from forecaster.model.arrays.reporting_units import BLANK, UNKNOWN
from forecaster.screening import limits
from forecaster.screening.cells import PRECINCTS, REPORTING, STATUS, Cells
from forecaster.screening.extra_digits import UsualShares
from forecaster.screening.race_listing import RaceInputs, RaceListing

_GOES_ON = 0.9  # of each figure, which leaves room for a correction


def add_candidates(counts: Counts, cells: Cells, listings: dict[str, RaceListing], now: float) -> Ints:
    """The column of each of the report's rows."""
    entries = list(
        zip(*(own.tolist() for own in (counts.race, counts.candidate, counts.party, counts.test)), strict=True)
    )
    column_of = {}
    for entry in sorted(set(entries)):
        race, name, party, test = entry
        listing = listings.get(race) or listings.setdefault(race, RaceListing(listed_at=now))
        listing.add_candidate(name, party, test)
        column_of[entry] = listing.columns[name]
    cells.widen(max(column_of.values()) + 1)
    return np.fromiter(map(column_of.__getitem__, entries), np.int64, len(entries))


def add_cells(
    counts: Counts, cells: Cells, listings: dict[str, RaceListing], inputs: RaceInputs, now: float
) -> tuple[Ints, dict[str, set[str]]]:
    """The ledger's row for each of the report's, and by race the new units of feeds that already had some."""
    new_units: dict[str, set[str]] = {}
    keys = list(zip(counts.race.tolist(), counts.unit.tolist(), counts.mode.tolist(), strict=True))
    rows = np.fromiter(map(cells.row_of.get, keys, repeat(BLANK)), np.int64, len(keys))
    if not (unlisted := (~cells.listed[rows]).nonzero()[0].tolist()):
        return rows, new_units
    for race, own in groupby(sorted({keys[at] for at in unlisted}), itemgetter(0)):
        listing, keys_in_race = listings[race], [key[1:] for key in own]
        added = {unit for unit, _ in keys_in_race if unit} - listing.modes.keys()
        if added and (later := listing.add_units(added, inputs.election.parts.get(race, {}), now)):
            new_units[race] = later
        for unit, mode in keys_in_race:
            listing.modes.setdefault(unit, set()).add(mode)
        listing.version += 1
        if made := cells.add(race, keys_in_race):
            cells.known_size[made] = inputs.sizes(race, [cells.keys[row][1] for row in made], listing)
            cells.rehearsal_ends[made] = inputs.rehearsal_ends(race)
            cells.closes[made] = inputs.closes(race)
        listing.note_if_final(cells, race)
    rows[unlisted] = [cells.row_of[keys[at]] for at in unlisted]
    cells.listed[rows] = True
    return rows, new_units


def usual_shares(cells: Cells, listings: dict[str, RaceListing], inputs: RaceInputs, row: int) -> UsualShares:
    """A cell's usual shares: those of its baseline, or else of its race's other units."""
    race, unit, mode = cells.keys[row]
    listing, reference, shares = listings[race], inputs.reference(race), np.full(cells.votes.shape[1], np.nan)
    place = inputs.rows(race, [unit], listing)[unit]
    earlier = reference.baseline.get(mode, reference.baseline[""])[place]
    for (name, _), party in zip(listing.ballot, match_parties(listing.ballot, reference.parties), strict=True):
        if party is not None and earlier[party] > 0:
            shares[listing.columns[name]] = earlier[party] / earlier.sum()
    if np.isfinite(shares).sum() > 1:
        return UsualShares(shares, limits.DIGIT_ODDS, cells.pooled[row])
    elsewhere = cells.parts[cells.root[row]] - cells.totals(np.array([row]))[0]
    is_telling = unit and elsewhere.sum() >= limits.DIGIT_GAIN
    shares = elsewhere / elsewhere.sum() if is_telling else shares * np.nan
    return UsualShares(shares, limits.DIGIT_ODDS_AMONG_PLACES, cells.pooled[row])


def note_empty_units(rows: Ints, cells: Cells, listings: dict[str, RaceListing]) -> None:
    """Notes feeds that list units before they report. A unit that falls to zero does not show that."""
    for row in rows[~cells.reported[rows].any(axis=1)].tolist():
        race, unit, _ = cells.keys[row]
        if unit and not (part := listings[race].part_of[unit]).lists_empty_units:
            progress = cells.reported_progress[row]
            if not (cells.votes[row].any() or progress[REPORTING] > 0 or progress[STATUS] > 0):
                part.lists_empty_units, part.is_final_sheet = True, False
                listings[race].version += 1


class Respelling(NamedTuple):
    old: str
    new: str
    is_sure: bool


def respellings(
    race: str,
    new_units: Collection[str],
    reported: Collection[int],
    cells: Cells,
    listing: RaceListing,
    inputs: RaceInputs,
) -> Iterator[Respelling]:
    """The new units that may be earlier ones respelt. `reported` is the rows that have votes in the same report."""
    for unit in sorted(listing.modes.keys() - listing.indexed - {"", *new_units}):
        listing.indexed.add(unit)
        listing.by_numbers.setdefault(numbers_in(unit), []).append(unit)
    for new in sorted(new_units):
        part = listing.part_of[new]
        earlier = [unit for unit in listing.by_numbers.get(numbers_in(new), ()) if unit in part.units and unit != new]
        old, is_same = earlier_spelling(new, earlier)
        if not old:
            continue
        rows, own = cells.rows_of_unit(race, old, listing.modes[old]), cells.rows_of_unit(race, new, listing.modes[new])
        first, second = inputs.rows(race, [old, new], listing).values()
        if any(row in reported for row in rows) or (UNKNOWN not in (first, second) and first != second):
            continue
        before, after = cells.totals(np.array(rows[:1]))[0], _reported(cells, own)
        if not after.any() or (after < _GOES_ON * before).any():
            continue
        was, now = cells.progress[rows[0]], cells.reported_progress[own[0]]
        has_vanished = before.any() and not cells.reported[rows].any()
        if has_vanished or (before == after).all():
            yield Respelling(old, new, True)
        elif is_same or not (was[PRECINCTS] > 0 and now[PRECINCTS] > 0 and was[PRECINCTS] != now[PRECINCTS]):
            carries_on = was[REPORTING] < was[PRECINCTS] == now[PRECINCTS] and not was[STATUS] > 0
            yield Respelling(old, new, bool((is_same and not was[STATUS] > 0) or part.lists_empty_units or carries_on))


def _reported(cells: Cells, rows: list[int]) -> Ints:
    return np.asarray(further(cells.reported[rows[0]], cells.reported[rows[1:]].sum(axis=0)))
