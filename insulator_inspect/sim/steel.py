"""Steelwork and wire as straight bars: how they are built up, and how they are painted."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import ArrayLike

from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.sim.canvas import NEAR_M, Camera, Light, unit

Bars = Array
"""A row a bar: two end points, a width, a BGR colour, and whether it is round rather than an angle section."""

_SHIFT = 4
# Where the dark, middle and light tones lie across a bar, from -1 to 1 at its sunny edge.
_ROUND_BANDS = np.array([[-1, 1], [-0.55, 0.8], [0.1, 0.55]])
_ANGLE_BANDS = np.array([[-1, 1], [-0.2, 1], [0.8, 1]])


def bars(starts: ArrayLike, ends: ArrayLike, width: ArrayLike, colour: Array, is_round: bool = False) -> Bars:
    ends = np.hstack(np.broadcast_arrays(np.reshape(starts, (-1, 3)), np.reshape(ends, (-1, 3))))
    return np.column_stack([ends, np.full(len(ends), width), np.tile([*colour, is_round], (len(ends), 1))])


def wire(points: Array, width: float, colour: Array) -> Bars:
    return bars(points[:-1], points[1:], width, colour, is_round=True)


def hanging(start: Array, end: Array, sag: Array, pieces: int) -> Array:
    """Points of a parabola whose middle is displaced by `sag`."""
    share = np.linspace(0, 1, pieces + 1)[:, None]
    return start + (end - start) * share + 4 * share * (1 - share) * sag


def ring(centre: Array, first: Array, second: Array, turns: float = 1) -> Array:
    angles = np.linspace(0, 2 * np.pi * turns, int(16 * turns) + 1)[:, None]
    return centre + first * np.cos(angles) + second * np.sin(angles)


def truss(frames: Iterable[Array], chord: float, colour: Array, is_round: bool = False) -> Bars:
    """A lattice girder through successive frames of corner points, with a cross in each face."""
    parts = []
    for low, high in pairwise(frames):
        turned_low, turned_high = np.roll(low, 1, axis=0), np.roll(high, 1, axis=0)
        braces = bars([low, turned_low, high], [turned_high, high, turned_high], chord * 0.5, colour, is_round)
        parts += [braces, bars(low, high, chord, colour, is_round)]
    return np.vstack(parts)


def damper(centre: Array, along: Array, down: Array, size: float, colour: Array) -> Bars:
    """A Stockbridge damper under a conductor."""
    middle, reach = centre + down * size * 0.25, np.outer([-1, 1], along) * size
    hanger = bars([centre, middle - along * size / 2], [middle, middle + along * size / 2], size * 0.05, colour)
    return np.vstack([hanger, bars(middle + reach * 0.25, middle + reach * 0.55, size * 0.15, colour, is_round=True)])


class Steel:
    """Bars as one camera sees them, to be painted from back to front with other things in between."""

    def __init__(self, steel: Bars, camera: Camera, light: Light, visibility_m: float = np.inf) -> None:
        ends = steel[:, :6].reshape(-1, 2, 3)
        depths = camera.local(ends)[..., 2]
        ahead = depths.max(1) > NEAR_M
        steel, ends, depths = steel[ahead], ends[ahead], depths[ahead]
        cut = np.maximum(NEAR_M - depths, 0) / (np.abs(depths - depths[:, ::-1]) + 1e-9)
        pixels, depths = camera.project(ends + cut[..., None] * (ends[:, ::-1] - ends))
        widths = steel[:, 6:7] * camera.focal_px / depths
        margin, size = widths.max(1, keepdims=True), (camera.width, camera.height)
        seen = np.flatnonzero(
            ((pixels.max(1) > -margin) & (pixels.min(1) < margin + size)).all(1) & (margin[:, 0] > 0.2)
        )
        order = seen[np.argsort(-depths[seen].mean(1), kind="stable")]
        steel, ends, pixels, widths = steel[order], ends[order], pixels[order], widths[order]
        self._depths = depths[order].mean(1)

        along = unit(ends[:, 1] - ends[:, 0])
        side = unit(np.cross(along, ends[:, 0] - camera.position))
        facing = np.cross(along, side)
        is_round = steel[:, 10:] > 0
        sunward = np.sign(side @ light.to_sun)[:, None]
        haze = 1 - (1 - light.haze) * np.exp(-self._depths[:, None] / visibility_m)
        tones = []
        for lean, shade in ((-0.7, np.where(is_round, 0.72, 0.6)), (0.1, 0.92), (0.7, 1.05)):
            normals = unit(facing + lean * sunward * side)
            lit = light.sky * (0.85 + 0.25 * normals @ light.up)[:, None] * shade
            lit += light.sun * np.maximum(normals @ light.to_sun, 0)[:, None]
            tones.append(light.tone(steel[:, 7:10] * lit) * (1 - haze) + light.haze_colour * haze)
        self._tones = (np.stack(tones, 1) * 255).clip(0, 255).tolist()

        direction = unit(pixels[:, 1] - pixels[:, 0])
        across = direction[:, ::-1] * (1, -1)
        across *= np.where(
            ((side @ camera.world_from_camera)[:, :2] * across).sum(1, keepdims=True) * sunward < 0, -1, 1
        )
        # OpenCV's smooth edges add about a pixel to every shape.
        half = across[:, None] * np.maximum(widths - 1, 0)[..., None] / 2
        bands = np.where(is_round[..., None], _ROUND_BANDS, _ANGLE_BANDS)
        corners = pixels[:, None, [0, 1, 1, 0]] + half[:, None, [0, 1, 1, 0]] * bands[:, :, [0, 0, 1, 1], None]
        self._corners = np.round(corners.clip(-3e4, 3e4) * 2**_SHIFT).astype(np.int32, order="C")
        self._widths, self._painted = widths.mean(1).tolist(), 0

    def paint(self, picture: Picture, down_to_m: float = 0.0) -> None:
        """Paint the bars that remain beyond a depth."""
        stop = int(np.searchsorted(-self._depths, -down_to_m))
        for row in range(self._painted, stop):
            width, corners, tones = self._widths[row], self._corners[row], self._tones[row]
            if width < 1.6:
                cv2.polylines(picture, [corners[0, :2]], False, tones[1], 1, cv2.LINE_AA, _SHIFT)
                continue
            for band in range(2 if width < 6 else 3):
                cv2.fillConvexPoly(picture, corners[band], tones[band], cv2.LINE_AA, _SHIFT)
        self._painted = max(stop, self._painted)
