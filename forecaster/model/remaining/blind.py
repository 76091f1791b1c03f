"""Votes remaining where nothing tells a unit's size or how far it has got."""

import numpy as np

from forecaster.election.arrays import Bools, Floats
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design
from forecaster.model.remaining.progress import Progress

_BORROWED, GUESSED = 0.1, 0.6  # relative variances of what is left, as told by another race or by the clock


def blind_part(hours: Floats, constants: Constants) -> Floats:
    """Not knowing what is left is not the same as nothing left."""
    return constants.blind_left / (1 + hours / constants.blind_hours)


def without_signs(design: Design, progress: Progress, counted: Floats, blind: Bools, part: Floats) -> Progress:
    """Other races on the same ballot say how far a place has got and how large it is; or else the clock does."""
    races, twin = design.layout.unit_races, design.twin
    final = counted + progress.remaining
    witnesses, told = np.bincount(twin, ~blind)[twin], np.bincount(twin, final * ~blind)[twin]
    part = np.where(told > 0, np.bincount(twin, progress.remaining * ~blind)[twin] / np.maximum(told, 1), part)
    guess = counted * part / np.maximum(1 - part, 0.01)
    sized = (counted > 0) | ~blind
    usual = races.sum(np.where(blind, counted + guess, final) * sized) / np.maximum(races.sum(sized), 1)
    guess = np.where(counted > 0, guess, np.where(told > 0, told / np.maximum(witnesses, 1), usual[races.of_row]))
    guess *= ~design.layout.unit_unplaced
    variance = guess**2 * np.where(told > 0, _BORROWED, GUESSED)
    return Progress(
        np.where(blind, guess, progress.remaining), np.where(blind, variance, progress.variance), progress.told
    )
