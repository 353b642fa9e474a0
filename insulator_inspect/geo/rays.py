"""Lines of sight to strings, each with what is known about its errors."""

from __future__ import annotations

import math

import numpy as np

from insulator_inspect.core.arrays import Array
from insulator_inspect.core.settings.inspection import InspectionSettings
from insulator_inspect.core.telemetry import Calibration, CameraPose
from insulator_inspect.geo.camera import directions
from insulator_inspect.geo.geodesy import ecef, ecef_from_enu
from insulator_inspect.geo.rotations import cross_matrix

RAY = np.dtype(
    [
        ("origin", float, 3),  # ECEF, like every vector here.
        ("direction", float, 3),  # Zero where the camera's direction or calibration is unknown.
        ("lag", float, 3),  # How the origin moves with one standard deviation of the timing,
        ("swing", float, 3),  # how the direction does,
        ("zoom", float, 3),  # and how it moves with one of the focal length.
        ("time_s", float),
        ("size", float),  # The string's length over its distance; zero without calibration.
        ("range_m", float),  # Zero unless a range finder pointed at the string.
        ("cut", float),  # One where the picture's edge cuts the string, so that the box's centre is not the string's.
        ("horizontal_std_m", float),
        ("vertical_std_m", float),
        ("heading_std_rad", float),
        ("tilt_std_rad", float),
    ]
)
WIDTH = RAY.itemsize // 8

FOCAL_STD = {False: 0.003, True: 0.06}
"""As a share of the focal length, by whether it is estimated."""
NO_HEIGHT_STD_M = 10.0
TILT_SHARE = 0.3
"""Gravity pins roll and pitch far better than a compass pins the heading."""

# From x0, y0, x1, y1: the centre, and the middles of the left, right, top and bottom edges.
_LANDMARKS = np.array([[1, 2, 0, 1, 1], [1, 0, 2, 1, 1]]) / 2, np.array([[1, 1, 1, 2, 0], [1, 1, 1, 0, 2]]) / 2


def cast(
    pose: CameraPose,
    calibration: Calibration | None,
    boxes: Array,
    cut: Array,
    time_s: float,
    settings: InspectionSettings,
) -> Array:
    """A `RAY` for each box of one frame."""
    fix, rays = pose.fix, np.zeros(len(boxes), RAY)
    axes = ecef_from_enu(fix.latitude, fix.longitude)
    horizontal_std_m = fix.horizontal_std_m or settings.position_std_m
    heading_std = pose.heading_std_rad or math.radians(settings.heading_std_deg)
    rays["origin"], rays["lag"] = ecef(fix.latitude, fix.longitude, fix.height_m or 0.0), axes @ pose.lag_m
    rays["time_s"], rays["cut"], rays["horizontal_std_m"] = time_s, cut, horizontal_std_m
    rays["vertical_std_m"] = NO_HEIGHT_STD_M if fix.height_m is None else fix.vertical_std_m or 1.5 * horizontal_std_m
    rays["heading_std_rad"], rays["tilt_std_rad"] = heading_std, max(pose.tilt_std_rad or 0, TILT_SHARE * heading_std)
    if calibration is None or not len(boxes):
        return rays

    pixels = np.stack([boxes[:, 0::2] @ _LANDMARKS[0], boxes[:, 1::2] @ _LANDMARKS[1]], axis=-1)
    optical = directions(calibration, pixels.reshape(-1, 2)).reshape(-1, 5, 3)
    centres = optical[:, 0]
    # Towards the picture's edge a tilted camera stretches boxes; angles between their edges do not stretch.
    rays["size"] = np.sqrt(((optical[:, 1::2] - optical[:, 2::2]) ** 2).sum(axis=(1, 2)))
    if pose.enu_from_camera is not None:
        ecef_from_camera = axes @ pose.enu_from_camera
        rays["direction"] = direction = centres @ ecef_from_camera.T
        rays["swing"] = direction @ cross_matrix(axes @ pose.lag_rad)
        along = centres[:, 2:]
        rays["zoom"] = FOCAL_STD[calibration.estimated] * along * (ecef_from_camera[:, 2] - along * direction)
    if pose.range_m:
        axis = calibration.matrix[:2, 2]
        rays["range_m"] = pose.range_m * ((boxes[:, :2] <= axis) & (axis <= boxes[:, 2:])).all(axis=1) / centres[:, 2]
    return rays


def to_rows(rays: Array) -> Array:
    """The same bytes as a plain matrix, which NumPy joins and JSON stores more readily."""
    return rays.view(float).reshape(-1, WIDTH)


def from_rows(rows: object) -> Array:
    return np.array(rows, float).reshape(-1).view(RAY)
