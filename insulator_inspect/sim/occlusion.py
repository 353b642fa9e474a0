"""What steel and other strings hide of a string."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from insulator_inspect.core import boxes
from insulator_inspect.core.arrays import Array
from insulator_inspect.sim.canvas import Camera, unit
from insulator_inspect.sim.discs import random_metal
from insulator_inspect.sim.steel import Bars, bars
from insulator_inspect.sim.strings import StringView

_MOST_COVERED = 0.4
"""Of a string. With more, its box would be a lie."""


def bar_in_front(rng: Generator, view: StringView) -> Bars:
    """A tower member between a camera at the origin and a string, as often as not near one of its ends."""
    joints, nearer = view.string.joints, rng.uniform(0.6, 0.85)
    middle, size = joints[int(rng.beta(0.6, 0.6) * (len(joints) - 1))] * nearer, view.string.diameter_m * nearer
    reach = unit(rng.normal(size=3) * (1, 1, 0)) * size * 25
    width = size * np.exp(rng.uniform(np.log(0.2), np.log(2)))
    return bars(middle - reach, middle + reach, width, random_metal(rng), is_round=rng.random() < 0.3)


class Occlusion:
    def __init__(self, steel: Bars, camera: Camera) -> None:
        pixels, depths = camera.project(steel[:, :6].reshape(-1, 2, 3))
        self._starts_m, self._depths_m = steel[:, :3], depths.mean(1)
        self._widths_px = steel[:, 6:7] * camera.focal_px / self._depths_m[:, None]
        self._starts, self._steps = pixels[:, :1], pixels[:, 1:] - pixels[:, :1]

    def spoils(self, views: Sequence[StringView], defects: Sequence[Array]) -> Array:
        """The bars that would cover a defect's box, or too much of a string."""
        spoils, marks = np.zeros(len(self._depths_m), bool), np.reshape(defects, (-1, 4))
        sizes = boxes.sizes(marks).min(1)
        on_defect = (self._clearance(boxes.centres(marks)) < sizes * 0.25) & (self._widths_px > sizes * 0.15)
        for view in views:
            in_front = self._in_front(view)
            covers = (self._clearance(view.rims) < 0) & self._stout(view) & in_front[:, None]
            spoils |= covers.any(1) & (np.logical_or.accumulate(covers).mean(1) > _MOST_COVERED)
            spoils |= in_front & on_defect[:, boxes.intersections(marks, view.disc_boxes).any(1)].any(1)
        return spoils

    def hidden(self, view: StringView, views: Sequence[StringView]) -> Array:
        """The units on which a gap would not show. One that is labelled with a defect shows by construction."""
        rows = self._in_front(view) & self._stout(view).any(1)
        covered = (self._clearance(view.rim_points().reshape(-1, 2), rows) < 0).any(0).reshape(len(view.rims), -1)
        hidden = np.any([covered.mean(1) > 0.7, *map(view.is_behind, views)], 0)
        hidden[list(view.string.damage)] = False
        return np.asarray(hidden)

    def _in_front(self, view: StringView) -> Array:
        is_link = (self._starts_m[:, None] == view.string.joints[[0, -1]]).all(2).any(1)
        return np.asarray((self._depths_m < view.depth_m) & ~is_link)

    def _stout(self, view: StringView) -> Array:
        return np.asarray(self._widths_px > view.diameters_px * 0.2)

    def _clearance(self, points: Array, rows: Array | slice = slice(None)) -> Array:
        """From each bar's edge to each point, in pixels."""
        start, step = self._starts[rows], self._steps[rows]
        share = ((points - start) * step).sum(2, keepdims=True) / ((step**2).sum(2, keepdims=True) + 1e-9)
        return np.asarray(np.linalg.norm(start + share.clip(0, 1) * step - points, axis=2) - self._widths_px[rows] / 2)
