"""The words for a finding, the same in the page, the report and the exports."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from insulator_inspect.core.chains import HINDRANCES

SEVERITY_COLOURS = {"critical": "#8c1230", "high": "#d9480f", "medium": "#b07800", "low": "#2b6cb0"}

COVERAGE = {
    "unseen": "Not seen",
    "poor": "Seen too poorly",
    "flagged": "Flagged",
    "clear": "Seen, nothing found",
}
COVERAGE_COLOURS = {"unseen": "#ffffff", "poor": "#f2cf66", "flagged": "#39434f", "clear": "#58b583"}

_LOCATED_BY = {
    "triangulation": "triangulated",
    "range": "from a measured range",
    "tower": "at the listed tower in view",
    "size": "from the string's apparent size",
    "drone": "the drone's own position",
    "none": "not located",
}
_COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
_DATUMS = {"ellipsoid": "above the ellipsoid", "sea_level": "above sea level", "takeoff": "above take-off"}


def defects_text(counts: Mapping[str, int]) -> str:
    return ", ".join(label_text(label) + (f" \u00d7{count}" if count > 1 else "") for label, count in counts.items())


def label_text(label: str) -> str:
    return label.replace("_", " ")


def hindrance_text(properties: Mapping[str, Any]) -> str:
    """Why a string was not assessed."""
    return HINDRANCES.get(properties.get("hindrance") or "", "seen too poorly")


def location_text(properties: Mapping[str, Any]) -> str:
    """For example `within 0.4 m, triangulated`."""
    text = _LOCATED_BY[properties["located_by"]]
    if properties["error_m"] is not None:
        text = f"within {max(properties['error_m'], 0.1):.1f} m, {text}"
    # After its colon, a note advises the pilot rather than the crew.
    reason = (properties["location_note"] or "").partition(": ")[0]
    return f"{text} ({reason})" if reason else text


def height_text(properties: Mapping[str, Any]) -> str:
    if properties["height_m"] is None:
        return ""
    return f"{properties['height_m']:.1f} m {_DATUMS.get(properties['height_datum'], 'on an unknown datum')}"


def offset_text(east_m: float, north_m: float) -> str:
    """For example `3.6 m north-west`."""
    return f"{math.hypot(east_m, north_m):.1f} m {_COMPASS[round(math.atan2(east_m, north_m) / (math.pi / 4))]}"


def new_defects_text(properties: Mapping[str, Any]) -> str:
    return label_text(", ".join(properties.get("new_defects", ())))


def time_text(time: str | None) -> str:
    return f"{time[:10]} {time[11:19]} UTC" if time else ""


def map_link(latitude: float, longitude: float) -> str:
    return (
        f"https://www.openstreetmap.org/?mlat={latitude:.7f}&mlon={longitude:.7f}#map=19/{latitude:.7f}/{longitude:.7f}"
    )
