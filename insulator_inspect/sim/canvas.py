"""A pinhole camera, daylight, and the painting of sprites through them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from insulator_inspect.core.arrays import Array, Picture

NEAR_M = 0.5


def unit(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


@dataclass(frozen=True, eq=False)
class Camera:
    width: int
    height: int
    focal_px: float
    position: Array
    world_from_camera: Array

    @property
    def matrix(self) -> Array:
        centre_x, centre_y = (self.width - 1) / 2, (self.height - 1) / 2
        return np.array([[self.focal_px, 0, centre_x], [0, self.focal_px, centre_y], [0, 0, 1]])

    def local(self, points: Array) -> Array:
        return (points - self.position) @ self.world_from_camera

    def project(self, points: Array) -> tuple[Array, Array]:
        """Pixels and depths. Points behind the camera land far outside the picture."""
        local = self.local(points)
        depths = np.maximum(local[..., 2], 1e-3)
        return local[..., :2] * (self.focal_px / depths[..., None]) + self.matrix[:2, 2], depths


@dataclass(frozen=True, eq=False)
class Light:
    to_sun: Array
    up: Array
    sun: Array
    sky: Array
    """Like `sun`, a BGR strength near 1."""
    haze_colour: Array
    haze: float
    """The share of haze in front of the subject."""
    contrast: float
    relief: float
    """How much brighter the sky lights what faces it: more over dark ground."""

    @classmethod
    def random(cls, rng: Generator, up: Array, brightness: float, haze_colour: Array, haze: float) -> Light:
        sunny = rng.uniform(0.5, 1) if rng.random() < 0.6 else rng.uniform(0, 0.3)
        warmth = np.array([-1, 0, 1]) * rng.uniform(0, 0.12) * sunny
        to_sun = unit(unit(rng.normal(size=3)) + up * rng.uniform(0.6, 1.1))
        sun, sky = brightness * 0.8 * sunny * (1 + warmth), brightness * (1.05 - 0.35 * sunny) * (1 - warmth)
        to_sun, up, sun, sky, haze_colour = np.array([to_sun, up, sun, sky, haze_colour], np.float32)
        return cls(to_sun, up, sun, sky, haze_colour, haze, rng.uniform(0.85, 1.35), rng.uniform(0.25, 0.6))

    def turned(self, new_from_old: Array) -> Light:
        rotation = new_from_old.astype(np.float32)
        return replace(self, to_sun=rotation @ self.to_sun, up=rotation @ self.up)

    def tone(self, radiance: Array) -> Array:
        """The camera's response."""
        return 0.6 * (np.maximum(radiance, 1e-4) / 0.6) ** self.contrast


@dataclass(frozen=True, eq=False)
class Sprite:
    """Painted as `colour + through * behind`, which lets glass tint what lies behind it."""

    colour: Picture
    through: Picture
    anchor: Array
    scale: float
    """Pixels to a unit of the thing shown."""

    def reduced(self, scale: float) -> Sprite:
        """Averaged down to about `scale`, since `stamp` alone would alias."""
        if scale > self.scale * 0.9:
            return self
        factor = max(scale / self.scale, 3 / min(self.colour.shape[:2]))
        colour, through = (
            cv2.resize(layer, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
            for layer in (self.colour, self.through)
        )
        return Sprite(colour, through, (self.anchor + 0.5) * factor - 0.5, self.scale * factor)

    def stamp(self, picture: Picture, pixel: Array, scale: float, down: tuple[float, float] = (0, 1)) -> None:
        """Paint with the anchor at `pixel` and the sprite's y axis along `down`."""
        height, width = self.colour.shape[:2]
        sin, cos = down[0] * scale / self.scale, down[1] * scale / self.scale
        anchor_x, anchor_y = self.anchor.tolist()
        x, y = float(pixel[0]) - cos * anchor_x - sin * anchor_y, float(pixel[1]) + sin * anchor_x - cos * anchor_y
        left = max(int(x + min(0, cos * width) + min(0, sin * height)) - 1, 0)
        top = max(int(y + min(0, -sin * width) + min(0, cos * height)) - 1, 0)
        right = min(int(x + max(0, cos * width) + max(0, sin * height)) + 2, picture.shape[1])
        bottom = min(int(y + max(0, -sin * width) + max(0, cos * height)) + 2, picture.shape[0])
        if left >= right or top >= bottom:
            return
        warp, size = np.array([[cos, sin, x - left], [-sin, cos, y - top]]), (right - left, bottom - top)
        through = cv2.warpAffine(self.through, warp, size, borderValue=(255, 255, 255))
        behind = picture[top:bottom, left:right]
        if scale > 24:
            # Curved glass passes the colour of what is behind it but not the detail.
            covered = (through[..., 1] < 200).view(np.uint8)
            behind = cv2.copyTo(cv2.blur(behind, (int(scale / 14) | 1,) * 2), covered, behind.copy())
        behind = cv2.multiply(behind, through, scale=1 / 255)
        picture[top:bottom, left:right] = cv2.add(behind, cv2.warpAffine(self.colour, warp, size))
