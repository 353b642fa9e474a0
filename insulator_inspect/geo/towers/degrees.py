"""Latitudes and longitudes as people type them."""

from __future__ import annotations

import re

from insulator_inspect.core.errors import GeoError

HEMISPHERES = {"latitude": "NS", "longitude": "EW"}

_NUMBER = r"\d+(?:\.\d*)?|\.\d+"
_ANGLE = re.compile(
    rf"(?P<before>[NSEW]?) ?(?P<sign>[-+]?) ?(?P<degrees>(?:{_NUMBER})(?:E[-+]?\d+)?)"
    rf"(?:[°: ]+(?P<minutes>{_NUMBER})(?:[': ]+(?P<seconds>{_NUMBER}))?)?"
    r"[°'\" ]*(?P<after>[NSEW]?)"
)
# Word processors put typographic marks in the place of the plain ones.
_PLAIN = str.maketrans(",\u2212\u2013\u00ba\u02da\u2032\u2019\u00b4\u2033\u201d", ".--°°'''\"\"")


def parse_degrees(text: str, axis: str) -> float:
    """Signed degrees from `-3.1775`, `3,1775 W` or `3°10'39"W`."""
    match = _ANGLE.fullmatch(" ".join(text.upper().translate(_PLAIN).split()).lstrip("'")[:60])
    if match:
        hemisphere = match["before"] + match["after"]
        parts = [part for part in match.group("degrees", "minutes", "seconds") if part]
        south_or_west = hemisphere == HEMISPHERES[axis][1]
        if (
            hemisphere in ("", *HEMISPHERES[axis])
            and not (hemisphere and match["sign"] == "-" and not south_or_west)
            and all(part.isdigit() for part in parts[:-1])
            and all(float(part) <= 60 for part in parts[1:])
        ):
            size = sum(float(part) / 60**place for place, part in enumerate(parts))
            return -size if south_or_west or match["sign"] == "-" else size
    raise GeoError(f"{text[:60]!r} is not a {axis} in degrees" if text else f"the {axis} is missing")
