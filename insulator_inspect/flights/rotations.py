"""Quaternions and north-east-down frames, as messages have them, and our rotation matrices."""

from __future__ import annotations

import math

import numpy as np

from insulator_inspect.core.arrays import Array

ENU_FROM_NED = np.array([[0.0, 1, 0], [1, 0, 0], [0, 0, -1]])
FRD_FROM_FLU = np.diag([1.0, -1, -1])


def from_quaternion(w: float, x: float, y: float, z: float) -> Array | None:
    """None for what is no rotation, such as zeros or NaN."""
    norm = math.hypot(w, x, y, z)
    if not 0.5 < norm < 2:
        return None
    w, x, y, z = (float(part) / norm for part in (w, x, y, z))
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
            [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
            [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
        ]
    )


def to_quaternion(rotation: Array) -> tuple[float, float, float, float]:
    """w, x, y, z."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation.tolist()
    # Each row is a multiple of the quaternion; the one with the largest diagonal is the best conditioned.
    rows = [
        (1 + xx + yy + zz, zy - yz, xz - zx, yx - xy),
        (zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx),
        (xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy),
        (yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz),
    ]
    row = rows[max(range(4), key=lambda index: rows[index][index])]
    w, x, y, z = (part / math.hypot(*row) for part in row)
    return w, x, y, z


def from_ned(ned_from_frd: Array) -> Array:
    return ENU_FROM_NED @ ned_from_frd @ FRD_FROM_FLU
