"""Reads the shapes of units from GeoJSON."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import msgspec
import shapely
from shapely.errors import GEOSException

from forecaster.election.errors import ForecasterError
from forecaster.inputs.files import as_utf8, read_file
from forecaster.matching.ids import likely_match


class _GeoFeature(msgspec.Struct):
    geometry: msgspec.Raw
    properties: dict[str, Any] | None = None
    id: str | int | float | None = None

    @property
    def values(self) -> dict[str, Any]:
        return {"id": self.id} | (self.properties or {})


class _Collection(msgspec.Struct):
    features: list[_GeoFeature]


def read_shapes(path: Path, key: str) -> dict[str, shapely.Geometry]:
    """Reads polygons, by each feature's property `key`. Features that share a value are parts of one unit."""
    try:
        features = msgspec.json.decode(as_utf8(read_file(path), str(path)), type=_Collection).features
    except (msgspec.DecodeError, RecursionError) as error:
        raise ForecasterError(f"{path} is not a GeoJSON FeatureCollection: {error}.") from None
    named = {number: feature for number, feature in enumerate(features, 1) if feature.values.get(key) is not None}
    if features and not named:
        keys = [name for name, value in features[0].values.items() if value is not None]
        hint = likely_match(key, keys) or f"; the first has {', '.join(keys[:20]) or 'none'}"
        raise ForecasterError(f"{path}: no feature has the property {key!r}{hint}.")
    parts: dict[str, list[shapely.Polygon]] = defaultdict(list)
    for number, feature in named.items():
        parts[str(feature.values[key]).strip()] += _polygons(feature, f"{path}, feature {number}")
    if not any(parts.values()):
        raise ForecasterError(f"{path} holds no polygons.")
    return {unit: shapely.MultiPolygon(polygons) for unit, polygons in parts.items() if polygons}


def _polygons(feature: _GeoFeature, place: str) -> list[shapely.Polygon]:
    if (text := bytes(feature.geometry)) == b"null":
        return []
    try:
        parts = shapely.get_parts(shapely.get_parts(shapely.from_geojson(text)))
    except GEOSException as error:
        raise ForecasterError(f"{place}: its geometry cannot be read ({str(error).strip()}).") from None
    return [part for part in parts if isinstance(part, shapely.Polygon) and not part.is_empty]
