"""What every format is read into, and the rules that they share."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from insulator_inspect.core.errors import GeoError

MAX_TOWERS = 100_000
MAX_BYTES = 64 * 2**20
MAX_NESTING = 100

_TOWER = "(tower|pylon|structure|pole|support|mast|torre|apoyo|pylone|asset)"
_NUMBER = "(name|id|no|nr|num|number|nummer|ref|code|label|tag)"
_NAME_FIELDS = (f"{_TOWER}{_NUMBER}?", "name|nom|nombre|nome|ref|label|title", _NUMBER)
_LINE_FIELDS = (f"(line|circuit|feeder){_NUMBER}?",)
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1b\x7f\u200b\ufeff\ud800-\udfff]")


@dataclass(frozen=True)
class Tower:
    """A named position in WGS 84 degrees."""

    name: str
    latitude: float
    longitude: float


@dataclass(frozen=True)
class Place:
    """A point as its file gives it: perhaps unnamed, perhaps repeated."""

    name: str
    latitude: float
    longitude: float
    line: str = ""
    vertex: bool = False
    """A corner of a drawn path, not a point of its own."""

    def __post_init__(self) -> None:
        where = f"{self.name or 'a point'} at latitude {self.latitude}, longitude {self.longitude}"
        if not (abs(self.latitude) <= 90 and abs(self.longitude) <= 180):
            swapped = abs(self.latitude) <= 180 and abs(self.longitude) <= 90
            hint = "are the two swapped?" if swapped else "export the list in WGS 84 degrees (EPSG:4326)"
            raise GeoError(f"{where} is out of range; {hint}")
        if self.latitude == self.longitude == 0:
            raise GeoError(f"{where} has no real position; correct it or take it out")


def field_key(title: str) -> str:
    """A column or property title without case, accents, punctuation or a unit in brackets."""
    bare = re.sub(r"[(\[].*", "", unicodedata.normalize("NFKD", title[:100]).casefold())
    return re.sub(r"[^a-z0-9]", "", bare)


def find_field(keys: Sequence[str], patterns: Iterable[str]) -> int | None:
    """The index of the key that matches the earliest pattern."""
    return next((index for pattern in patterns for index, key in enumerate(keys) if re.fullmatch(pattern, key)), None)


def name_fields(keys: Sequence[str]) -> tuple[int | None, int | None]:
    """The indices of the tower's name and of its line's."""
    return find_field(keys, _NAME_FIELDS), find_field(keys, _LINE_FIELDS)


def name_and_line(properties: Mapping[str, Any]) -> tuple[str, str]:
    filled = {field_key(title): tidy(value) for title, value in properties.items() if value not in (None, "")}
    values = list(filled.values())
    name, line = ("" if index is None else values[index] for index in name_fields(list(filled)))
    return name, line


def tidy(value: object) -> str:
    """A name on one line, the same however its accents were typed; GIS programs store tower 12 as 12.0."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", str(value)).split()))
