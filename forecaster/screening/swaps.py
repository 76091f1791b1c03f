"""Finds units whose two leading columns look swapped."""

import numpy as np

from forecaster.election.arrays import Bools, Floats
from forecaster.model.arrays.layout import Layout
from forecaster.screening import limits


def swapped_cells(layout: Layout, votes: Floats, size: Floats) -> Bools:
    """Cells, mostly counted, whose lead mirrors their usual one after allowing for how the other cells have moved."""
    if layout.unit_races.lengths.max() <= limits.SWAP_WITNESSES:
        return np.zeros(len(votes), dtype=bool)
    cells, matched = np.arange(len(votes)), ~np.isnan(layout.cell_usual)
    order = np.argsort(-layout.cell_races.sum(votes * matched), axis=1, kind="stable")
    first, second = order[:, 0][layout.cell_race], order[:, min(1, votes.shape[1] - 1)][layout.cell_race]
    lead = (votes[cells, first] - votes[cells, second]) / size.clip(min=1)
    usual = layout.cell_usual[cells, first] - layout.cell_usual[cells, second]
    witness = (size >= limits.SWAP_VOTES) & (size >= limits.SWAP_COUNTED * layout.cell_baseline) & ~np.isnan(usual)
    suspect = witness & (lead * usual < 0) & (np.minimum(abs(lead), abs(usual)) > limits.SWAP_LEAD / 2)

    swapped = np.zeros(len(votes), dtype=bool)
    for race in np.unique(layout.cell_race[suspect]):
        own = layout.cell_races.rows_of(race)
        moves = (lead[own] - usual[own])[witness[own]]
        if layout.unit_races.lengths[race] > limits.SWAP_WITNESSES:
            moves = moves if len(moves) > limits.SWAP_WITNESSES else np.zeros(1)
            swing = np.median(moves)
            due, scatter = usual[own] + swing, np.median(abs(moves - swing))
            miss, mirrored_miss = abs(lead[own] - due), abs(lead[own] + due)
            lopsided = abs(due) > limits.SWAP_LEAD
            swapped[own] = suspect[own] & lopsided & (miss > 4 * mirrored_miss) & (miss > 8 * scatter)
    return swapped
