"""Tower lists saved from a spreadsheet."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from insulator_inspect.core.errors import GeoError
from insulator_inspect.geo.towers.degrees import HEMISPHERES, parse_degrees
from insulator_inspect.geo.towers.places import Place, field_key, find_field, name_fields, tidy

_TITLE_ROWS = 50
_AFFIX = "(gps|wgs84|tower|decimal|dec|degrees|deg|dd|dms|[nsew])*"
_AXES = {
    "latitude": (f"{_AFFIX}(lat|latitude|latitud|breite|breitengrad){_AFFIX}", "(point)?y(coord)?"),
    "longitude": (
        f"{_AFFIX}(lon|long|lng|longitude|longtitude|longitud|lange|langengrad){_AFFIX}",
        "(point)?x(coord)?",
    ),
}
_PAIR = ("lat(itude)?(lon|long|lng|longitude)",)
_WKT = ("wkt|wktgeom|geom|geometry|thegeom",)
_NOTE = re.compile(r"#\D|(grand |sub)?totals?\b|sum\b|notes?\b|source\b|.*\t\W?(°|deg|degrees)\W?(\t|$)", re.IGNORECASE)
"""A comment, a total, or a row of units."""


@dataclass(frozen=True)
class _Header:
    titles: list[str]
    position: list[int]
    """The columns of latitude and longitude, or the one column with both."""
    name: int | None
    line: int | None

    @classmethod
    def of(cls, titles: list[str]) -> _Header | None:
        keys = [field_key(title) for title in titles]
        if len(keys) < 2:
            return None
        position = [column for patterns in _AXES.values() if (column := find_field(keys, patterns)) is not None]
        if len(position) < 2:
            both = find_field(keys, _PAIR + _WKT)
            if both is None:
                return None
            position = [both]
        for column in position:
            if keys.count(keys[column]) > 1:
                raise GeoError(f"two columns are titled {titles[column]!r}; rename the one that is not the position")
        name, line = name_fields(keys)
        if name is None and keys[0] and 0 not in (*position, line):
            name = 0
        return cls(titles, position, name, line)

    def place(self, row: list[str]) -> Place:
        if any(row[len(self.titles) :]):
            raise GeoError("more values than column titles; put quotes round a value with the separator in it")
        cells: dict[int | None, str] = dict(enumerate(row))
        texts = [cells.get(column, "") for column in self.position]
        if len(texts) == 1:
            point = re.fullmatch(r"point ?z?m? ?\( ?(\S+) ([^\s)]+)[^)]*\)", texts[0], re.IGNORECASE)
            texts = [point[2], point[1]] if point else re.split(r", |; ?|,(?=.*\.)", texts[0][:120])
            if len(texts) != 2:
                raise GeoError(f"{cells.get(self.position[0], '')[:60]!r} is not a latitude and a longitude")
            latitude, longitude = map(parse_degrees, texts, HEMISPHERES)
        else:
            latitude, longitude = map(self._degrees, texts, HEMISPHERES, self.position)
        return Place(cells.get(self.name, ""), latitude, longitude, cells.get(self.line, ""))

    def _degrees(self, text: str, axis: str, column: int) -> float:
        """A title such as `Longitude (W)` gives the hemisphere of the unsigned values below it."""
        degrees = parse_degrees(text, axis)
        words = set(re.findall("[A-Z]+", self.titles[column].upper()))
        if (
            words & {"S", "SOUTH", "W", "WEST"}
            and not words & {"N", "NORTH", "E", "EAST"}
            and not set(text) & set("NE")
        ):
            return -abs(degrees)
        return degrees


def read_table(data: bytes) -> Iterator[Place]:
    text = data.decode("utf-8-sig")
    # The separator is the one under which some early row has the titles of a position.
    for separator in "\t;,|":
        rows = _rows(text, separator)
        for _, titles in islice(rows, _TITLE_ROWS):
            if header := _Header.of(titles):
                return _places(header, rows)
    raise GeoError("no row of column titles with latitude and longitude; the first row may be: name,latitude,longitude")


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            yield reader.line_num, [re.sub('^="(.*)"$', r"\1", tidy(cell)) for cell in row]
    except csv.Error as error:
        raise GeoError(f"line {reader.line_num}: {error}") from error


def _places(header: _Header, rows: Iterator[tuple[int, list[str]]]) -> Iterator[Place]:
    for number, row in rows:
        if not any(row) or row == header.titles:
            continue
        try:
            yield header.place(row)
        except GeoError as error:
            # Any other row without a position may be a tower, which must not drop out of the coverage unseen.
            if not _NOTE.match("\t".join(filter(None, row))):
                raise GeoError(f"line {number}: {error}") from error
