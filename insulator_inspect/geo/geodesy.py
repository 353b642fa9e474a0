"""WGS 84 places as metres.

Geometry is done in Earth-centred (ECEF) coordinates, which hold for a line of any length. A height enters them as it
is, whatever its datum: over one tower a datum is a constant offset, so it is enough never to combine two.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pymap3d
from numpy.typing import ArrayLike

from insulator_inspect.core.arrays import Array
from insulator_inspect.core.telemetry import Datum


def ecef(latitude: ArrayLike, longitude: ArrayLike, height_m: ArrayLike = 0.0) -> Array:
    """One point, or a row for each of many."""
    return np.array(pymap3d.geodetic2ecef(latitude, longitude, height_m)).T


def geodetic(point: Array) -> tuple[float, float, float]:
    """Latitude, longitude and height."""
    latitude, longitude, height_m = pymap3d.ecef2geodetic(*point.tolist())
    return float(latitude), float(longitude), float(height_m)


def ecef_from_enu(latitude: float, longitude: float) -> Array:
    """The rotation whose columns are east, north and up at a place."""
    return np.array(pymap3d.enu2uvw(*np.eye(3), latitude, longitude))


@dataclass(frozen=True)
class LocalFrame:
    """East, north and up from an origin."""

    latitude: float
    longitude: float
    height_m: float = 0.0
    datum: Datum = "unknown"

    @cached_property
    def centre(self) -> Array:
        return ecef(self.latitude, self.longitude, self.height_m)

    @cached_property
    def axes(self) -> Array:
        return ecef_from_enu(self.latitude, self.longitude)

    def enu(self, latitude: ArrayLike, longitude: ArrayLike, height_m: ArrayLike | None = None) -> Array:
        """A place without a height is taken to be level with the origin."""
        point = ecef(latitude, longitude, self.height_m if height_m is None else height_m)
        return np.asarray((point - self.centre) @ self.axes)

    def geodetic(self, enu: ArrayLike) -> tuple[float, float, float]:
        return geodetic(self.centre + self.axes @ np.asarray(enu))
