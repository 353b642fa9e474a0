"""Farmland, woods and sky for the line to stand in."""

from __future__ import annotations

from functools import lru_cache
from itertools import pairwise

import cv2
import numpy as np
from numpy.random import Generator

from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.sim.canvas import Camera, Light, Sprite

TILE_M = 512
"""The ground repeats after this distance."""
TEXELS = 2048
TREES_TO_M = 1100
CLOUD_HEIGHT_M = 900
CROPS = [(62, 116, 94), (54, 98, 74), (74, 132, 118), (104, 158, 178), (84, 108, 128), (66, 120, 90), (92, 142, 144)]


def _noise(rng: Generator, size: int, cells: list[int]) -> Array:
    """A tile of noise that repeats without a seam, with one octave for each count of cells."""
    total = np.zeros((size, size), np.float32)
    for count in cells:
        grid, step = np.pad(rng.standard_normal((count, count), np.float32), 2, "wrap"), size // count
        total += cv2.resize(grid, None, fx=step, fy=step, interpolation=cv2.INTER_CUBIC)[2 * step :, 2 * step :][
            :size, :size
        ]
    return total / np.float32(np.sqrt(len(cells)))


def _pyramid(picture: Picture) -> list[Picture]:
    levels = [picture]
    while len(levels[-1]) > 16:
        levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return levels


def _fields(rng: Generator) -> tuple[Picture, Array]:
    """The ground tile, and the places of its clumps of trees in metres."""
    ground, trees = np.empty((TEXELS, TEXELS, 3), np.uint8), []

    def borders(count: int) -> list[tuple[int, int]]:
        return list(pairwise(np.cumsum([0, *rng.multinomial(TEXELS, rng.dirichlet([6] * count))]).tolist()))

    for top, bottom in borders(5):
        for left, right in borders(6):
            furrows = np.sin(np.arange(TEXELS) * rng.uniform(0.4, 1.2)) * rng.uniform(0, 0.09) + 1
            stripes = furrows[top:bottom, None, None] if rng.random() < 0.5 else furrows[left:right, None]
            ground[top:bottom, left:right] = rng.choice(CROPS) * rng.uniform(0.88, 1.1) * stripes
            ground[top:bottom, left : left + 7] = ground[top : top + 7, left:right] = (40, 78, 56)
            if rng.random() < 0.45:
                trees += list(np.linspace((left, top), (right, top) if rng.random() < 0.5 else (left, bottom), 5))
        if rng.random() < 0.4:
            ground[top + 9 : top + 23] = (150, 168, 178)
    places = np.array([(0, TEXELS / 2), *trees]) * TILE_M / TEXELS
    places = places[np.abs(places[:, 1] - TILE_M / 2) < TILE_M / 2 - 25]
    grain = 128 + 9 * _noise(rng, TEXELS, [8, 32, 128, 512, 1024])
    return cv2.multiply(ground, cv2.cvtColor(grain.astype(np.uint8), cv2.COLOR_GRAY2BGR), scale=1 / 128), places


def _clump(rng: Generator) -> list[Sprite]:
    """A few trees side by side, at scales that halve."""
    colour, through = np.zeros((128, 256, 3), np.uint8), np.full((128, 256, 3), 255, np.uint8)
    for x in rng.uniform(48, 208, 5):
        radius, leaf = rng.uniform(24, 44), np.array([44, 96, 66]) * rng.uniform(0.8, 1.25) * rng.normal(1, 0.07, 3)
        angles, reaches = rng.uniform(0, 2 * np.pi, 450), np.sqrt(rng.random(450))
        for across, up in zip(reaches * np.cos(angles), reaches * np.sin(angles), strict=True):
            centre, size = (int(x + across * radius), int(122 - (up + 0.95) * radius * 1.25)), int(rng.integers(2, 5))
            cv2.circle(
                colour, centre, size, (leaf * (0.85 + 0.36 * up - 0.15 * across) * rng.uniform(0.7, 1.3)).tolist(), -1
            )
            cv2.circle(through, centre, size, (0, 0, 0), -1)
    sprite = Sprite(colour, through, np.array([128, 122]), 8.0)
    return [sprite.reduced(8 / 2**level) for level in range(5)]


