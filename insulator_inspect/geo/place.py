"""An estimate of where a string is, and of how wrong that may be."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from insulator_inspect.core.arrays import Array
from insulator_inspect.core.units import LINE_95, PLANE_95
from insulator_inspect.geo.geodesy import ecef_from_enu, geodetic
from insulator_inspect.geo.rotations import cross_matrix

Method = Literal["triangulation", "range", "tower", "size", "drone"]

BIASES = 7
"""The errors that all rays of a pass share: east, north, up, heading, tilt, timing and focal length."""
ATTITUDE = slice(3, 5)
CENTRE_STD_M = 0.05
"""A box's centre is not quite its string's."""


class Length(NamedTuple):
    """How long a string is taken to be, and the standard deviation of that as a share."""

    metres: float
    std: float


ANY_LENGTH = Length(2.5, 0.75)
"""Strings run from about 1 m at 110 kV to 6 m at 500 kV."""
LINE_LENGTH_STD = 0.3
"""Among the strings of one line, foreshortening included."""


@dataclass(frozen=True, eq=False)
class Place:
    """Vectors and covariances are in ECEF."""

    point: Array
    method: Method
    datum: str
    """Of the height; empty where the flight has no heights."""
    time_s: float
    scatter: Array
    """The covariance of the errors that are this estimate's own."""
    biases: Array
    """A column for each of the `BIASES`: where one standard deviation of it moves the point."""
    reach: Array
    """From the camera to the point, if that distance rests on the string's length; otherwise zero."""
    length: Length
    """The string's, as measured or assumed."""

    @cached_property
    def geodetic(self) -> tuple[float, float, float]:
        return geodetic(self.point)

    @cached_property
    def axes(self) -> Array:
        return ecef_from_enu(*self.geodetic[:2])

    @cached_property
    def covariance(self) -> Array:
        """Of every error together, in east, north and up."""
        length = self.length.std**2 * np.outer(self.reach, self.reach)
        return np.asarray(self.axes.T @ (self.scatter + self.biases @ self.biases.T + length) @ self.axes)

    @cached_property
    def error_m(self) -> float:
        """The horizontal radius that holds the truth 95 times in 100."""
        minor, major = np.sqrt(np.linalg.eigvalsh(self.covariance[:2, :2]))
        # Fits the exact quantile to 1%, from an error along a line to a round one.
        return float(major * (LINE_95 + (PLANE_95 - LINE_95) * (minor / major) ** 2.7))

    @property
    def vertical_error_m(self) -> float:
        return float(LINE_95 * np.sqrt(self.covariance[2, 2]))

    @property
    def measured(self) -> bool:
        return self.method in ("triangulation", "range")


def bias_shifts(rays: Array, depths_m: Array, axes: Array) -> Array:
    """Rays x 3 x `BIASES`: where one standard deviation of each bias moves each ray's point at its depth."""
    up, direction, depth = axes[:, 2], rays["direction"], depths_m[:, None]
    sideways = direction @ cross_matrix(up)
    rise = (direction @ up)[:, None]
    # Looking straight down, a tilt moves the point no less, but in no particular direction: any will do.
    upwards = up - rise * direction + 1e-6 * axes[:, 0]
    shifts = np.empty((len(rays), 3, BIASES))
    shifts[:, :, :2] = axes[:, :2] * rays["horizontal_std_m"][:, None, None]
    shifts[:, :, 2] = up * rays["vertical_std_m"][:, None]
    shifts[:, :, 3] = sideways * depth * rays["heading_std_rad"][:, None]
    shifts[:, :, 4] = upwards / np.linalg.norm(upwards, axis=1, keepdims=True) * depth * rays["tilt_std_rad"][:, None]
    shifts[:, :, 5] = rays["lag"] + rays["swing"] * depth
    shifts[:, :, 6] = rays["zoom"] * depth
    return shifts


def decorrelation(elapsed_s: Array | float) -> Array:
    """The share of a bias's variance that is new after some time: receivers and compasses wander over minutes."""
    return np.asarray(1 - np.exp(-np.abs(elapsed_s) / 150))
