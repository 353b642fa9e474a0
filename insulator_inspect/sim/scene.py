"""The line in its landscape and light: pictures of it, and the truth about each."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

import numpy as np

from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.core.detections import Detections
from insulator_inspect.sim.assemblies import crowding
from insulator_inspect.sim.canvas import Camera, Light, unit
from insulator_inspect.sim.damage import SMALLEST_PX, Damage
from insulator_inspect.sim.discs import Disc
from insulator_inspect.sim.landscape import landscape
from insulator_inspect.sim.line import BODY_M, Line, Z, steel_of, strings_of
from insulator_inspect.sim.shading import DiscView, Shaded
from insulator_inspect.sim.steel import Steel
from insulator_inspect.sim.strings import StringView, label

REACH_M = 220
"""Towers further along the line than this are not drawn."""
SMALLEST_STRING_PX = 5
"""The disc diameter below which a string is drawn but not labelled."""
TILT_STEP_RAD, AZIMUTH_STEP_RAD = np.radians([2.5, 8])


class Scene:
    def __init__(self, line: Line) -> None:
        self.line, rng = line, np.random.default_rng([line.seed, 1])
        self._visibility_m = rng.uniform(900, 1800)
        light = Light.random(rng, Z, rng.uniform(0.95, 1.1), np.array([0.93, 0.89, 0.85]), 0.02)
        # The sun stands behind a pilot on the right-hand side, as one would plan it.
        to_sun = unit(np.array([rng.uniform(-1, 0.7), -1, rng.uniform(0.6, 1.3)], np.float32))
        self._light = replace(light, to_sun=to_sun, contrast=1.05, relief=0.4)

    def render(self, camera: Camera) -> Picture:
        picture = landscape(self.line.seed % 4).paint(camera, self._light, self._visibility_m)
        parts = [steel_of(self.line, tower) for tower in self.line.towers_near(camera.position[0], REACH_M)]
        steel = Steel(np.vstack([np.empty((0, 11)), *parts]), camera, self._light, self._visibility_m)
        for view in self.views(camera):
            steel.paint(picture, view.depth_m)
            view.paint(picture, [self._unit(view, view.string.damage.get(row)) for row in range(len(view.string))])
        steel.paint(picture)
        return picture

    def truth(self, camera: Camera) -> Detections:
        """The strings and defects that are large enough to see and not behind a tower or another string."""
        views, parts = self.views(camera), []
        for index, view in enumerate(views):
            diameter_px, clear = view.diameters_px.mean(), np.ones(len(view.string), bool)
            for nearer in views[index + 1 :]:
                clear &= crowding(view, nearer) > 0.55
            if diameter_px < SMALLEST_STRING_PX or clear.mean() < 0.4:
                continue
            clear &= not _behind_tower(view, camera)
            defects = [
                (damage.label, box)
                for row, damage in view.string.damage.items()
                if clear[row] and diameter_px >= SMALLEST_PX[damage.label] * 0.8
                if (box := self._defect_box(view, row)) is not None
            ]
            found = label([view], [~clear], defects, camera)
            whole = ((view.rims > 0) & (view.rims < (camera.width, camera.height))).all() and clear.all()
            parts.append(
                replace(found, assessed=found.is_string & whole & (diameter_px >= SMALLEST_PX["missing_disc"]))
            )
        return Detections.join(parts)

    def views(self, camera: Camera) -> list[StringView]:
        """The strings in or near the picture, from back to front."""
        towers = self.line.towers_near(camera.position[0], REACH_M)
        strings = [string for tower in towers for string in strings_of(self.line, tower)]
        pixels, depths = camera.project(np.reshape([string.joints[0] for string in strings], (-1, 3)))
        margin = 2.5 * camera.focal_px / depths[:, None]
        seen = ((pixels > -margin) & (pixels < margin + np.array([camera.width, camera.height]))).all(1) & (depths > 3)
        return [StringView(strings[row], camera) for row in np.argsort(-depths) if seen[row]]

    def _defect_box(self, view: StringView, row: int) -> Array | None:
        damage = view.string.damage[row]
        if damage.label == "missing_disc":
            return view.gap_box(row)
        mark = self._unit(view, damage).mark
        return None if mark is None else view.mark_box(row, mark)

    def _unit(self, view: StringView, damage: Damage | None) -> Shaded:
        """Views are rounded, so that a sprite serves for many frames."""
        right_x, right_y, _ = view.disc_from_world[0].tolist()
        tilt, azimuth = round(view.tilt_rad / TILT_STEP_RAD), round(np.arctan2(right_y, right_x) / AZIMUTH_STEP_RAD)
        size_px = 32 if view.diameters_px[0] < 14 else 64 if view.diameters_px[0] < 45 else 128
        return _shade(view.string.disc, damage, self._light, tilt, azimuth, size_px)


def _behind_tower(view: StringView, camera: Camera) -> bool:
    x, y, _ = view.string.centre
    ray_x, ray_y = unit(np.array([x, y]) - camera.position[:2])
    return bool(y * ray_y > 0 and abs(y * ray_x) < BODY_M * (abs(ray_x) + abs(ray_y)))


@lru_cache(maxsize=128)
def _shade(disc: Disc, damage: Damage | None, light: Light, tilt: int, azimuth: int, size_px: int) -> Shaded:
    azimuth_rad = azimuth * AZIMUTH_STEP_RAD
    right = np.array([np.cos(azimuth_rad), np.sin(azimuth_rad), 0])
    view = DiscView(disc, tilt * TILT_STEP_RAD, size_px, light.turned(np.array([right, -Z, np.cross(Z, right)])))
    return view.shade(disc, damage=damage and replace(damage, azimuth_rad=damage.azimuth_rad - azimuth_rad))


def looking(yaw_rad: float, pitch_rad: float, roll_rad: float = 0.0) -> Array:
    """The rotation of a forward-left-up frame, turned left by the yaw and raised by the pitch."""
    (sin_y, sin_p, sin_r), (cos_y, cos_p, cos_r) = (
        np.sin([yaw_rad, pitch_rad, roll_rad]),
        np.cos([yaw_rad, pitch_rad, roll_rad]),
    )
    level = np.array(
        [[cos_y * cos_p, -sin_y, -cos_y * sin_p], [sin_y * cos_p, cos_y, -sin_y * sin_p], [sin_p, 0, cos_p]]
    )
    return level @ [[1, 0, 0], [0, cos_r, -sin_r], [0, sin_r, cos_r]]


def aimed(width: int, height: int, focal_px: float, position: Array, world_from_gimbal: Array) -> Camera:
    forward, left, up = world_from_gimbal.T
    return Camera(width, height, focal_px, position, np.column_stack([-left, -up, forward]))
