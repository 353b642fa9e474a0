"""Shade one insulator unit into a sprite that a string repeats."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from insulator_inspect.core.arrays import Array
from insulator_inspect.sim.canvas import Light, Sprite, unit
from insulator_inspect.sim.damage import BISCUIT, Damage, mottle
from insulator_inspect.sim.discs import DUST, RUST, Disc
from insulator_inspect.sim.lathe import Hits, cast, ray_direction


@dataclass(frozen=True, eq=False)
class Shaded:
    sprite: Sprite
    mark: Array | None = None
    """The box of the damage that the neighbouring unit leaves in view, in diameters from the sprite's anchor."""


class DiscView:
    """One shape of unit from one direction. `light` is in the frame of `lathe`."""

    def __init__(self, disc: Disc, tilt_rad: float, diameter_px: float, light: Light) -> None:
        # Exactly edge-on, the rays run in the planes that `cast` solves for.
        tilt_rad = float(np.copysign(max(abs(tilt_rad), 0.03), tilt_rad))
        self._scale, self._light, self._ray = diameter_px, light, ray_direction(tilt_rad)
        self._pitch, self._rim = disc.pitch, disc.rim
        outline = np.vstack([disc.metal_outline, disc.shell_outline])
        middle, reach = outline[:, 1] * self._ray[2], outline[:, 0] * abs(self._ray[1])
        top, bottom = np.array([(middle - reach).min(), (middle + reach).max()]) * diameter_px
        half = int(diameter_px / 2) + 3
        self._columns = (np.arange(-half, half, dtype=np.float32) + 0.5) / np.float32(diameter_px)
        self._rows = np.arange(top - 2, bottom + 3, dtype=np.float32) / np.float32(diameter_px)
        self._anchor = np.array([half - 0.5, 2 - top])
        self._metal = cast(disc.metal_outline, tilt_rad, self._columns, self._rows)
        self._shell = cast(disc.shell_outline, tilt_rad, self._columns, self._rows)

    def shade(self, disc: Disc, seed: int = 0, damage: Damage | None = None) -> Shaded:
        count = len(self._rows) * len(self._columns)
        colour, through = np.zeros((count, 3), np.float32), np.ones((count, 3), np.float32)
        depth, marked = np.full(count, np.inf, np.float32), np.zeros(count, bool)
        bare = damage is not None and damage.label == "missing_disc"

        rows = self._metal.nearest(self._metal.entering)
        pixels = self._metal.pixels[rows]
        metal = self._metal_colours(disc, rows, seed)
        if bare and seed % 2:
            # Crumbs of the shell often stay in the cement under the cap.
            metal[np.abs(self._metal.along[rows] - 0.73) < 0.07] = (BISCUIT + disc.colour) / 2
        colour[pixels] = self._lit(self._metal, rows, metal, 0.15, seed)
        through[pixels], depth[pixels] = 0, self._metal.depths[rows]
        if not bare:
            self._add_shell(disc, seed, damage, colour, through, depth, marked)

        shape = (len(self._rows), len(self._columns), 3)
        colour += (self._light.haze_colour * (1 - through) - colour) * self._light.haze
        colour8, through8 = (cv2.convertScaleAbs(layer.reshape(shape), alpha=255) for layer in (colour, through))
        sprite = Sprite(colour8, through8, self._anchor, self._scale)
        return Shaded(sprite, self._box_in_view(marked) if marked.any() else None)

    def _metal_colours(self, disc: Disc, rows: Array, seed: int) -> Array:
        x, y, _ = self._metal.points[rows].T
        if disc.material == "polymer":
            return np.tile(disc.metal, (len(rows), 1))
        stain = mottle(x * 9, y * 9, seed)[:, None]
        colours = disc.metal * (0.93 + 0.14 * (seed % 7) / 6 + (0.03 + 0.1 * disc.dirt) * stain)
        colours += (RUST - colours) * np.clip(disc.rust * (0.6 + 0.4 * stain), 0, 1)
        # The socket's mouth faces a different way on every cap, and the pin is nearly always dark.
        mouth = (np.abs(x - (seed % 13 - 6) * 0.045) < 0.04) & (y > 0.015) & (y < 0.085)
        colours[mouth | (self._metal.along[rows] > 0.8)] *= 0.5
        return colours

    def _add_shell(
        self, disc: Disc, seed: int, damage: Damage | None, colour: Array, through: Array, depth: Array, marked: Array
    ) -> None:
        hits = self._shell
        bite = damage.bite(hits.points) if damage and damage.label == "broken" else np.full(len(hits.pixels), -1.0)
        rows = hits.nearest((bite < 0) & (hits.depths < depth[hits.pixels]))
        pixels, points = hits.pixels[rows], hits.points[rows]
        radius = np.hypot(points[:, 0], points[:, 2])[:, None]
        stain = mottle(points[:, 0] * 5, points[:, 2] * 5, seed)[:, None]
        colours = disc.colour * (0.96 + 0.08 * (seed % 5) / 4 + 0.02 * stain)
        colours += (DUST * disc.colour.max() ** 0.5 - colours) * np.clip(disc.dirt * (0.8 + 0.15 * stain), 0, 1)
        colours += (RUST * 1.3 - colours) * np.clip(disc.rust * (2 - radius * 6 + 0.25 * stain), 0, 0.8)
        gloss = np.full((len(rows), 1), disc.gloss * (1 - 0.6 * disc.dirt), np.float32)
        if damage and damage.label == "flashover":
            scorched, burnt = damage.scorch(points, colours)
            # The arc runs over the top of the shell, not between its ribs.
            top = hits.along[rows] * (len(disc.shell_outline) - 1) < disc.shell_outline[:, 0].argmax() + 0.5
            colours[top], burnt = scorched[top], burnt & top
            gloss[burnt], marked[pixels[burnt]] = 0.1, True
        lit = self._lit(hits, rows, colours, gloss, seed)
        if damage and damage.label == "broken":
            # A ray that first meets the surface from inside came in through the fracture.
            raw = ~hits.entering[rows] | (bite[rows] > -0.02 - 0.012 * stain[:, 0])
            fracture = BISCUIT * (self._light.sky + 0.6 * self._light.sun) * (0.95 + 0.06 * stain[raw])
            lit[raw], marked[pixels[raw]] = self._light.tone(fracture), True
        passed: Array | float = 0.0
        if disc.clarity:
            lit, passed = self._glass(disc, rows, lit, colours, seed)
        colour[pixels] = lit + colour[pixels] * passed
        through[pixels] *= passed

    def _glass(self, disc: Disc, rows: Array, lit: Array, colours: Array, seed: int) -> tuple[Array, Array]:
        """Light scattered by a glass shell, and the share of the background that it passes."""
        hits, light = self._shell, self._light
        pixels = hits.pixels[rows]
        path = np.bincount(hits.pixels, np.where(hits.entering, -hits.depths, hits.depths))[pixels, None].clip(0, 1)
        # Each surface that a ray crosses bends it to a lighter or darker part of the world: the ribs show as rings.
        bent = mottle(
            hits.along * 16 + hits.normals[:, 1], hits.normals[:, 0] * 1.6, int(disc.clarity * 1e4) + seed % 2
        )
        rings = np.bincount(hits.pixels, bent)[pixels, None] / np.sqrt(np.bincount(hits.pixels)[pixels, None])
        grazing = 1 - np.abs(hits.normals[rows] @ self._ray)[:, None]
        clear = disc.clarity * (1 - 0.8 * disc.dirt)
        passed = clear * (1 - grazing**3) * np.exp(-2.2 * path) * (colours / colours.max(1, keepdims=True)) ** 1.2
        glow = light.tone(colours ** (0.8 + 1.6 * path) * (light.sky + 0.55 * light.sun))
        glow *= (1 + (0.14 + 0.25 * clear) * rings) * (1.12 - 0.45 * grazing**3)
        glow += 0.5 * disc.gloss * np.maximum(rings - 0.9, 0) * light.sky
        scattered = np.maximum(0.55 * glow + 0.45 * lit, lit - 0.25)
        # Inner surfaces glint too, and the clearer the glass, the more of them are seen.
        sparkle = np.maximum(np.abs(hits.normals @ unit(light.to_sun - self._ray)) - 0.93, 0) * (bent > 0) / 0.07
        sparkle = np.bincount(hits.pixels, sparkle**2)[pixels, None] * (light.sun + 0.2 * light.sky) * colours**0.5
        mirrored = (0.35 * grazing**3 + 0.16 * np.maximum(rings, 0) ** 2) * light.sky * colours**0.7
        return np.maximum(scattered, 0) * (1 - passed.mean(1, keepdims=True)) + clear**2 * (
            sparkle * 0.6 + mirrored
        ), passed

    def _open(self, points: Array, towards: Array) -> Array:
        """How far rays from these points clear the next shell, from 0 to 1."""
        up = towards[..., 1] < 0
        above = np.where(points[:, 1] < self._rim + 0.02, self._rim - self._pitch, self._rim)
        rise = np.where(up, above, self._rim + self._pitch) - points[:, 1]
        travel = np.abs(rise) / (np.abs(towards[..., 1]) + 1e-3)
        miss = np.hypot(points[:, 0] + travel * towards[..., 0], points[:, 2] + travel * towards[..., 2])
        return np.clip((miss - 0.47) * 16, 0, 1)[:, None]

    def _lit(self, hits: Hits, rows: Array, colours: Array, gloss: Array | float, seed: int) -> Array:
        light, points, normals = self._light, hits.points[rows], hits.normals[rows]
        sun = light.sun * self._open(points, light.to_sun)
        radius = np.hypot(points[:, :1], points[:, 2:])
        exposure = np.minimum(0.62 + radius, 1) * (1 - 0.22 * np.maximum(normals[:, 1:2], 0))
        ambient = light.sky * exposure * (0.8 + light.relief * normals @ light.up)[:, None]
        facing = (normals @ self._ray)[:, None]
        ambient *= 0.78 - 0.3 * facing
        diffuse = colours * (ambient + sun * np.maximum(normals @ light.to_sun, 0)[:, None])
        mirrored = self._ray - 2 * facing * normals
        skyward = np.clip(mirrored @ light.up * 6 + 0.6, 0.15, 1)[:, None] * self._open(points, mirrored)
        sheen = (0.06 + 0.45 * (1 - np.minimum(np.abs(facing), 1)) ** 3) * skyward * light.sky * 1.4
        sheen += 0.3 * light.sky * np.exp(9 * (mirrored @ light.to_sun - 1))[:, None] * skyward
        halfway = unit(light.to_sun - self._ray + 0.03 * np.sin(seed * np.arange(1, 4))).astype(np.float32)
        off_peak = (normals @ halfway)[:, None] - 1
        glint = sun * (2.6 * np.exp(np.maximum(140 * off_peak, -20)) + 0.2 * np.exp(14 * off_peak))
        return np.minimum(light.tone(diffuse) + gloss * (sheen + glint), 1.3)

    def _box_in_view(self, marked: Array) -> Array | None:
        shape = (len(self._rows), len(self._columns))
        solid = np.zeros(marked.shape, np.float32)
        solid[self._shell.pixels] = solid[self._metal.pixels] = 1
        shift = -np.sign(self._ray[1]) * self._pitch * self._ray[2] * self._scale
        hidden = cv2.warpAffine(solid.reshape(shape), np.array([[1, 0, 0], [0, 1, shift]]), shape[::-1])
        rows, columns = np.nonzero(marked.reshape(shape) & (hidden < 0.5))
        if len(rows) < 0.004 * self._scale**2:
            return None
        corners = np.percentile([self._columns[columns], self._rows[rows]], [1, 99], axis=1)
        return corners.ravel() + np.array([-0.035, -0.035, 0.035, 0.035])
