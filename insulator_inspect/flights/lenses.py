"""Calibrations from what cameras write about their own lenses."""

from __future__ import annotations

import math

import numpy as np

from insulator_inspect.core.telemetry import Calibration

_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)


def pinhole(
    width: int, height: int, fx: float, fy: float, right: float = 0, down: float = 0, distortion: tuple[float, ...] = ()
) -> Calibration:
    """`right` and `down` are the optical centre's distance from the picture's. Only a measured lens has distortion."""
    matrix = np.array([[fx, 0, width / 2 + right], [0, fy, height / 2 + down], [0, 0, 1]])
    return Calibration(width, height, matrix, distortion, estimated=not distortion)


def from_35mm_equivalent(width: int, height: int, focal_mm: float) -> Calibration:
    """The equivalence is by the sensor's diagonal. A 16:9 picture is taken to be a 4:3 sensor's full width."""
    long, short = max(width, height), min(width, height)
    focal = focal_mm / _FULL_FRAME_DIAGONAL_MM * math.hypot(long, short if long < 1.6 * short else 0.75 * long)
    return pinhole(width, height, focal, focal)
