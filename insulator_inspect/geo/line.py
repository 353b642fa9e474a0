"""Questions about the listed towers. They have no heights, so all is horizontal."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from insulator_inspect.core.arrays import Array
from insulator_inspect.core.telemetry import Calibration, CameraPose
from insulator_inspect.geo.geodesy import LocalFrame, ecef
from insulator_inspect.geo.place import Place
from insulator_inspect.geo.towers import Tower

NEAR_M = 1000.0
IN_VIEW_M = 80.0
"""Further off, a tower in the picture is scenery."""
BESIDE_M = 40.0
"""Where the camera's direction is unknown or straight down, a tower this near may have been in view."""


class Line:
    def __init__(self, towers: Sequence[Tower], radius_m: float) -> None:
        self.towers = list(towers)
        self.radius_m = radius_m
        self._points = ecef(*np.array([(tower.latitude, tower.longitude) for tower in towers]).reshape(-1, 2).T)
        self._centre = np.full(3, np.inf)
        self._near = np.zeros(0, int)

    def around(self, latitude: float, longitude: float) -> tuple[Array, Array]:
        """The indices of the towers nearby, and how far east and north each is."""
        here = LocalFrame(latitude, longitude)
        if not math.dist(here.centre, self._centre) < NEAR_M / 2:
            self._centre = here.centre
            self._near = np.flatnonzero(np.linalg.norm(self._points - here.centre, axis=1) < NEAR_M)
        return self._near, (self._points[self._near] - here.centre) @ here.axes[:, :2]

    def tower_of(self, place: Place) -> str | None:
        """The tower that a string hangs on, unless the place is too vague to tell it from the next."""
        indices, offsets = self.around(*place.geodetic[:2])
        if not len(indices):
            return None
        distances = np.hypot(*offsets.T)
        nearest, runner_up = np.sort(np.append(distances, np.inf))[:2]
        if nearest > self.radius_m + place.error_m or runner_up - nearest < place.error_m:
            return None
        return self.towers[indices[distances.argmin()]].name

    def in_view(self, pose: CameraPose, calibration: Calibration | None) -> list[str]:
        indices, offsets = self.around(pose.fix.latitude, pose.fix.longitude)
        distances = np.hypot(*offsets.T)
        seen = distances < BESIDE_M
        if pose.enu_from_camera is not None and calibration and not pose.note:
            ahead = pose.enu_from_camera[:2, 2]
            if (level := math.hypot(*ahead)) > 0.5:
                half_view = math.atan(calibration.width / 2 / calibration.matrix[0, 0])
                seen = (distances < IN_VIEW_M) & (offsets @ ahead / level > distances * math.cos(half_view))
        return [self.towers[index].name for index in indices[seen]]
