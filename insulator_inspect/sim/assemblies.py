"""Random insulator assemblies in front of a camera."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from insulator_inspect.core.arrays import Array
from insulator_inspect.sim.canvas import Camera, unit
from insulator_inspect.sim.discs import random_disc, random_metal
from insulator_inspect.sim.fittings import arc_guard, conductors, end_fitting, girder
from insulator_inspect.sim.steel import Bars, bars, hanging
from insulator_inspect.sim.strings import String, StringView

DIAMETER_M = 0.28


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


def random_assembly(rng: Generator, camera: Camera, diameter_px: float, material: str) -> Assembly:
    disc, centre = random_disc(rng, material), place(rng, camera, diameter_px)
    ray = unit(centre)
    angle = (
        rng.uniform(0, 2 * np.pi) if rng.random() < 0.6 else rng.choice([0, 0, 1, -1]) * np.pi / 2 + rng.normal(0, 0.12)
    )
    tilt = np.clip(rng.normal(0.3 if material == "porcelain" else 0.05, 0.4), -1.05, 1.05)
    flat = unit(np.cross(np.cross(ray, [np.sin(angle), np.cos(angle), 0]), ray))
    axis, across = flat * np.cos(tilt) + ray * np.sin(tilt), np.cross(flat, ray)
    span = rng.uniform(7, 40) if material == "polymer" else np.exp(rng.uniform(np.log(6.5), np.log(41))) * disc.pitch
    count = int(min(span, 0.7 * centre[2] / DIAMETER_M) / disc.pitch)
    length = count * disc.pitch * DIAMETER_M
    sag = np.array([0, 1, 0]) - axis * axis[1]
    sag *= length * rng.uniform(0, 0.05) * (material != "polymer")
    roll = rng.uniform(-1.25, 1.25)
    apart = (across * np.cos(roll) + np.cross(axis, across) * np.sin(roll)) * DIAMETER_M * rng.uniform(1.3, 2.1)
    parallel = rng.choice([1, 2, 3, 4], p=[0.55, 0.35, 0.08, 0.02] if diameter_px < 70 else [0.75, 0.25, 0, 0])
    top, bottom = centre - axis * length / 2, centre + axis * length / 2
    offsets = np.outer(np.arange(parallel) - (parallel - 1) / 2, apart)
    layouts = [[hanging(top + offset, bottom + offset, sag, count) for offset in offsets]]
    if parallel == 1 and rng.random() < 0.15:
        opening = rng.uniform(0.9, 1.7)
        other, foot = axis * np.cos(opening) + across * np.sin(opening), bottom - across * DIAMETER_M * 1.3
        layouts.append([hanging(foot - other * length, foot, sag, count)])

    for joints in (joints for layout in layouts for joints in layout):
        joints += rng.normal(0, 0.006 * DIAMETER_M, joints.shape) * (material != "polymer")

    colour, steel = random_metal(rng), []
    for layout in layouts:
        tops, bottoms = np.array(layout)[:, 0], np.array(layout)[:, -1]
        down = unit(bottoms[0] - tops[0])
        hanger, anchor = end_fitting(rng, tops, -down, DIAMETER_M, colour)
        yoke, clamp = end_fitting(rng, bottoms, down, DIAMETER_M, colour)
        steel += [hanger, yoke, conductors(rng, clamp, down, DIAMETER_M)]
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
