"""Finds a report's place in the ledger's arrays, making room for races, cells and candidates that are new."""

from itertools import groupby, repeat
from operator import itemgetter

import numpy as np

from forecaster.election.arrays import Ints
from forecaster.election.report import Counts
from forecaster.matching.names import match_parties
from forecaster.model.arrays.places import BLANK
from forecaster.screening import limits
from forecaster.screening.cells import REPORTING, STATUS, Cells
from forecaster.screening.digits import Usual
from forecaster.screening.known import Known
from forecaster.screening.roster import Roster


def enrol_candidates(counts: Counts, cells: Cells, rosters: dict[str, Roster], now: float) -> Ints:
    """The column of each of the report's rows."""
    entries = list(
        zip(*(own.tolist() for own in (counts.race, counts.candidate, counts.party, counts.test)), strict=True)
    )
    column_of = {}
    for entry in sorted(set(entries)):
        race, name, party, test = entry
        roster = rosters.get(race) or rosters.setdefault(race, Roster(listed_at=now))
        roster.enrol(name, party, test)
        column_of[entry] = roster.columns[name]
    cells.widen(max(column_of.values()) + 1)
    return np.fromiter(map(column_of.__getitem__, entries), np.int64, len(entries))


def enrol_cells(
    counts: Counts, cells: Cells, rosters: dict[str, Roster], known: Known
) -> tuple[Ints, dict[str, set[str]]]:
    """The ledger's row for each of the report's, and the units that are new in races that already had some."""
    new_units: dict[str, set[str]] = {}
    keys = list(zip(counts.race.tolist(), counts.unit.tolist(), counts.mode.tolist(), strict=True))
    rows = np.fromiter(map(cells.row_of.get, keys, repeat(BLANK)), np.int64, len(keys))
    if not (unlisted := (~cells.listed[rows]).nonzero()[0].tolist()):
        return rows, new_units
    for race, own in groupby(sorted({keys[at] for at in unlisted}), itemgetter(0)):
        roster, places = rosters[race], [key[1:] for key in own]
        if added := {unit for unit, _ in places if unit} - roster.modes.keys():
            if roster.listings:
                new_units[race] = added
            roster.listings += 1
        for unit, mode in places:
            roster.modes.setdefault(unit, set()).add(mode)
        roster.version += 1
        if made := cells.add(race, places):
            cells.known_size[made] = known.sizes(race, [cells.keys[row][1] for row in made], roster)
            cells.rehearsal_ends[made] = known.rehearsal_ends(race)
            cells.closes[made] = known.closes(race)
    rows[unlisted] = [cells.row_of[keys[at]] for at in unlisted]
    cells.listed[rows] = True
    return rows, new_units


def usual_shares(cells: Cells, rosters: dict[str, Roster], known: Known, row: int) -> Usual:
    """Those of the cell's baseline, or else of its race's other places."""
    race, unit, mode = cells.keys[row]
    roster, gazetteer, shares = rosters[race], known.gazetteer(race), np.full(cells.votes.shape[1], np.nan)
    place = known.rows(race, [unit], roster)[unit]
    earlier = gazetteer.baseline.get(mode, gazetteer.baseline[""])[place]
    for (name, _), party in zip(roster.ballot, match_parties(roster.ballot, gazetteer.parties), strict=True):
        if party is not None and earlier[party] > 0:
            shares[roster.columns[name]] = earlier[party] / earlier.sum()
    if np.isfinite(shares).sum() > 1:
        return Usual(shares, limits.DIGIT_ODDS, cells.pooled[row])
    elsewhere = cells.parts[cells.root[row]] - cells.totals(np.array([row]))[0]
    is_telling = unit and elsewhere.sum() >= limits.DIGIT_GAIN
    shares = elsewhere / elsewhere.sum() if is_telling else shares * np.nan
    return Usual(shares, limits.DIGIT_ODDS_AMONG_PLACES, cells.pooled[row])


def note_empty_units(rows: Ints, cells: Cells, rosters: dict[str, Roster]) -> None:
    """A unit that falls to zero has reported before, so it does not show that the feed lists those that have not."""
    for row in rows[~cells.reported[rows].any(axis=1)].tolist():
        race, unit, _ = cells.keys[row]
        if unit and not (roster := rosters[race]).lists_empty_units:
            progress = cells.reported_progress[row]
            if not (cells.votes[row].any() or progress[REPORTING] > 0 or progress[STATUS] > 0):
                roster.lists_empty_units = True
                roster.version += 1
