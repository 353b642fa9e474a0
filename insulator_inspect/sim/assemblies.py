"""Random insulator assemblies in front of a camera."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from insulator_inspect.core.arrays import Array
from insulator_inspect.sim.canvas import Camera, unit
from insulator_inspect.sim.discs import random_disc, random_metal
from insulator_inspect.sim.fittings import arc_guard, conductors, couplings, end_fitting, girder
from insulator_inspect.sim.steel import Bars, bars, hanging
from insulator_inspect.sim.strings import String, StringView

DIAMETER_M = 0.28
_END_ON = 0.14
_PARALLEL = {
    "glass": [0.38, 0.32, 0.13, 0.12, 0.05],
    "porcelain": [0.42, 0.46, 0.07, 0.05, 0],
    "polymer": [0.6, 0.35, 0.05, 0, 0],
}
"""The chances of one, two, three, four and six strings side by side."""


@dataclass(frozen=True, eq=False)
class Assembly:
    groups: list[list[StringView]]
    """Parallel strings share a group and a box; the arms of a V do not."""
    steel: Bars

    @property
    def views(self) -> list[StringView]:
        return [view for group in self.groups for view in group]

    def overlaps(self, other: Assembly) -> bool:
        return any(crowding(mine, theirs).min() < 1.1 for mine in self.views for theirs in other.views)


def crowding(view: StringView, other: StringView) -> Array:
    """For each unit of `view`, the distance in the picture to the other string, in mean diameters."""
    distances = np.linalg.norm(view.rims[:, None] - other.rims, axis=2)
    return (2 * distances / (view.diameters_px[:, None] + other.diameters_px)).min(1)


def place(rng: Generator, camera: Camera, size_px: float, margin: float = 0.1) -> Array:
    """A point in view at the depth where a disc is `size_px` wide."""
    offset = rng.uniform(margin - 0.5, 0.5 - margin, 2) * (camera.width, camera.height)
    return np.array([*offset, camera.focal_px]) * DIAMETER_M / size_px


def _bundle(rng: Generator, count: int, across: Array, away: Array) -> Array:
    """Where parallel strings lie about their middle: in a row or two, often seen so that they overlap."""
    rows = 2 if count == 6 or (count == 4 and rng.random() < 0.5) else 1
    grid = np.indices((count // rows, rows)).reshape(2, -1).T
    roll = rng.uniform(0, 1.4) if rng.random() < 0.4 else rng.uniform(0.8, 1.52)
    cos, sin = np.cos(roll), np.sin(roll) * rng.choice([-1, 1])
    directions = np.array([across * cos + away * sin, away * cos - across * sin])
    return np.asarray((grid - grid.mean(0)) @ directions * DIAMETER_M * rng.uniform(1.2, 1.9))


def random_assembly(rng: Generator, camera: Camera, diameter_px: float, material: str) -> Assembly:
    disc, centre = random_disc(rng, material), place(rng, camera, diameter_px)
    if material == "porcelain" and rng.random() < 0.4:
        disc = disc.with_sheds(rng)
    ray = unit(centre)
    angle = (
        rng.uniform(0, 2 * np.pi) if rng.random() < 0.6 else rng.choice([0, 0, 1, -1]) * np.pi / 2 + rng.normal(0, 0.12)
    )
    tilt = np.clip(rng.normal(0.3 if material == "porcelain" else 0.05, 0.4), -1.05, 1.05)
    if rng.random() < _END_ON:
        tilt = rng.uniform(0.8, 1.35) * rng.choice([-1, 1])
    flat = unit(np.cross(np.cross(ray, [np.sin(angle), np.cos(angle), 0]), ray))
    axis, across = flat * np.cos(tilt) + ray * np.sin(tilt), np.cross(flat, ray)
    parallel = rng.choice([1, 2, 3, 4, 6], p=_PARALLEL[material] if diameter_px < 70 else [0.7, 0.3, 0, 0, 0])
    fewest = 4.5 if parallel < 3 else 18
    span = rng.uniform(7, 40) if material == "polymer" else np.exp(rng.uniform(np.log(fewest), np.log(45))) * disc.pitch
    count = max(3, int(min(span, 0.7 * centre[2] / DIAMETER_M) / disc.pitch))
    length = count * disc.pitch * DIAMETER_M
    sag = np.array([0, 1, 0]) - axis * axis[1]
    sag *= length * rng.uniform(0, 0.05) * (material != "polymer")
    top, bottom = centre - axis * length / 2, centre + axis * length / 2
    offsets = _bundle(rng, parallel, across, np.cross(axis, across))
    layouts = [[hanging(top + offset, bottom + offset, sag, count) for offset in offsets]]
    if parallel == 1 and rng.random() < 0.15:
        opening = rng.uniform(0.9, 1.7)
        other, foot = axis * np.cos(opening) + across * np.sin(opening), bottom - across * DIAMETER_M * 1.3
        layouts.append([hanging(foot - other * length, foot, sag, count)])

    for joints in (joints for layout in layouts for joints in layout):
        joints += rng.normal(0, 0.006 * DIAMETER_M, joints.shape) * (material != "polymer")

    colour, steel = disc.metal if material != "polymer" and rng.random() < 0.65 else random_metal(rng), []
    for layout in layouts:
        tops, bottoms = np.array(layout)[:, 0], np.array(layout)[:, -1]
        down = unit(bottoms[0] - tops[0])
        (upper, above), (lower, below) = (
            couplings(rng, ends, outward, DIAMETER_M, colour) for ends, outward in ((tops, -down), (bottoms, down))
        )
        hanger, anchor = end_fitting(rng, above, -down, DIAMETER_M, colour)
        yoke, clamp = end_fitting(rng, below, down, DIAMETER_M, colour)
        steel += [upper, lower, hanger, yoke, conductors(rng, clamp, down, DIAMETER_M)]
        for ends, outward, chance in ((bottoms, down, 0.4), (tops, -down, 0.2)):
            if rng.random() < chance:
                steel.append(arc_guard(rng, ends, outward, DIAMETER_M, colour))
        arm = unit(np.cross(down, ray + rng.normal(0, 0.4, 3)) + down * rng.normal(0, 0.2))
        if rng.random() < 0.4:
            steel.append(girder(rng, anchor + (ray * 3 - down * 2) * DIAMETER_M, arm, DIAMETER_M))
        else:
            steel.append(bars(anchor - arm * 0.2, anchor + arm * 5, rng.uniform(0.08, 0.3), random_metal(rng)))
    groups = [[StringView(String(disc, DIAMETER_M, joints), camera) for joints in layout] for layout in layouts]
    return Assembly(groups, np.vstack(steel))