class Landscape:
    def __init__(self, variant: int) -> None:
        rng = np.random.default_rng(variant)
        ground, self._trees = _fields(rng)
        self._ground, self._clumps = _pyramid(ground), [_clump(rng) for _ in range(5)]
        cover = np.clip(_noise(rng, 512, [4, 8, 8, 16, 32, 64]) * 0.7 + rng.uniform(-0.2, 0.4), 0, 1)[..., None]
        self._sky = _pyramid(((222, 170, 118) + cover * (24, 74, 126)).astype(np.uint8))

    def paint(self, camera: Camera, light: Light, visibility_m: float) -> Picture:
        """The view of a camera with little roll. It is painted at half size, as if the focus were on the line."""
        half = Camera(
            -(-camera.width // 2),
            -(-camera.height // 2),
            camera.focal_px / 2,
            camera.position,
            camera.world_from_camera,
        )
        rays = half.world_from_camera @ np.linalg.inv(half.matrix)
        rise = rays[2] @ [half.width / 2, 0, 1] + rays[2, 1] * np.arange(half.height)
        distances = np.where(rise < 0, half.position[2], CLOUD_HEIGHT_M) / (np.abs(rise) + 1e-6)
        horizon = int((rise >= 0).sum())
        picture = np.empty((half.height, half.width, 3), np.uint8)
        _plane(picture[:horizon], 0, self._sky, 16000, CLOUD_HEIGHT_M, half, distances[:horizon])
        _plane(picture[horizon:], horizon, self._ground, TILE_M, 0, half, distances[horizon:])
        self._paint_trees(picture, half)

        clear = np.exp(-distances / np.where(rise < 0, visibility_m, 8 * visibility_m))[:, None, None]
        gain, veil = (
            cv2.resize(cv2.convertScaleAbs(column), (half.width, half.height), interpolation=cv2.INTER_NEAREST)
            for column in (clear * np.full(3, 255), (1 - clear) * light.haze_colour * 255)
        )
        return cv2.resize(cv2.add(cv2.multiply(picture, gain, scale=1 / 255), veil), (camera.width, camera.height))

    def _paint_trees(self, picture: Picture, camera: Camera) -> None:
        tiles = np.mgrid[-2:3, -2:3].reshape(2, -1, 1).T.reshape(-1, 1, 2) + camera.position[:2] // TILE_M
        places = (self._trees + tiles * TILE_M).reshape(-1, 2)
        pixels, depths = camera.project(np.pad(places, ((0, 0), (0, 1))))
        kinds = np.arange(len(places)) % len(self._trees)
        # Trees shrink away before the last tile ends, so that none pops into view.
        fade = np.clip((TREES_TO_M - np.linalg.norm(places - camera.position[:2], axis=1)) / 300, 0, 1)
        scales = camera.focal_px / depths * (0.6 + kinds % 7 / 14) * fade
        seen = (np.abs(pixels[:, 0] - camera.width / 2) < camera.width / 2 + 16 * scales) & (fade > 0.1) & (depths > 20)
        for row in sorted(np.flatnonzero(seen), key=lambda row: -depths[row]):
            levels = self._clumps[kinds[row] % len(self._clumps)]
            levels[min(max(int(np.log2(8 / scales[row])), 0), 4)].stamp(picture, pixels[row], float(scales[row]))


def _plane(
    rows: Picture,
    first_row: int,
    levels: list[Picture],
    tile_m: float,
    height_m: float,
    camera: Camera,
    distances: Array,
) -> None:
    """Texture a level plane in bands, each from the pyramid level that its distance calls for."""
    rise_m, texels_per_m = height_m - camera.position[2], len(levels[0]) / tile_m
    footprints = distances / camera.focal_px * (distances / abs(rise_m)) ** 0.6 * texels_per_m
    chosen = np.log2(footprints + 1e-9).round().clip(0, len(levels) - 1).astype(int)
    x, y = camera.position[:2] % tile_m
    hit = (
        np.array([[rise_m, 0, x], [0, rise_m, y], [0, 0, 1]]) @ camera.world_from_camera @ np.linalg.inv(camera.matrix)
    )
    for top, bottom in pairwise([*np.flatnonzero(np.diff(chosen, prepend=-1)).tolist(), len(chosen)]):
        scale = texels_per_m / 2 ** chosen[top]
        warp = np.diag([scale, scale, 1]) @ hit @ [[1, 0, 0], [0, 1, first_row + top], [0, 0, 1]]
        rows[top:bottom] = cv2.warpPerspective(
            levels[chosen[top]],
            warp,
            (rows.shape[1], bottom - top),
            None,
            cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            cv2.BORDER_WRAP,
        )


landscape = lru_cache(maxsize=4)(Landscape)
