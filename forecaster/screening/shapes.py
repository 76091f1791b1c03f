"""Finds counted cells with a figure that is out of all proportion: a zero, or one that may have an extra digit."""

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.lines import is_candidate
from forecaster.election.report import CERTIFIED
from forecaster.matching.misspellings import alike_candidates
from forecaster.model.arrays.layout import Layout
from forecaster.screening import limits
from forecaster.screening.cells import EXPECTED, REPORTING, STATUS, Cells
from forecaster.screening.verdicts import Fault


def odd_figures(cells: Cells, layout: Layout, votes: Floats, counted: Floats) -> dict[int, tuple[Fault, int]]:
    """By cell: the fault, and the candidate's place on the ballot."""
    is_judged = (counted >= limits.MISSING_VOTES) & ~(cells.progress[layout.cell_row, STATUS] == CERTIFIED)
    is_judged &= ~layout.cell_unplaced
    top = votes.max(axis=1)
    has_zero = ((votes == 0) & layout.on_ballot[layout.cell_race]).any(axis=1)
    if not len(at := np.flatnonzero(is_judged & (has_zero | (top >= limits.DIGIT_GAIN)))):
        return {}
    race, own, size = layout.cell_race[at], votes[at], counted[at]
    elsewhere = layout.cell_races.sum(votes)[race] - own
    size_elsewhere = elsewhere.sum(axis=1)
    by_others = elsewhere / np.where(size_elsewhere >= limits.DIGIT_GAIN, size_elsewhere, np.nan)[:, None]
    by_baseline = layout.cell_usual[at]
    shares = np.where(np.isnan(by_baseline), by_others, by_baseline)

    # A baseline cannot say that a candidate stands, so one with votes in no place is missed only beside a lone figure.
    is_due = (shares >= limits.MAJOR_SHARE) & (shares * size[:, None] >= limits.MISSING_VOTES)
    rows, first = np.arange(len(at)), own.argmax(axis=1)
    is_lone = (top[at] == size) & ~(by_others[rows, first] < 1)
    missing = (own == 0) & layout.on_ballot[race] & (is_due | is_lone[:, None])
    # Where the other figures have gone on past a zero, that candidate does not stand.
    previous = cells.previous[layout.cell_row[at, None], layout.columns[race]]
    missing &= ~((previous > 0) & (own > previous)).any(axis=1, keepdims=True) | (previous > 0)
    found = {}
    for row, place in zip(*missing.nonzero(), strict=True):
        ballot = layout.places[race[row]].ballot
        is_misspelt = any(place in pair and own[row, list(pair)].any() for pair in alike_candidates(ballot))
        if is_candidate(ballot[place].name) and not is_misspelt:
            found[int(at[row])] = Fault.HALF_FILLED, int(place)

    figure, usual = top[at], np.nan_to_num(shares[rows, first], nan=0.5).clip(min=1e-3)
    odds = figure / np.maximum(size - figure, 1) * (1 - usual) / usual
    has_baseline, has_nothing = ~np.isnan(by_baseline[rows, first]), np.isnan(shares[rows, first])
    is_odd = odds >= np.where(has_baseline, limits.DIGIT_ODDS, limits.DIGIT_ODDS_AMONG_PLACES)
    is_odd &= _is_large(cells, layout, counted, at, figure, size_elsewhere, has_baseline)
    # Slighter signs are heeded only in figures that the race's lead rests on.
    may_be = (odds >= limits.DIGIT_ODDS_LEAST) & (figure > limits.DIGIT_SIZE * _full_size(cells, layout, counted, at))
    totals = layout.cell_races.sum(votes)
    shortened = totals.copy()
    np.subtract.at(shortened, (race[may_be], first[may_be]), 0.9 * figure[may_be])
    is_odd |= may_be & (totals.argmax(axis=1) != shortened.argmax(axis=1))[race]
    has_rivals = ((own > 0) & ~cells.pooled[layout.cell_row[at, None], layout.columns[race]]).sum(axis=1) > 1
    is_odd &= (figure >= limits.DIGIT_GAIN) & has_rivals & ~(has_nothing & (odds > limits.DIGIT_ODDS_MOST))
    is_odd &= figure >= limits.LEAP * previous[rows, first]
    return {int(at[row]): (Fault.OUTSIZED, int(first[row])) for row in np.flatnonzero(is_odd)} | found


def _full_size(cells: Cells, layout: Layout, counted: Floats, at: Ints) -> Floats:
    """The guess at each one's final count or, with none, what as many precincts cast in the race's other places."""
    progress, race = cells.progress[layout.cell_row], layout.cell_race[at]
    guess = np.fmax(layout.cell_baseline[at], progress[at, EXPECTED])
    precincts = np.nan_to_num(progress[:, REPORTING]) * (counted > 0)
    votes, reporting = (layout.cell_races.sum(own)[race] - own[at] for own in (counted * (precincts > 0), precincts))
    usual = votes / np.where(reporting > 0, reporting, np.nan) * np.where(precincts[at] > 0, precincts[at], np.nan)
    return np.asarray(np.where(guess > 0, guess, usual))


def _is_large(
    cells: Cells, layout: Layout, counted: Floats, at: Ints, figure: Floats, elsewhere: Floats, has_shares: Bools
) -> Bools:
    """Against the guess at its place's size or, with none, against the race's other places."""
    guess = np.fmax(layout.cell_baseline[at], cells.progress[layout.cell_row[at], EXPECTED])
    others = layout.cell_races.sum(counted > 0)[layout.cell_race[at]] - 1
    is_largest = counted[at] == np.maximum.reduceat(counted, layout.cell_races.starts)[layout.cell_race[at]]
    among_places = is_largest & (others > 0) & (figure * others > 3 * elsewhere)
    over_guess = figure > guess * np.where(has_shares, 1, limits.DIGIT_SIZE)
    return np.asarray(np.where(guess > 0, over_guess, among_places))
