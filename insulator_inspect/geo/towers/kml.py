"""Tower lists saved from Google Earth or a GIS as KML or KMZ."""

from __future__ import annotations

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from insulator_inspect.core.errors import GeoError
from insulator_inspect.geo.towers.places import MAX_BYTES, MAX_NESTING, Place, name_and_line, tidy


def read_kmz(data: bytes) -> Iterator[Place]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # macOS adds a `._` twin of every file that it zips.
            members = [m for m in archive.infolist() if re.search(r"(^|/)(?!\._)[^/]*\.kml$", m.filename.lower())]
            if sum(member.file_size for member in members) > MAX_BYTES:
                raise GeoError(f"larger than {MAX_BYTES >> 20} MB when unpacked; export only the line that was flown")
            for member in members:
                yield from read_kml(archive.read(member))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise GeoError(f"not a readable KMZ: {error}") from error


def read_kml(data: bytes) -> Iterator[Place]:
    from defusedxml.ElementTree import iterparse

    ancestors: list[Element] = []
    try:
        for event, element in iterparse(io.BytesIO(data.lstrip()), ("start", "end")):
            if event == "start":
                element.tag = element.tag.rpartition("}")[2]
                ancestors.append(element)
                if len(ancestors) > MAX_NESTING:
                    raise GeoError(f"elements are nested more than {MAX_NESTING} deep")
                continue
            ancestors.pop()
            if element.tag == "Placemark" and ancestors:
                yield from _places(element, folder=tidy(ancestors[-1].findtext("name", "")))
                ancestors[-1].remove(element)
    except (ParseError, ValueError, LookupError) as error:
        raise GeoError(f"not readable KML: {error}") from error


def _places(placemark: Element, folder: str) -> Iterator[Place]:
    fields = {data.get("name", ""): data.findtext("value") for data in placemark.iter("Data")}
    fields |= {data.get("name", ""): data.text for data in placemark.iter("SimpleData")}
    name, line = name_and_line(fields)
    name = tidy(placemark.findtext("name", "")) or name
    for shape in placemark.iter():
        if shape.tag in ("Point", "LineString"):
            text = ",".join(part.strip() for part in shape.findtext("coordinates", "").split(","))
            corners = [corner.split(",") for corner in text.split()]
            if (shape.tag == "Point" and len(corners) != 1) or any(len(corner) not in (2, 3) for corner in corners):
                raise GeoError(f"{name or 'a placemark'}: {text[:60]!r} is not longitude,latitude[,height]")
            for longitude, latitude, *_ in corners:
                yield Place(name, float(latitude), float(longitude), line or folder, vertex=shape.tag == "LineString")
