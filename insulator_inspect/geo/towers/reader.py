"""Choose the format, and make one uniquely named tower of each place."""

from __future__ import annotations

import logging
import math
import re
from collections import Counter
from dataclasses import replace
from itertools import islice, product
from pathlib import Path

import numpy as np

from insulator_inspect.core.errors import GeoError
from insulator_inspect.geo.geodesy import ecef
from insulator_inspect.geo.towers.geojson import read_geojson
from insulator_inspect.geo.towers.kml import read_kml, read_kmz
from insulator_inspect.geo.towers.places import MAX_BYTES, MAX_TOWERS, Place, Tower
from insulator_inspect.geo.towers.table import read_table

JUNCTION_M = 10.0
"""Paths drawn by hand meet within a few metres; towers, even of parallel lines, stand further apart."""

_READERS = {
    ".csv": read_table,
    ".tsv": read_table,
    ".txt": read_table,
    ".kml": read_kml,
    ".kmz": read_kmz,
    ".geojson": read_geojson,
    ".json": read_geojson,
}

log = logging.getLogger(__name__)


def read_towers(path: str | Path) -> list[Tower]:
    """The file's points, in its order; where it has none, the corners of its paths."""
    path = Path(path).expanduser()
    try:
        places = _read_places(path)
    except UnicodeDecodeError as error:
        raise GeoError(f'{path}: the text is not UTF-8; save it as UTF-8 (in Excel, as "CSV UTF-8")') from error
    except OSError as error:
        raise GeoError(f"{path}: cannot read the tower list: {error.strerror}") from error
    except GeoError as error:
        raise GeoError(f"{path}: {error}") from error
    points = [place for place in places if not place.vertex]
    if points and len(points) < len(places):
        log.info("%s: its %d points are taken as the towers, and its paths are left out", path, len(points))
    return _named(list(dict.fromkeys(points)) or _without_junctions(places))


def _read_places(path: Path) -> list[Place]:
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise GeoError("a tower list must be saved as CSV, KML, KMZ or GeoJSON")
    if path.stat().st_size > MAX_BYTES:
        raise GeoError(f"larger than {MAX_BYTES >> 20} MB; export only the line that was flown")
    places = list(islice(reader(path.read_bytes()), MAX_TOWERS + 1))
    if len(places) > MAX_TOWERS:
        raise GeoError(f"more than {MAX_TOWERS:,} points; export only the line that was flown")
    if not places:
        raise GeoError("holds no towers")
    return places


def _without_junctions(corners: list[Place]) -> list[Place]:
    points = ecef(*np.array([(corner.latitude, corner.longitude) for corner in corners]).T)
    grid: dict[tuple[float, ...], list[list[float]]] = {}
    kept = []
    for corner, point, cell in zip(corners, points.tolist(), (points // JUNCTION_M).tolist(), strict=True):
        around = product(*((index - 1, index, index + 1) for index in cell))
        if all(math.dist(point, other) > JUNCTION_M for near in around for other in grid.get(near, ())):
            kept.append(corner)
            grid.setdefault(tuple(cell), []).append(point)
    return kept


def _named(places: list[Place]) -> list[Tower]:
    """Findings refer to towers by name, so no two may share one."""
    numbers: Counter[str] = Counter()
    for index, place in enumerate(places):
        name = "" if re.fullmatch("Untitled (Path|Placemark)", place.name) else place.name
        if place.vertex or not name:
            numbers[name] += 1
            places[index] = replace(place, name=f"{name} T{numbers[name]}".strip())
    uses = Counter(place.name for place in places)
    towers: dict[str, Tower] = {}
    copies: Counter[str] = Counter()
    for place in places:
        name = base = f"{place.line} {place.name}".strip() if uses[place.name] > 1 else place.name
        while name in towers or (name != place.name and name in uses):
            copies[base] += 1
            name = f"{base} ({copies[base] + 1})"
        towers[name] = Tower(name, place.latitude, place.longitude)
    return list(towers.values())
