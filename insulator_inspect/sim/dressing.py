"""Give strings their finish and their defects, and keep only what a viewer could make out."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from insulator_inspect.core import boxes
from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.sim.assemblies import crowding
from insulator_inspect.sim.canvas import Light
from insulator_inspect.sim.damage import SMALLEST_PX, Damage
from insulator_inspect.sim.discs import Disc
from insulator_inspect.sim.shading import DiscView, Shaded
from insulator_inspect.sim.strings import StringView

FAINTEST = {"missing_disc": 7, "broken": 24, "flashover": 12}
"""The least that a defect changes its box, in mean grey levels."""


@dataclass(frozen=True, eq=False)
class Dresser:
    rng: Generator
    background: Picture
    light: Light

    def dress(self, group: list[StringView], faulty: bool) -> tuple[list[list[Shaded]], list[tuple[str, Array]]]:
        """A sprite for every unit of these parallel strings and perhaps a socket; each defect's label and box."""
        rng, diameter_px = self.rng, float(np.median(group[0].diameters_px))
        size_px = float(np.clip(diameter_px * 2, 24, np.clip(diameter_px * 1.6, 90, 190)))
        shader = group[0].shader(group[0].string.disc, self.light, size_px)
        disc = self._finish_that_shows(group[0], shader)
        sound = [shader.shade(disc, int(seed)) for seed in rng.integers(1 << 20, size=3 if diameter_px > 14 else 1)]
        units = [[sound[choice] for choice in rng.integers(len(sound), size=len(view.string))] for view in group]
        if disc.material == "polymer":
            return units, []
        if rng.random() < 0.25:
            # A unit of another colour or shape breaks the rhythm as a gap does, and is sound.
            other = self._finish_that_shows(group[0], shader).reshaped(rng)
            repair = (
                group[0].shader(other, self.light, size_px).shade(other) if rng.random() < 0.4 else shader.shade(other)
            )
            row = units[rng.integers(len(units))]
            for index in range(rng.integers(len(row)), len(row), rng.choice([1, 3, 5, 50, 50])):
                row[index] = repair

        kinds = [name for name, least in SMALLEST_PX.items() if diameter_px >= least and disc.material == "porcelain"]
        name = str(rng.choice(["missing_disc", *kinds[1:]]))
        wanted = faulty * (rng.integers(1, 5) if name == "flashover" else rng.choice([1, 1, 2, 3]) + len(group) // 2)
        defects: list[tuple[str, Array]] = []
        for which in rng.integers(len(group), size=wanted + 2):
            if len(defects) < wanted:
                box = self._plant(
                    name, group[which], self._in_view(name, group[which], group), shader, disc, units[which]
                )
                defects += [] if box is None else [(name, box)]
        if rng.random() < 0.5:
            socket = disc.socket(rng)
            bare = group[0].shader(socket, self.light, size_px).shade(socket, damage=Damage("missing_disc"))
            units = [[*row, bare] for row in units]
        return units, defects

    def _painted(self, view: StringView, units: list[Shaded]) -> Picture:
        picture = self.background.copy()
        view.paint(picture, units)
        return picture

    def _finish_that_shows(self, view: StringView, shader: DiscView) -> Disc:
        """Small discs of the background's own colour would be labelled and invisible."""
        height, width = self.background.shape[:2]
        x, y = view.rims.clip(0, (width - 1, height - 1)).astype(int).T
        behind = self.background[y, x].astype(float)
        needed = 10 + (200 + 8 * behind.std(0).mean()) / float(np.median(view.diameters_px))
        for _ in range(5):
            disc = view.string.disc.refinished(self.rng)
            sprite = shader.shade(disc).sprite
            solid = sprite.through.min(2) < 250
            seen = sprite.colour[solid].mean(0) + sprite.through[solid].mean(0) / 255 * behind
            if np.abs(seen - behind).max(1).mean() > needed:
                break
        return disc

    def _in_view(self, name: str, view: StringView, group: list[StringView]) -> Array:
        """The units on which a defect would be inside the picture, uncovered and apart from other defects."""
        gap = name == "missing_disc"
        margin = view.diameters_px[:, None] * (0.8 if gap else 0.4)
        clear = np.asarray(((view.rims > margin) & (view.rims < self.background.shape[1::-1] - margin)).all(1))
        for other in group:
            if other.depth_m < view.depth_m:
                clear &= ~view.is_behind(other) if gap else crowding(view, other) > 1
        for index in view.string.damage:
            clear[max(index - 2 * gap, 0) : index + 2 * gap + 1] = False
        return np.flatnonzero(clear & (view.diameters_px >= SMALLEST_PX[name]))

    def _plant(
        self, name: str, view: StringView, candidates: Array, shader: DiscView, disc: Disc, units: list[Shaded]
    ) -> Array | None:
        if not len(candidates):
            return None
        rng = self.rng
        # The end discs take the highest voltage, and their gaps are the hardest to tell from a fitting.
        chances = np.where(np.isin(candidates, (0, len(units) - 1)) & (name == "missing_disc"), 2.5, 1)
        index = int(rng.choice(candidates, p=chances / chances.sum()))
        damage = Damage(name, rng.uniform(-1.8, 1.8), rng.random(), int(rng.integers(1 << 20)))
        shaded, count = shader.shade(disc, damage.seed, damage), 1
        if name == "missing_disc":
            count += bool(index + 1 in candidates and rng.random() < 0.12)
            box = view.gap_box(index, count)
        elif shaded.mark is None or boxes.sizes(shaded.mark).min() * view.diameters_px[index] < 5:
            return None
        else:
            box = view.mark_box(index, shaded.mark)
        damaged = [*units[:index], *[shaded] * count, *units[index + count :]]
        left, top, right, bottom = np.maximum(box, 0).astype(int)
        before, after = (self._painted(view, row)[top : bottom + 1, left : right + 1] for row in (units, damaged))
        if not before.size or cv2.absdiff(before, after).max(2).mean() < FAINTEST[name]:
            return None
        units[:] = damaged
        view.string.damage.update(dict.fromkeys(range(index, index + count), damage))
        return box
