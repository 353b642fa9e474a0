"""The flight data that DJI aircraft write as subtitles, in each of their dialects."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from insulator_inspect.core.errors import FlightError
from insulator_inspect.core.telemetry import Datum, Fix, FixLost, Gimbal
from insulator_inspect.core.units import SECOND_NS
from insulator_inspect.flights.measures import checked_fix
from insulator_inspect.flights.stamps import clock_ns
from insulator_inspect.geo.rotations import from_compass_angles

MAX_SUBTITLE_CHARACTERS = 20_000
_METRES_PER_DEGREE = 111_000
_GNSS_STD_M = 3.0

_NUMBER = r"[-+]?\d{1,9}(?:\.\d{1,20})?"
_TIMING = re.compile(r"\s*(\d{1,3}):(\d\d):(\d\d)(?:[,.](\d{1,3}))?\s*-->")
_CLOCK = re.compile(r"(\d{4})[-./](\d\d?)[-./](\d\d?)[ T]\s*(\d\d?):(\d\d?):(\d\d?)(?:[,.](\d{3}))?")
# A value counts only with whatever follows it, so one that the end of the file cut short does not.
_FIELD = re.compile(rf"\b([a-z_]{{1,20}})\s*:\s*({_NUMBER})(?=[^\d.])", re.IGNORECASE)
_GPS = re.compile(r"\b(?:GPS|RTK)\s*\(([^(),]*),([^(),]*),([^()]*)\)", re.IGNORECASE)
_HEIGHT = re.compile(rf"\b(?:H[\s=]\s*|BAROMETER\s*\(\s*)({_NUMBER})[m)]", re.IGNORECASE)
_GIMBAL = re.compile(rf"G\.PRY\s*\(\s*({_NUMBER})[^,]*,\s*({_NUMBER})[^,]*,\s*({_NUMBER})[^,)]*\)", re.IGNORECASE)


@dataclass(frozen=True)
class Subtitle:
    offset_ns: int
    """From the start of the video."""
    text: str

    def clock_ns(self, utc_offset_h: float = 0.0) -> int:
        """The aircraft's date and time, or 0."""
        if match := _CLOCK.search(self.text):
            year, month, day, hour, minute, second, milliseconds = map(int, match.groups("0"))
            with suppress(ValueError):
                return clock_ns(datetime(year, month, day, hour, minute, second, 1000 * milliseconds), utc_offset_h)
        return 0

    def telemetry(self, start_ns: int) -> list[Fix | FixLost | Gimbal]:
        fields, stamp_ns = self._fields(), start_ns + self.offset_ns
        found = self._fix(fields, stamp_ns), self._gimbal(fields, stamp_ns)
        return [item for item in found if item is not None]

    def focal_mm(self) -> float | None:
        """The 35 mm equivalent, which older aircraft give in tenths."""
        text = self._fields().get("focal_len", "0")
        focal_mm = float(text) if "." in text else float(text) / 10
        return focal_mm if focal_mm >= 5 else None

    def _fields(self) -> dict[str, str]:
        return {name.lower(): value for name, value in _FIELD.findall(self.text)}

    def _fix(self, fields: dict[str, str], stamp_ns: int) -> Fix | FixLost | None:
        latitude, longitude = fields.get("latitude"), fields.get("longitude") or fields.get("longtitude")
        if not (latitude and longitude):
            if not (match := _GPS.search(self.text)):
                return None
            longitude, latitude, third = map(str.strip, match.groups())
            if not (re.fullmatch(_NUMBER, latitude) and re.fullmatch(_NUMBER, longitude)):
                return FixLost(stamp_ns)
            # The third value counts satellites where longitude comes first, and is a height where latitude does.
            if abs(float(latitude)) > 90 or (re.search(r"\.|m$", third.lower()) and abs(float(longitude)) <= 90):
                latitude, longitude = longitude, latitude
        # Some dialects round to four places, which is a grid of 11 m.
        step_m = _METRES_PER_DEGREE / 10 ** max(len(text.partition(".")[2]) for text in (latitude, longitude))
        std_m = math.hypot(_GNSS_STD_M, step_m / math.sqrt(12)) if step_m > _GNSS_STD_M else None
        return checked_fix(stamp_ns, float(latitude), float(longitude), *self._height(fields), std_m)

    def _height(self, fields: dict[str, str]) -> tuple[float | None, Datum]:
        match = _HEIGHT.search(self.text)
        if (
            above_takeoff := fields.get("rel_alt")
            or fields.get("barometer")
            or fields.get("hb")
            or (match and match[1])
        ):
            return float(above_takeoff), "takeoff"
        # `altitude` is from take-off on some aircraft and barometric on others.
        other = fields.get("altitude") or fields.get("abs_alt")
        return float(other) if other else None, "unknown"

    def _gimbal(self, fields: dict[str, str], stamp_ns: int) -> Gimbal | None:
        # Under digital zoom the field of view is unknown, and a direction without it would mislead.
        if float(fields.get("dzoom_ratio", 1)) not in (0, 1, 10_000):
            return None
        if match := _GIMBAL.search(self.text):
            pitch, roll, yaw = match.groups()
        elif "gb_yaw" in fields and "gb_pitch" in fields:
            pitch, roll, yaw = fields["gb_pitch"], fields.get("gb_roll", "0"), fields["gb_yaw"]
        else:
            return None
        return Gimbal(stamp_ns, from_compass_angles(float(roll), float(pitch), float(yaw)), "enu")


def read_subtitles(path: Path) -> Iterator[Subtitle]:
    first_clock_ns = 0
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for offset_ns, text in _blocks(path, iter(partial(file.readline, MAX_SUBTITLE_CHARACTERS + 1), "")):
            if offset_ns is not None:
                yield Subtitle(offset_ns, text)
            elif now_ns := Subtitle(0, text).clock_ns():  # One dialect has no timing lines, only the clock.
                first_clock_ns = first_clock_ns or now_ns
                yield Subtitle(now_ns - first_clock_ns, text)


def _blocks(path: Path, lines: Iterable[str]) -> Iterator[tuple[int | None, str]]:
    """A block begins at its number or its timing, since editors add and remove blank lines."""
    offset_ns, text = None, ""
    for number, line in enumerate(lines, 1):
        if "\0" in line.rstrip("\0"):
            raise FlightError(f"{path}: not UTF-8 text; save it as UTF-8, or copy it from the card again")
        if (timing := _TIMING.match(line)) or line.strip().isdigit():
            if text:
                yield offset_ns, text
            offset_ns, text = None, ""
            if timing:
                hours, minutes, seconds, fraction = timing.groups("0")
                offset_ns = (int(hours) * 3600 + int(minutes) * 60 + int(seconds)) * SECOND_NS + int(
                    fraction.ljust(9, "0")
                )
        elif line.strip("\0 \t\n"):
            text += line.rstrip("\0")
            if len(text) > MAX_SUBTITLE_CHARACTERS:
                raise FlightError(
                    f"{path}, line {number}: a subtitle is over the limit of {MAX_SUBTITLE_CHARACTERS} characters"
                )
    if text:
        yield offset_ns, text
