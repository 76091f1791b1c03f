"""A made-up count of real races, for a rehearsal. It follows the baseline loosely, and predicts nothing."""

from collections.abc import Iterator
from datetime import datetime, timedelta

import numpy as np

from forecaster.election.arrays import Floats, Ints
from forecaster.election.report import Counts, Report
from forecaster.model.arrays.places import Places

_STEPS, _STEP = 60, timedelta(minutes=5)
_BATCHES = 3  # in which each place and mode is counted
_USUAL_SIZE, _USUAL_TURNOUT = 1000, 0.5  # for a place with no baseline
_MODE_SIZE = {"provisional": 0.02}  # against any other mode
_SWING, _NOISE = 0.08, 0.05  # standard deviations of a candidate's log share: in the race, and in each cell


def made_up_reports(places: Places, polls_close: datetime, random: np.random.Generator) -> Iterator[Report]:
    """Zeros as the polls close, and then the cells that change at each step of five hours."""
    cells = np.flatnonzero(~places.cell_unplaced)
    votes = random.multinomial(_sizes(places, cells, random), _shares(places, cells, random))
    arrivals = random.integers(1, _STEPS + 1, (len(cells), _BATCHES))
    units, modes = np.array(places.unit_id, object)[places.cell_unit[cells]], places.cell_mode[cells]
    names, parties = (np.array(column, object) for column in zip(*places.ballot, strict=True))
    for step in (0, *np.unique(arrivals).tolist()):
        changed = np.flatnonzero((arrivals == step).any(axis=1) | (step == 0))
        cell, candidate = changed.repeat(len(names)), np.tile(np.arange(len(names)), len(changed))
        batches = (arrivals[cell] <= step).sum(axis=1)
        counts = Counts.of(
            race=places.race,
            unit=units[cell],
            mode=modes[cell],
            candidate=names[candidate],
            party=parties[candidate],
            votes=votes[cell, candidate] * batches // _BATCHES,
            status=np.where(batches == _BATCHES, "complete", ""),
        )
        yield Report(polls_close + step * _STEP, counts)


def _sizes(places: Places, cells: Ints, random: np.random.Generator) -> Ints:
    known, unit = places.known, places.cell_unit[cells]
    row = places.unit_known[unit]
    size = np.where(np.isnan(known.size), _USUAL_TURNOUT * known.electorate, known.size)[row]
    past = places.cell_baseline[cells].sum(axis=1)
    usual = np.array([_MODE_SIZE.get(mode, 1) for mode in places.cell_mode[cells]])
    weight = np.where(np.bincount(unit, past)[unit] > 0, past, usual)
    part = weight / np.bincount(unit, weight)[unit]
    sizes: Ints = (np.nan_to_num(size, nan=_USUAL_SIZE) * part * random.lognormal(0, _NOISE, len(cells))).astype(int)
    return sizes


def _shares(places: Places, cells: Ints, random: np.random.Generator) -> Floats:
    """(cells, candidates). Where the baseline knows some parties, the others are taken to be minor."""
    own, whole = places.cell_baseline[cells], places.known.baseline[""][places.unit_known[places.cell_unit[cells]]]
    past = np.where(own.any(axis=1, keepdims=True), own, whole)
    odds = np.column_stack([np.zeros(len(cells)) if party is None else past[:, party] for party in places.party_of])
    odds += 0.01 * odds.sum(axis=1, keepdims=True) + 1
    odds *= random.lognormal(0, _SWING, len(places.ballot)) * random.lognormal(0, _NOISE, odds.shape)
    shares: Floats = odds / odds.sum(axis=1, keepdims=True)
    return shares
