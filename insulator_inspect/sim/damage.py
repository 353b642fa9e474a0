"""What a defect does to a shell, as functions of the place on it."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from insulator_inspect.core.arrays import Array

SMALLEST_PX = {"missing_disc": 11, "broken": 26, "flashover": 28}
"""The disc diameter below which a defect cannot be told from a sound unit."""

BISCUIT = np.array([0.88, 0.92, 0.94], np.float32)
"""Porcelain without its glaze."""

_GRAIN = cv2.resize(np.random.default_rng(0).normal(size=(32, 32)).astype(np.float32), (256, 256), interpolation=2)


def mottle(u: Array, v: Array, seed: int) -> Array:
    """Smooth noise of about unit spread and unit feature size."""
    return _GRAIN[(u * 8 + seed % 251 + 1024).astype(int) & 255, (v * 8 + seed % 241 + 1024).astype(int) & 255]


@dataclass(frozen=True)
class Damage:
    label: str
    azimuth_rad: float = 0.0
    """Round the axis, from the side that faces the camera towards the picture's right."""
    extent: float = 0.5
    """From 0 for the slightest damage of its kind to 1 for the worst."""
    seed: int = 0

    def _local(self, points: Array) -> tuple[Array, Array]:
        """Coordinates towards the damage and across it."""
        sin, cos = np.sin(self.azimuth_rad), np.cos(self.azimuth_rad)
        return points[:, 0] * sin - points[:, 2] * cos, points[:, 0] * cos + points[:, 2] * sin

    def bite(self, points: Array) -> Array:
        """Depth of each point inside the piece that broke off; negative where the shell remains."""
        towards, across = self._local(points)
        bend = np.random.default_rng(self.seed).uniform(-0.4, 2.2) * (1.2 - self.extent)
        ragged = 0.022 * mottle(across * 7, points[:, 1] * 5, self.seed)
        return towards - (0.42 - 0.3 * self.extent) - bend * across**2 + ragged

    def scorch(self, points: Array, colours: Array) -> tuple[Array, Array]:
        """The glaze after an arc has run over it, and where that shows."""
        rng = np.random.default_rng(self.seed)
        towards, across = self._local(points)
        size = 0.065 + 0.15 * self.extent
        distance = np.hypot((towards - rng.uniform(0.28, 0.4)) / rng.uniform(0.1, 0.17), across / size)
        flakes = mottle(towards * 22, across * 22, self.seed)
        distance = (distance + rng.uniform(0.03, 0.24) * flakes)[:, None]
        pale = colours.mean() > 0.5
        halo = rng.uniform(0.6, 1.1) * np.array((0.3, 0.38, 0.46) if pale else (rng.uniform(0.2, 0.5), 0.58, 0.85))
        layers = [(halo, 1.35, 0.6)]
        if rng.random() < 0.75:
            layers.append((BISCUIT, 0.95, rng.choice([0.08, 0.5])))
        if pale or (len(layers) > 1 and rng.random() < 0.5):
            layers.append((colours.mean(0) * rng.uniform(0.4, 0.8), rng.uniform(0.45, 0.75), 0.1))
        for colour, radius, softness in layers:
            colours = colours + (colour - colours) * np.clip((radius - distance) / softness, 0, 1)
        return colours, distance[:, 0] < 1.1
