"""When, where and with what lens a photo was taken: EXIF from any camera, and DJI's XMP."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import IO, Any

import numpy as np

from insulator_inspect.core.telemetry import Calibration, CameraPose, Datum, Fix
from insulator_inspect.flights.lenses import from_35mm_equivalent, pinhole
from insulator_inspect.flights.measures import checked_fix, number, positive, rtk_is_solved
from insulator_inspect.flights.pictures import read_exif, read_header
from insulator_inspect.flights.stamps import clock_ns
from insulator_inspect.geo.rotations import FLU_FROM_OPTICAL, from_compass_angles

# DJI writes attributes; exiftool and photo editors rewrite them as elements.
_DJI_TAG = re.compile(rb"""drone-dji:(\w{1,40})\s*(?:=\s*["']|>)([^"'<]{1,400})""")
_RESOLUTION_UNIT_MM = {2: 25.4, 3: 10.0, 4: 1.0}


class PhotoTags:
    """A tag that is missing or damaged counts as absent."""

    def __init__(self, file: IO[bytes], utc_offset_h: float = 0.0) -> None:
        header = read_header(file)
        self._exif = read_exif(header)
        # JPEG has XMP in a segment, TIFF in a tag, and the others in a chunk.
        places = *(body for _, body in getattr(header, "applist", ())), header.info.get("xmp")
        xmp = b"".join(place for place in (*places, self._exif.pop("XMLPacket", None)) if isinstance(place, bytes))
        self._dji = {name.decode(): value.decode(errors="replace").strip() for name, value in _DJI_TAG.findall(xmp)}
        self.size = header.size
        self.camera = self._text("Model")
        self.thermal = self._dji.get("ImageSource") == "InfraredCamera"
        self.stamp_ns = self._time(utc_offset_h)
        self.gimbal_yaw_deg, self.flight_yaw_deg = self._number("GimbalYawDegree"), self._number("FlightYawDegree")
        self._rotated = self._number("Orientation") in (3, 6, 8)

    def pose(self, yaw_from_body: bool = False) -> CameraPose | None:
        fix = self._fix()
        if fix is None:
            return None
        range_m = (
            positive(self._number("LRFTargetDistance")) if self._dji.get("LRFStatus", "Normal") == "Normal" else None
        )
        yaw, pitch, roll = (
            self.gimbal_yaw_deg,
            self._number("GimbalPitchDegree"),
            self._number("GimbalRollDegree") or 0.0,
        )
        if yaw is None or pitch is None:
            return CameraPose(fix, range_m=range_m, note="the photo's tags give no camera direction")
        if yaw_from_body:
            yaw += self.flight_yaw_deg or 0.0
        elif self.flight_yaw_deg is not None and abs(roll) < 90 and _apart_deg(yaw, self.flight_yaw_deg) > 150:
            # Either the gimbal looks backwards or the tag is half a turn wrong, as happens. The tags cannot tell.
            return CameraPose(fix, range_m=range_m, note="the photo's gimbal yaw is opposite to the aircraft's heading")
        if self._rotated:
            roll = (roll + 45) % 90 - 45  # Turning the picture upright has taken out the quarter turns.
        return CameraPose(fix, from_compass_angles(roll, pitch, yaw) @ FLU_FROM_OPTICAL, range_m=range_m)

    def calibration(self, width: int, height: int) -> Calibration | None:
        """For the upright picture, which may have been reduced since the tags were written."""
        # Cameras disagree on whether their focal length includes digital zoom.
        if (self._number("DigitalZoomRatio") or 1) > 1.05:
            return None
        long = max(width, height)
        full_width = max(self._number("ExifImageWidth") or 0, self._number("ExifImageHeight") or 0, long)
        # An editor that reduces a photo updates the EXIF size but not DJI's pixel figures, whose centre tells.
        dji_width = 2 * (positive(self._number("CalibratedOpticalCenterX")) or 0) or full_width
        lens = [number(part) for part in self._dji.get("DewarpData", "").rpartition(";")[2].split(",")]
        if len(lens) == 9 and self._dji.get("DewarpFlag") == "0" and not self._rotated:
            values = np.array(lens, float)
            if np.isfinite(values).all() and (values[:2] > 0).all():
                fx, fy, right, down = values[:4] * long / dji_width
                return pinhole(width, height, fx, fy, right, down, tuple(values[4:].tolist()))
        if pixels := positive(self._number("CalibratedFocalLength")):
            return pinhole(width, height, pixels * long / dji_width, pixels * long / dji_width)
        if equivalent_mm := positive(self._number("FocalLengthIn35mmFilm")):
            return from_35mm_equivalent(width, height, equivalent_mm)
        unit_mm = _RESOLUTION_UNIT_MM.get(int(self._number("FocalPlaneResolutionUnit") or 2), 25.4)
        pixels_per_mm = (self._number("FocalPlaneXResolution") or 0) / unit_mm * long / full_width
        focal = positive((self._number("FocalLength") or 0) * pixels_per_mm)
        return pinhole(width, height, focal, focal) if focal else None

    def _fix(self) -> Fix | None:
        if self._text("GPSStatus") == "V" or self._dji.get("GpsStatus") == "Invalid":
            return None
        latitude, longitude = self._degrees("GPSLatitude", "S"), self._degrees("GPSLongitude", "W")
        if latitude is None or longitude is None:
            latitude, longitude = (
                self._number("GpsLatitude"),
                self._number("GpsLongitude") or self._number("GpsLongtitude"),
            )
        if latitude is None or longitude is None:
            return None
        # Without RTK, DJI's "absolute" height is barometric, and shifts by tens of metres from day to day.
        height: float | None
        datum: Datum
        horizontal_std_m, vertical_std_m = self._number("GPSHPositioningError"), None
        if rtk_is_solved(self._number("RtkFlag") or 0):
            height, datum = self._number("AbsoluteAltitude"), "ellipsoid"
            horizontal_std_m = max(self._number("RtkStdLat") or 0, self._number("RtkStdLon") or 0)
            vertical_std_m = self._number("RtkStdHgt")
        elif (height := self._number("RelativeAltitude")) is not None:
            datum = "takeoff"
        elif (height := self._number("GPSAltitude")) is not None:
            height, datum = -height if self._exif.get("GPSAltitudeRef") in (1, b"\1") else height, "sea_level"
        else:
            height, datum = self._number("AbsoluteAltitude"), "unknown"
        fix = checked_fix(self.stamp_ns, latitude, longitude, height, datum, horizontal_std_m, vertical_std_m)
        return fix if isinstance(fix, Fix) else None

    def _degrees(self, name: str, negative_side: str) -> float | None:
        parts = self._exif.get(name, ())
        values = np.array([number(part) for part in (parts if isinstance(parts, tuple) else [parts])][:3], float)
        if not len(values) or np.isnan(values[0]):
            return None
        # Some cameras put everything in the minutes and write 0/0 for the seconds.
        degrees = float(np.nansum(values / 60.0 ** np.arange(len(values))))
        return -abs(degrees) if self._text(f"{name}Ref").upper().startswith(negative_side) else degrees

    def _time(self, utc_offset_h: float) -> int:
        local = self._text("DateTimeOriginal") or self._text("DateTime")
        fraction = self._text("SubsecTimeOriginal")[:6] or "0"
        for text, layout in (
            (f"{local}.{fraction}{self._text('OffsetTimeOriginal')}", "%Y:%m:%d %H:%M:%S.%f%z"),
            (f"{local}.{fraction}", "%Y:%m:%d %H:%M:%S.%f"),
            (local, "%Y:%m:%d %H:%M:%S"),
        ):
            with suppress(ValueError):
                return clock_ns(datetime.strptime(text, layout), utc_offset_h)
        return 0

    def _number(self, name: str) -> float | None:
        return number(self._dji.get(name, self._exif.get(name)))

    def _text(self, name: str) -> str:
        return str(self._exif.get(name, "")).partition("\0")[0].strip()


def yaw_is_from_body(photos: Sequence[PhotoTags]) -> bool:
    """Whether one camera's gimbal yaw stays near zero while the aircraft turns, as on some DJI Minis."""
    pairs = [(tags.gimbal_yaw_deg, tags.flight_yaw_deg) for tags in photos]
    yaws = np.array([pair for pair in pairs if None not in pair], float).reshape(-1, 2)
    if not len(yaws) or np.mean(_apart_deg(yaws[:, 0], 0) < 10) < 0.9:
        return False
    gimbal, flight = yaws.T
    # An aircraft that never turned gives no such evidence, but a real heading is never exactly zero throughout.
    return bool(_apart_deg(flight, flight[0]).max() > 45 or not gimbal.any())


def _apart_deg(first: Any, second: Any) -> Any:
    return abs((first - second + 180) % 360 - 180)
