"""Seeded draws of final shares, for the few questions that have no closed form."""

import zlib
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from scipy.special import chdtri, ndtri

from forecaster.election.arrays import Bools, Floats
from forecaster.screening.layout import Layout

DRAWS = 2000
_AT_ONCE = 48  # candidates, whose draws then fit the processor's cache
_LEVELS = (np.arange(DRAWS) + 0.5) / DRAWS


@lru_cache(maxsize=4096)
def _shuffled(name: str) -> Floats:
    """Evenly spaced normal quantiles in an order fixed by the name, so that a forecast never jitters."""
    return np.random.default_rng(zlib.crc32(name.encode())).permutation(ndtri(_LEVELS))


@lru_cache(maxsize=8)
def _tail_scales(freedom: float) -> Floats:
    return np.asarray(np.sqrt((freedom - 2) / chdtri(freedom, _LEVELS)))


def draw_shares(
    layout: Layout, wanted: Bools, mean: Floats, own: Floats, loadings: Floats, freedom: float
) -> Iterator[tuple[int, Floats]]:
    """Each wanted race, and its (candidates, draws). `loadings` are on the errors that the whole night shares."""
    if not wanted.any():
        return
    night = np.reshape([_shuffled(f"night {factor}") for factor in range(loadings.shape[2])], (-1, DRAWS))
    for size, alike in layout.by_ballot.items():
        for races in np.array_split(alike[wanted[alike]], 1 + wanted[alike].sum() * size // _AT_ONCE):
            values, vectors = np.linalg.eigh(own[races, :size, :size])
            root = (vectors * np.sqrt(values.clip(min=0))[:, None, :]) @ vectors.mT
            places = [layout.places[race] for race in races.tolist()]
            normals = [_shuffled(f"{race.race}\n{name}") for race in places for name, _ in race.ballot]
            draws = root @ np.reshape(normals, (-1, size, DRAWS))
            if len(night):
                draws += (loadings[races, :size].reshape(-1, len(night)) @ night).reshape(draws.shape)
            draws *= _tail_scales(freedom)
            draws += mean[races, :size, None]
            yield from zip(races.tolist(), draws, strict=True)
