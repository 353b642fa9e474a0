"""A string of units in space, its boxes in a picture, and its painting."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from insulator_inspect.core import boxes
from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.core.chains import HIDDEN, SOUND, Chain, Reading
from insulator_inspect.core.detections import STRING, Detections
from insulator_inspect.sim.canvas import Camera, Light, unit
from insulator_inspect.sim.damage import Damage
from insulator_inspect.sim.discs import Disc
from insulator_inspect.sim.shading import DiscView, Shaded


@dataclass(frozen=True, eq=False)
class String:
    disc: Disc
    diameter_m: float
    joints: Array
    """The top of each unit's cap, then the end of the last pin."""
    damage: dict[int, Damage] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.joints) - 1

    @property
    def centre(self) -> Array:
        """The middle of the shells, which is what a box is drawn round."""
        return (self.joints[:-1] + np.diff(self.joints, axis=0) * self.disc.rim / self.disc.pitch).mean(0)


class StringView:
    """A string as one camera sees it."""

    def __init__(self, string: String, camera: Camera) -> None:
        self.string = string
        pixels, depths = camera.project(string.joints)
        self._joints_px, self.pixels, self.depth_m = pixels, pixels[:-1], float(depths.mean())
        self.diameters_px = string.diameter_m * camera.focal_px / depths[:-1]
        steps = np.diff(pixels, axis=0)
        self._down = unit(steps)
        axis, ray = unit(string.joints[-1] - string.joints[0]), unit(string.centre - camera.position)
        self.tilt_rad = float(np.arcsin(axis @ ray))
        right = unit(np.cross(axis, ray))
        self.disc_from_world = np.array([right, axis, np.cross(right, axis)])

        self.rims = self.pixels + steps * string.disc.rim / string.disc.pitch
        thickness = abs(np.sin(self.tilt_rad)) + 0.12 * np.cos(self.tilt_rad)
        size = np.hypot(self._down[:, ::-1], self._down * thickness) * self.diameters_px[:, None]
        self.disc_boxes = boxes.around(self.rims, size)

    def chain(self, hidden: Array) -> Chain:
        """The truth about each unit, given which of them cannot be seen."""
        states = [SOUND] * len(self.string)
        for index, damage in self.string.damage.items():
            states[index] = damage.label
        states = [HIDDEN if unseen else state for state, unseen in zip(states, hidden, strict=True)]
        return Chain(self.rims, self.diameters_px, tuple(states), self.string.disc.material)

    def rim_points(self) -> Array:
        """Eight points just inside each unit's rim: units x 8 x 2."""
        turns = np.arange(8)[:, None] * np.pi / 4
        down, across = self._down[:, None], self._down[:, None, ::-1] * (1, -1)
        ring = across * np.cos(turns) + down * np.sin(turns) * np.sin(self.tilt_rad)
        return np.asarray(self.rims[:, None] + 0.4 * self.diameters_px[:, None, None] * ring)

    def is_behind(self, other: StringView) -> Array:
        """Which units lie so nearly behind a nearer string that a gap would not show."""
        along = (apart := self.rims[:, None] - other.rims) @ other._down[0]
        beside = np.sqrt(np.maximum((apart**2).sum(2) - along**2, 0))
        covered = (beside < 0.36 * other.diameters_px) & (np.abs(along) < 0.4 * other.diameters_px)
        return np.asarray(covered.any(1) & (other.depth_m < self.depth_m))

    def gap_box(self, index: int, count: int = 1) -> Array:
        """A run of missing shells with the unit on either side."""
        ends = self.disc_boxes[max(index - 1, 0) : index + count + 1]
        return boxes.enclosing(np.vstack([ends, np.tile(self.pixels[index], 2)]))

    def mark_box(self, index: int, mark: Array) -> Array:
        """A box on one unit's sprite, in the picture."""
        x, y = self._down[index]
        turn = np.array([[y, x], [-x, y]]) * self.diameters_px[index]
        return boxes.around(self.pixels[index] + turn @ boxes.centres(mark), np.hypot(*(turn * boxes.sizes(mark)).T))

    def shader(self, disc: Disc, light: Light, diameter_px: float) -> DiscView:
        return DiscView(disc, self.tilt_rad, diameter_px, light.turned(self.disc_from_world))

    def paint(self, picture: Picture, units: list[Shaded]) -> None:
        """One more than the string has `units` is the socket that hangs on its last pin."""
        scale = float(np.median(self.diameters_px)) * 1.25
        sprites = {shaded: shaded.sprite.reduced(scale) for shaded in set(units)}
        # Units fill separate slabs of the axis, so painting along it hides exactly what it should.
        for index in range(len(units))[:: -1 if self.tilt_rad > 0 else 1]:
            last = min(index, len(self.string) - 1)
            down = tuple(self._down[last].tolist())
            sprites[units[index]].stamp(picture, self._joints_px[index], float(self.diameters_px[last]), down)


def label(views: list[StringView], hidden: list[Array], defects: list[tuple[str, Array]], camera: Camera) -> Detections:
    """The part of some parallel strings that is in the picture, and their defects that mostly are."""
    disc_boxes = np.vstack([view.disc_boxes for view in views])
    inside = boxes.clip(disc_boxes, camera.width, camera.height)
    shares = boxes.areas(inside) / boxes.areas(disc_boxes)
    if shares.sum() < 1.2:
        return Detections.of()
    rows = [(STRING, boxes.enclosing(inside[shares > 0.1]))]
    for name, box in defects:
        clipped = boxes.clip(box, camera.width, camera.height)
        if boxes.areas(clipped) > 0.55 * boxes.areas(box):
            rows.append((name, clipped))
    found = Detections.of([box for _, box in rows], [name for name, _ in rows])
    found.readings[0] = Reading(tuple(map(StringView.chain, views, hidden)))
    return replace(found, parents=np.where(found.is_string, -1, 0), assessed=found.is_string)
