"""Finds counted cells that look wrong beside their race's others: a zero, an outsized figure or swapped columns."""

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.race import is_candidate
from forecaster.election.report import CERTIFIED
from forecaster.matching.misspellings import alike_candidates
from forecaster.model.arrays.cell_index import CellIndex
from forecaster.screening import limits
from forecaster.screening.cells import EXPECTED, REPORTING, STATUS, Cells
from forecaster.screening.rules import Fault


def odd_figures(cells: Cells, index: CellIndex, votes: Floats, counted: Floats) -> dict[int, tuple[Fault, int]]:
    """Finds a zero or an outsized figure. By cell: the fault, and the candidate's index on the ballot."""
    is_judged = (counted >= limits.MISSING_VOTES) & ~(cells.progress[index.cell_row, STATUS] == CERTIFIED)
    is_judged &= ~index.cell_unplaced
    top = votes.max(axis=1)
    has_zero = ((votes == 0) & index.on_ballot[index.cell_race]).any(axis=1)
    if not len(at := np.flatnonzero(is_judged & (has_zero | (top >= limits.DIGIT_GAIN)))):
        return {}
    race, own, size = index.cell_race[at], votes[at], counted[at]
    elsewhere = index.cell_races.sum(votes)[race] - own
    size_elsewhere = elsewhere.sum(axis=1)
    by_others = elsewhere / np.where(size_elsewhere >= limits.DIGIT_GAIN, size_elsewhere, np.nan)[:, None]
    by_baseline = index.cell_usual[at]
    shares = np.where(np.isnan(by_baseline), by_others, by_baseline)

    # A baseline cannot say that a candidate stands, so one with votes in no place is missed only beside a lone figure.
    is_due = (shares >= limits.MAJOR_SHARE) & (shares * size[:, None] >= limits.MISSING_VOTES)
    rows, first = np.arange(len(at)), own.argmax(axis=1)
    is_lone = (top[at] == size) & ~(by_others[rows, first] < 1)
    missing = (own == 0) & index.on_ballot[race] & (is_due | is_lone[:, None])
    # Where the other figures have gone on past a zero, that candidate does not stand.
    previous = cells.previous[index.cell_row[at, None], index.columns[race]]
    missing &= ~((previous > 0) & (own > previous)).any(axis=1, keepdims=True) | (previous > 0)
    found = {}
    for row, position in zip(*missing.nonzero(), strict=True):
        ballot = index.races[race[row]].ballot
        is_misspelt = any(position in pair and own[row, list(pair)].any() for pair in alike_candidates(ballot))
        if is_candidate(ballot[position].name) and not is_misspelt:
            found[int(at[row])] = Fault.HALF_FILLED, int(position)

    figure, usual = top[at], np.nan_to_num(shares[rows, first], nan=0.5).clip(min=1e-3)
    odds = figure / np.maximum(size - figure, 1) * (1 - usual) / usual
    has_baseline, has_nothing = ~np.isnan(by_baseline[rows, first]), np.isnan(shares[rows, first])
    is_odd = odds >= np.where(has_baseline, limits.DIGIT_ODDS, limits.DIGIT_ODDS_AMONG_PLACES)
    is_odd &= _is_large(cells, index, counted, at, figure, size_elsewhere, has_baseline)
    # Slighter signs are heeded only in figures that the race's lead rests on.
    may_be = (odds >= limits.DIGIT_ODDS_LEAST) & (figure > limits.DIGIT_SIZE * _full_size(cells, index, counted, at))
    totals = index.cell_races.sum(votes)
    shortened = totals.copy()
    np.subtract.at(shortened, (race[may_be], first[may_be]), 0.9 * figure[may_be])
    is_odd |= may_be & (totals.argmax(axis=1) != shortened.argmax(axis=1))[race]
    has_rivals = ((own > 0) & ~cells.pooled[index.cell_row[at, None], index.columns[race]]).sum(axis=1) > 1
    is_odd &= (figure >= limits.DIGIT_GAIN) & has_rivals & ~(has_nothing & (odds > limits.DIGIT_ODDS_MOST))
    is_odd &= figure >= limits.LEAP * previous[rows, first]
    return {int(at[row]): (Fault.OUTSIZED, int(first[row])) for row in np.flatnonzero(is_odd)} | found


