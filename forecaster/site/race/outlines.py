"""Fits units' shapes to a small drawing. However fine or many they are, the drawing's size is bounded."""

from functools import lru_cache

import numpy as np
import shapely
from numpy.typing import NDArray

from forecaster.election.arrays import Floats
from forecaster.election.site_options import Outlines, UnitShapes
from forecaster.inputs.shapes import is_in_degrees
from forecaster.matching.ids import match_ids

_SIDE = 1000  # the drawing's longer side; coordinates are whole numbers
_MOST_POINTS = 24_000
_MOST_SHAPES = 3500  # more than this are too small to see, and are gathered into square tiles
_TILE = 20

Shapes = NDArray[np.object_]


@lru_cache(maxsize=4)  # races often share their units
def outlines(unit_shapes: UnitShapes, ids: tuple[str, ...], names: tuple[str, ...]) -> Outlines | None:
    """The drawing of a race's units; None unless two or more have shapes."""
    found = match_ids(ids, list(unit_shapes.shapes), feed_names=names)
    drawn = [at for at, unit in enumerate(ids) if unit and unit in found]
    if len(drawn) < 2:
        return None
    shapes = shapely.transform(np.array([unit_shapes.shapes[found[ids[at]]] for at in drawn], object), _fitted)
    width, height = np.ceil(shapely.total_bounds(shapes)[2:]).astype(int).tolist()
    middles = shapely.get_coordinates(shapely.centroid(shapes)).round().astype(int)
    area_of, tiled = np.full(len(ids), -1), len(drawn) > _MOST_SHAPES
    if tiled:
        tiles, area_of[drawn] = np.unique(middles // _TILE * _TILE, axis=0, return_inverse=True)
        paths, middles = [f"M{x} {y}h{_TILE}v{_TILE}h-{_TILE}z" for x, y in tiles.tolist()], tiles + _TILE // 2
        return Outlines(width + _TILE, height + _TILE, paths, middles, area_of, tiled)
    area_of[drawn] = np.arange(len(drawn))
    return Outlines(width, height, _paths(shapes), middles, area_of, tiled)


def _fitted(points: Floats) -> Floats:
    """Fits points to the drawing. Degrees are true to scale at the middle latitude; others count as projected."""
    x, y = points.T
    if is_in_degrees(points):
        x = min(x, x % 360, key=np.ptp) * np.cos(np.radians((y.min() + y.max()) / 2))  # whole across the date line
    flat = np.column_stack([x - x.min(), y.max() - y])
    return np.asarray(flat * _SIDE / max(flat.max(), 1e-12))


def _paths(shapes: Shapes) -> list[str]:
    """The finest outlines that are within the budget of points. Islets and holes too small to see are dropped."""
    tolerance = 0.7
    while True:
        simple = shapely.simplify(shapes, tolerance, preserve_topology=False)
        simple = np.where(shapely.is_empty(simple), shapely.envelope(shapes), simple)
        if shapely.get_num_coordinates(simple).sum() <= _MOST_POINTS:
            return ["".join(map(_ring, shapely.get_rings(shapely.get_parts(shape)))) for shape in simple]
        tolerance *= 1.5


def _ring(ring: shapely.Geometry) -> str:
    points = shapely.get_coordinates(ring).round().astype(int)[:-1]
    moves = " ".join(map(str, np.diff(points, axis=0).ravel().tolist())).replace(" -", "-")
    return f"M{points[0, 0]} {points[0, 1]}l{moves}z"
