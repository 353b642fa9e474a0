"""Tower lists saved from a GIS as GeoJSON."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from typing import Any

from insulator_inspect.core.errors import GeoError
from insulator_inspect.geo.towers.places import Place, name_and_line, tidy

_ToDegrees = Callable[[float, float], tuple[float, float]]


def read_geojson(data: bytes) -> Iterator[Place]:
    try:
        document = json.loads(data)
        to_degrees = _projection(document.get("crs"))
        for feature in document.get("features", [document]):
            name, line = name_and_line(feature.get("properties") or {})
            name = name or ("" if feature.get("id") is None else tidy(feature["id"]))
            geometry = feature.get("geometry", feature)
            if geometry is None:
                raise GeoError(f"{name or 'a feature'} has no position; correct it or take it out")
            for (x, y, *_), vertex in _positions(geometry):
                longitude, latitude = to_degrees(float(x), float(y))
                yield Place(name, latitude, longitude, line, vertex)
    except json.JSONDecodeError as error:
        raise GeoError(f"not JSON: {error}") from error
    except UnicodeDecodeError:
        raise
    except RecursionError as error:
        raise GeoError("nested too deeply") from error
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        raise GeoError(f"not GeoJSON features with points or lines ({error!r})") from error


def _projection(crs: dict[str, Any] | None) -> _ToDegrees:
    """QGIS and GDAL keep a layer's own coordinate system, and name it as GeoJSON did before RFC 7946."""
    if not crs:
        return lambda x, y: (x, y)
    from pyproj import Transformer
    from pyproj.exceptions import ProjError

    name = crs["properties"]["name"]
    try:
        return Transformer.from_crs(name, "EPSG:4326", always_xy=True).transform
    except ProjError as error:
        raise GeoError(f"unknown coordinate system {name!r}; export the list in WGS 84 (EPSG:4326)") from error


def _positions(geometry: dict[str, Any]) -> list[tuple[list[float], bool]]:
    """Each position, and whether it is the corner of a path."""
    match geometry["type"]:
        case "Point":
            return [(geometry["coordinates"], False)]
        case "MultiPoint" | "LineString" as kind:
            return [(position, kind == "LineString") for position in geometry["coordinates"]]
        case "MultiLineString":
            return [(position, True) for path in geometry["coordinates"] for position in path]
        case "GeometryCollection":
            return [position for part in geometry["geometries"] for position in _positions(part)]
        case "Polygon" | "MultiPolygon":
            return []
    raise GeoError(f"{geometry['type']!r} is not a GeoJSON geometry")