def _full_size(cells: Cells, index: CellIndex, counted: Floats, at: Ints) -> Floats:
    """The guess at each one's final count or, with none, what as many precincts cast in the race's other places."""
    progress, race = cells.progress[index.cell_row], index.cell_race[at]
    guess = np.fmax(index.cell_baseline[at], progress[at, EXPECTED])
    precincts = np.nan_to_num(progress[:, REPORTING]) * (counted > 0)
    votes, reporting = (index.cell_races.sum(own)[race] - own[at] for own in (counted * (precincts > 0), precincts))
    usual = votes / np.where(reporting > 0, reporting, np.nan) * np.where(precincts[at] > 0, precincts[at], np.nan)
    return np.asarray(np.where(guess > 0, guess, usual))


def _is_large(
    cells: Cells, index: CellIndex, counted: Floats, at: Ints, figure: Floats, elsewhere: Floats, has_shares: Bools
) -> Bools:
    """Whether a figure is large against the guess at its unit's size or, with none, against the other units."""
    guess = np.fmax(index.cell_baseline[at], cells.progress[index.cell_row[at], EXPECTED])
    others = index.cell_races.sum(counted > 0)[index.cell_race[at]] - 1
    is_largest = counted[at] == np.maximum.reduceat(counted, index.cell_races.starts)[index.cell_race[at]]
    among_places = is_largest & (others > 0) & (figure * others > 3 * elsewhere)
    over_guess = figure > guess * np.where(has_shares, 1, limits.DIGIT_SIZE)
    return np.asarray(np.where(guess > 0, over_guess, among_places))


def swapped_cells(index: CellIndex, votes: Floats, size: Floats) -> Bools:
    """Cells, mostly counted, whose lead mirrors their usual one after allowing for how the other cells have moved."""
    if index.unit_races.lengths.max() <= limits.SWAP_WITNESSES:
        return np.zeros(len(votes), dtype=bool)
    cells, matched = np.arange(len(votes)), ~np.isnan(index.cell_usual)
    order = np.argsort(-index.cell_races.sum(votes * matched), axis=1, kind="stable")
    first, second = order[:, 0][index.cell_race], order[:, min(1, votes.shape[1] - 1)][index.cell_race]
    lead = (votes[cells, first] - votes[cells, second]) / size.clip(min=1)
    usual = index.cell_usual[cells, first] - index.cell_usual[cells, second]
    witness = (size >= limits.SWAP_VOTES) & (size >= limits.SWAP_COUNTED * index.cell_baseline) & ~np.isnan(usual)
    suspect = witness & (lead * usual < 0) & (np.minimum(abs(lead), abs(usual)) > limits.SWAP_LEAD / 2)

    swapped = np.zeros(len(votes), dtype=bool)
    for race in np.unique(index.cell_race[suspect]):
        own = index.cell_races.rows_of(race)
        moves = (lead[own] - usual[own])[witness[own]]
        if index.unit_races.lengths[race] > limits.SWAP_WITNESSES:
            moves = moves if len(moves) > limits.SWAP_WITNESSES else np.zeros(1)
            swing = np.median(moves)
            due, scatter = usual[own] + swing, np.median(abs(moves - swing))
            miss, mirrored_miss = abs(lead[own] - due), abs(lead[own] + due)
            lopsided = abs(due) > limits.SWAP_LEAD
            swapped[own] = suspect[own] & lopsided & (miss > 4 * mirrored_miss) & (miss > 8 * scatter)
    return swapped
