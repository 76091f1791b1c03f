"""Seeded draws of final shares, for the few questions that have no closed form."""

import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri, ndtri

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.matching.names import party_side
from forecaster.model.arrays.cell_index import RaceMatrices

DRAWS = 2000
_AT_ONCE = 48  # candidates, whose draws then fit the processor's cache
_LEVELS = (np.arange(DRAWS) + 0.5) / DRAWS
_QUANTILES: Floats = ndtri(_LEVELS)


@lru_cache(maxsize=16384)
def fixed_order(name: str) -> NDArray[np.int16]:
    return np.random.default_rng(zlib.crc32(name.encode())).permutation(DRAWS).astype(np.int16)


def _normals(names: Iterable[str]) -> Floats:
    """(names, draws): evenly spaced normal quantiles in an order fixed by each name, so that nothing jitters."""
    return _QUANTILES.take(np.array(list(map(fixed_order, names)), np.intp).reshape(-1, DRAWS))


@lru_cache(maxsize=8)
def _tail_scales(freedom: float) -> Floats:
    return np.asarray(np.sqrt((freedom - 2) / chdtri(freedom, _LEVELS)))


def draw_shares(
    wanted: Bools,
    mean: Floats,
    own: RaceMatrices,
    loadings: Floats,
    freedom: float,
    correlation: float = 0,
) -> Iterator[tuple[int, Floats]]:
    """Each wanted race, and its (candidates, draws). `loadings` are on the errors that the whole night shares.

    `correlation` is between one party's own errors in any two races.
    """
    if not wanted.any():
        return
    index = own.blocks.night
    night = _normals(f"night {factor}" for factor in range(loadings.shape[2]))
    for size, alike in index.by_ballot.items():
        for races in np.array_split(alike[wanted[alike]], 1 + wanted[alike].sum() * size // _AT_ONCE):
            values, vectors = np.linalg.eigh(np.array([own[race] for race in races.tolist()]).reshape(-1, size, size))
            root = (vectors * np.sqrt(values.clip(min=0))[:, None, :]) @ vectors.mT
            own_races = [index.races[race] for race in races.tolist()]
            normals = _normals(f"{race.race}\n{name}" for race in own_races for name, _ in race.ballot)
            if correlation:
                shared = _normals(party_side(line) for race in own_races for line in race.ballot)
                normals = np.sqrt(1 - correlation) * normals + np.sqrt(correlation) * shared
            draws = root @ normals.reshape(-1, size, DRAWS)
            if len(night):
                draws += (loadings[races, :size].reshape(-1, len(night)) @ night).reshape(draws.shape)
            draws *= _tail_scales(freedom)
            draws += mean[races, :size, None]
            yield from zip(races.tolist(), draws, strict=True)


def seat_figures(seats: Ints, size: int) -> tuple[Floats, int, int, int, float]:
    """From draws of a number of seats: the chance of each number, its median and 90% range, and that of a majority."""
    chances = np.bincount(seats, minlength=size + 1) / len(seats)
    low, middle, high = np.searchsorted(chances.cumsum(), [0.05, 0.5, 0.95]).tolist()
    return chances, middle, low, high, min(float(chances[size // 2 + 1 :].sum()), 1.0)
