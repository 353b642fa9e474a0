"""What a vehicle says about itself, with every autopilot's conventions taken out.

Rotations are 3x3 matrices named `a_from_b`. The body and the gimbal are forward-left-up, the camera is optical
(x right, y down, z forward), and `enu` is east-north-up at the vehicle. None means "the source does not say".
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from insulator_inspect.core.arrays import Array

Datum = Literal["ellipsoid", "sea_level", "takeoff", "unknown"]


@dataclass(frozen=True)
class Fix:
    """A position of the vehicle, in WGS 84 degrees."""

    stamp_ns: int
    latitude: float
    longitude: float
    height_m: float | None
    datum: Datum
    horizontal_std_m: float | None = None
    """One standard deviation along each horizontal axis."""
    vertical_std_m: float | None = None


@dataclass(frozen=True)
class FixLost:
    """The receiver reported that it has no position."""

    stamp_ns: int


@dataclass(frozen=True, eq=False)
class Attitude:
    stamp_ns: int
    enu_from_body: Array
    heading_std_rad: float | None = None


@dataclass(frozen=True, eq=False)
class Gimbal:
    """Where the camera points: `rotation` is `<reference>_from_gimbal`."""

    stamp_ns: int
    rotation: Array
    reference: Literal["enu", "heading", "body"]
    """`heading` is level, with x along the vehicle's heading; `body` also rolls and pitches with the vehicle."""
    offset_m: Array | None = None
    """The camera's place in the body frame."""
    static: bool = False
    """A fixed mount, which holds at any time."""


@dataclass(frozen=True)
class Range:
    """A distance measured along the camera's axis."""

    stamp_ns: int
    range_m: float


@dataclass(frozen=True, eq=False)
class Calibration:
    """Camera intrinsics for pictures of `width` x `height`, as in `sensor_msgs/CameraInfo`."""

    width: int
    height: int
    matrix: Array
    distortion: tuple[float, ...] = ()
    distortion_model: str = "plumb_bob"
    estimated: bool = False
    """Derived from a nominal focal length or field of view instead of measured."""


@dataclass(frozen=True, eq=False)
class CameraPose:
    """Where one frame was taken from and, if known, in which direction."""

    fix: Fix
    enu_from_camera: Array | None = None
    heading_std_rad: float | None = None
    range_m: float | None = None
    tilt_std_rad: float | None = None
    lag_m: tuple[float, ...] = (0.0, 0.0, 0.0)
    """How far east, north and up the vehicle moves in one standard deviation of the frame's timing."""
    lag_rad: tuple[float, ...] = (0.0, 0.0, 0.0)
    """How the camera turns about those axes in that time."""
    note: str = ""
    """Why the direction is missing or doubtful."""


Telemetry = Fix | FixLost | Attitude | Gimbal | Range | Calibration
