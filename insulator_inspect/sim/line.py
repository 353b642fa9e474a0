"""A double-circuit line of lattice towers. In its frame x runs along the line, y to the left and z up, in metres."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from insulator_inspect.core.arrays import Array
from insulator_inspect.sim.damage import Damage
from insulator_inspect.sim.discs import COLOURS, Disc, random_disc, vary
from insulator_inspect.sim.steel import Bars, bars, damper, hanging, ring, truss, wire
from insulator_inspect.sim.strings import String

SPACING_M = 4.5
"""From one cross-arm to the next, and so between neighbouring strings."""
ARM_M = 3.6
STRING_M = 2.0
LOWEST_STRING_M = 21.0
"""The height of the centre of the lowest strings."""
DISC_M = 0.33
HANGER_M = 0.35
BODY_M = 0.8
"""Half the width of a tower at its lowest arms."""

X, Y, Z = np.eye(3)
GALVANISED = [(0.7, 0.69, 0.67), (0.62, 0.61, 0.59), (0.75, 0.74, 0.72)]
ALUMINIUM = np.array([0.6, 0.59, 0.58])


@dataclass(frozen=True)
class Line:
    """Each tower follows from the seed and its number alone, so a line of any length is built as it is flown."""

    seed: int
    tower_count: int
    levels: int
    span_m: float
    defect_share: float

    @property
    def middle_m(self) -> float:
        """The height halfway between the highest and the lowest string."""
        return LOWEST_STRING_M + SPACING_M * (self.levels - 1) / 2

    def towers_near(self, x_m: float, reach_m: float) -> range:
        first, last = np.ceil((x_m - reach_m) / self.span_m), np.floor((x_m + reach_m) / self.span_m)
        return range(max(int(first), 0), min(int(last) + 1, self.tower_count))


@lru_cache(maxsize=32)
def strings_of(line: Line, tower: int) -> list[String]:
    """The right-hand circuit from the bottom up, then the left-hand one."""
    rng, count = np.random.default_rng([line.seed, tower, 0]), 2 * line.levels
    # Rounding the running total spreads the defects evenly and makes their number exact.
    faults = round((tower + 1) * count * line.defect_share) - round(tower * count * line.defect_share)
    faulty = rng.permutation(count).reshape(2, -1) < faults
    strings = []
    for side, circuit in zip((-1, 1), faulty, strict=True):
        disc = _circuit_disc(rng, circuit.any())
        units = round(STRING_M / DISC_M / disc.pitch)
        for level, is_faulty in enumerate(circuit):
            centre = np.array([tower * line.span_m, side * ARM_M, LOWEST_STRING_M + level * SPACING_M])
            joints = centre - np.outer(np.arange(units + 1) - units / 2, Z) * disc.pitch * DISC_M
            damage = _defect(rng, disc, units, near=side < 0, from_above=level == 0) if is_faulty else {}
            strings.append(String(disc, DISC_M, joints, damage))
    return strings


def _circuit_disc(rng: Generator, faulty: bool) -> Disc:
    material = str(rng.choice(["glass", "porcelain", "polymer"], p=[0.55, 0.45, 0] if faulty else [0.35, 0.25, 0.4]))
    disc = random_disc(rng, material)
    if material == "polymer":
        return disc
    colours = COLOURS[material][:4] if material == "glass" else [COLOURS[material][row] for row in (0, 0, 3, 5)]
    clean = replace(disc, clarity=min(disc.clarity, 0.45), dirt=min(disc.dirt, 0.15), rust=0.0)
    return replace(clean, colour=vary(rng, colours), metal=vary(rng, GALVANISED))


def _defect(rng: Generator, disc: Disc, units: int, near: bool, from_above: bool) -> dict[int, Damage]:
    """Only what a pass on the right-hand side can see: damaged glaze faces it, on the nearer circuit."""
    index, seed = int(rng.integers(2, units - 2)), int(rng.integers(1 << 20))
    if not near or disc.material != "porcelain" or disc.colour.mean() > 0.5:
        return {index: Damage("missing_disc")}
    if from_above and rng.random() < 0.5:
        return {index + step: Damage("flashover", rng.uniform(-0.7, 0), 1.0, seed + step) for step in (-1, 0, 1)}
    return {index: Damage("broken", rng.uniform(-0.8, 0), rng.uniform(0.7, 1), seed)}


@lru_cache(maxsize=32)
def steel_of(line: Line, tower: int) -> Bars:
    """The tower, its fittings, and its wires as far as the middle of each span."""
    rng, foot = np.random.default_rng([line.seed, tower, 1]), X * tower * line.span_m
    colour = np.array(GALVANISED[line.seed % len(GALVANISED)])
    arms = LOWEST_STRING_M + STRING_M / 2 + HANGER_M + SPACING_M * np.arange(line.levels)
    heights = np.concatenate(
        [arms[0] * np.array([0, 0.26, 0.48, 0.66, 0.8, 0.91]), arms[0] + np.arange(3 * line.levels + 1) * 1.5]
    )

    def frame(height: float) -> Array:
        half = np.interp(height, [0, arms[0] * 0.91, heights[-3], heights[-1]], [3.0, BODY_M, 0.6, 0.08])
        return foot + np.array([X + Y, Y - X, -X - Y, X - Y]) * half + Z * height

    parts = [truss(map(frame, heights), 0.12, colour), *_wires(line, foot + Z * heights[-1], 0.016)]
    for string, height in zip(strings_of(line, tower), np.tile(arms, 2), strict=True):
        top, bottom = string.joints[[0, -1]]
        near, tip = [0, 1] if top[1] > 0 else [3, 2], np.array([*top[:2], height])
        root = np.vstack([frame(height)[near], frame(height + 1.5)[near[::-1]]])
        clamp = bottom - Z * 0.3
        parts += [
            truss([root + (tip - root) * share for share in (0, 0.36, 0.7, 0.98)], 0.075, colour),
            bars([tip, bottom], [top, clamp], 0.05, colour * 0.85, is_round=True),
            bars(clamp - X * 0.2, clamp + X * 0.2, 0.085, ALUMINIUM, is_round=True),
            *_wires(line, clamp, 0.034),
            *(damper(clamp + X * reach - Z * 0.09, X, -Z, 0.42, colour * 0.7) for reach in (-1.3, 1.3)),
        ]
        if string.disc.material == "polymer":
            parts.append(wire(ring(bottom + Z * 0.05, X * 0.24, Y * 0.24), 0.035, ALUMINIUM))
    steel = np.vstack(parts)
    steel[:, 7:10] *= np.where(steel[:, 10:], 1, rng.uniform(0.88, 1.08, (len(steel), 1)))
    return steel


def _wires(line: Line, clamp: Array, width_m: float) -> list[Bars]:
    spans = (hanging(clamp, clamp + X * way * line.span_m, -Z * line.span_m * 0.018, 24) for way in (-1, 1))
    return [wire(span[:13], width_m, ALUMINIUM) for span in spans]
