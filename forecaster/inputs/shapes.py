"""Reads the shapes of units from GeoJSON or TopoJSON."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import shapely
from shapely.errors import GEOSException

from forecaster.election.arrays import Floats
from forecaster.election.errors import ForecasterError
from forecaster.inputs.files import as_utf8, read_file
from forecaster.matching.ids import likely_match

_LARGEST_SCREEN = 5000  # pixels; a map in metres or feet has far larger coordinates
_FAR, _MOST_NAMESAKES = 5, 4  # times the largest of them; more features than this with one key are parts of a whole
_MOST_SCATTERED = 2  # units, as some do have distant islands


class _Feature(msgspec.Struct):
    """GeoJSON's has a `geometry`. TopoJSON's has `arcs`, or is a layer of others."""

    type: str | None = None
    properties: dict[str, Any] | None = None
    id: str | int | float | None = None
    geometry: msgspec.Raw = msgspec.Raw(b"null")
    arcs: list[Any] = []
    geometries: list["_Feature"] = []

    @property
    def values(self) -> dict[str, Any]:
        return {"id": self.id} | (self.properties or {})


class _Transform(msgspec.Struct):
    scale: tuple[float, float]
    translate: tuple[float, float]


class _Map(msgspec.Struct):
    features: list[_Feature] = []
    objects: dict[str, _Feature] = {}
    arcs: list[list[list[float]]] = []
    transform: _Transform | None = None


def read_shapes(
    path: Path, key: str, layer: str | None = None, flip: bool = False, only: Mapping[str, str] | None = None
) -> dict[str, shapely.Geometry]:
    """Reads polygons, with north upward, by each feature's property `key`. Those that share a value are one unit."""
    try:
        whole = msgspec.json.decode(as_utf8(read_file(path), str(path)), type=_Map)
        arcs = [_points(arc, whole.transform) for arc in whole.arcs]
    except (msgspec.DecodeError, RecursionError, ValueError) as error:
        raise ForecasterError(f"{path} is not a GeoJSON FeatureCollection, nor TopoJSON: {error}.") from None
    if not (whole.features or whole.objects):
        raise ForecasterError(f"{path} is not a GeoJSON FeatureCollection, nor TopoJSON: it has no features.")
    features = _layer(whole, layer, path)
    named = {number: feature for number, feature in enumerate(features, 1) if feature.values.get(key) is not None}
    if features and not named:
        keys = [name for name, value in features[0].values.items() if value is not None]
        hint = likely_match(key, keys) or f"; the first has {', '.join(keys[:20]) or 'none'}"
        raise ForecasterError(f"{path}: no feature has the property {key!r}{hint}.")
    for name, pattern in (only or {}).items():
        named = {at: each for at, each in named.items() if fnmatchcase(str(each.values.get(name)), pattern)}
        if not named:
            raise ForecasterError(f"{path}: no feature's {name!r} fits {pattern!r}; mend `only` in [[maps]].")
    parts: dict[str, list[shapely.MultiPolygon]] = defaultdict(list)
    for number, feature in named.items():
        try:
            if polygons := _polygons(feature, arcs):
                parts[str(feature.values[key]).strip()].append(shapely.MultiPolygon(polygons))
        except (GEOSException, IndexError, TypeError, ValueError) as error:
            cause = str(error).strip()
            raise ForecasterError(f"{path}, feature {number}: its geometry cannot be read ({cause}).") from None
    if len(scattered := [unit for unit, own in parts.items() if _lie_far_apart(own)]) > _MOST_SCATTERED:
        raise ForecasterError(
            f"{path}: places that lie far apart share a {key!r}, such as {scattered[0]!r}. Use another key, "
            'or choose one state\'s features with, say, `only = { id = "06*" }`.'
        )
    if not (units := {unit: shapely.multipolygons(shapely.get_parts(own)) for unit, own in parts.items()}):
        raise ForecasterError(f"{path} holds no polygons.")
    shapes = shapely.transform(np.array(list(units.values()), object), lambda points: _upright(points, flip))
    return dict(zip(units, shapes, strict=True))


def _lie_far_apart(features: Sequence[shapely.MultiPolygon]) -> bool:
    if not 1 < len(features) <= _MOST_NAMESAKES:
        return False
    corners = shapely.bounds(features).reshape(-1, 2, 2)
    size, middles = np.ptp(corners, axis=1).max(), corners.mean(axis=1)
    nearest = np.sort(np.linalg.norm(middles[:, None] - middles, axis=2))[:, 1]
    return bool(nearest.max() > _FAR * size)


def is_in_degrees(points: Floats) -> bool:
    return bool((np.abs(points) <= (360, 90)).all())


def _upright(points: Floats, flip: bool) -> Floats:
    """A map that was projected for a screen has y downward. It is enlarged too, so that no part passes for degrees."""
    is_for_screen = not is_in_degrees(points) and np.abs(points).max() < _LARGEST_SCREEN
    return points * (1, -1 if is_for_screen != flip else 1) * (_LARGEST_SCREEN if is_for_screen else 1)


def _layer(whole: _Map, name: str | None, path: Path) -> list[_Feature]:
    """Unless one is named, the layer with the most features."""
    layers = {own: layer.geometries or [layer] for own, layer in whole.objects.items()}
    if name and name not in layers:
        raise ForecasterError(f"{path} has no layer {name!r}; it has {', '.join(layers) or 'none'}.")
    return layers[name] if name else max(layers.values(), key=len, default=whole.features)


def _points(arc: list[list[float]], transform: _Transform | None) -> Floats:
    """With a transform, each position is a step from the one before."""
    points = np.array([(x, y) for x, y, *_ in arc]).reshape(-1, 2)
    return points.cumsum(axis=0) * transform.scale + transform.translate if transform else points


def _polygons(feature: _Feature, arcs: list[Floats]) -> list[shapely.Polygon]:
    if feature.type in ("Polygon", "MultiPolygon"):
        outlines = [feature.arcs] if feature.type == "Polygon" else feature.arcs
        parts = [_joined(rings, arcs) for rings in outlines if rings]
    elif (text := bytes(feature.geometry)) != b"null":
        parts = list(shapely.get_parts(shapely.get_parts(shapely.from_geojson(text))))
    else:
        parts = [part for each in feature.geometries for part in _polygons(each, arcs)]
    return [part for part in parts if isinstance(part, shapely.Polygon) and not part.is_empty]


def _joined(rings: list[list[int]], arcs: list[Floats]) -> shapely.Polygon:
    """A negative index is that arc's complement, run backward. Simplified files have rings too short to enclose any."""
    shell, *holes = (np.concatenate([arcs[at] if at >= 0 else arcs[~at][::-1] for at in ring]) for ring in rings)
    return shapely.Polygon(shell, [hole for hole in holes if len(hole) > 3]) if len(shell) > 3 else shapely.Polygon()
