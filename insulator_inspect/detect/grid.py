"""The reader's answer for one strip, and how a string lies in it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from insulator_inspect.core import boxes as geometry
from insulator_inspect.core.arrays import Array
from insulator_inspect.core.cells import SCORES, STRIDE
from insulator_inspect.detect.strips import Strip, straightened

_ON_AXIS = 0.4
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_SEEDS = 24
_BUNDLE_DIAMETERS = 3.2
"""How far parallel strings of one assembly lie from its middle."""


class Grid:
    """Cells row by row. Everything is in the strip's pixels."""

    def __init__(self, strip: Strip, measures: Array, scores: Array) -> None:
        self.strip, self.shape = strip, (strip.canvas[1] // STRIDE, strip.canvas[0] // STRIDE)
        self.places, self.diameters, self.pitches = measures[:, :2], measures[:, 2], measures[:, 3]
        self._directions = measures[:, 4:6]
        self.scores = dict(zip(SCORES, np.ascontiguousarray(scores.T), strict=True))
        self._highest: dict[str, Array] = {}

    def centres(self, cells: Array) -> Array:
        return (np.column_stack(np.divmod(cells, self.shape[1])[::-1]) + 0.5) * STRIDE

    def cells_at(self, points: Array) -> Array:
        columns, rows = (points // STRIDE).astype(int).clip(0, np.array(self.shape[::-1]) - 1).T
        return np.asarray(rows * self.shape[1] + columns)

    def headings(self, cells: Array) -> Array:
        """Unit complex numbers at twice each axis's angle, which can be averaged."""
        doubled = self._directions[cells, 0] + 1j * self._directions[cells, 1]
        return np.asarray(doubled / np.abs(doubled).clip(1e-6))

    def dilated(self, values: Array) -> Array:
        """Each cell's highest value among itself and its eight neighbours."""
        return cv2.dilate(values.reshape(self.shape), _NEIGHBOURS).ravel()

    def highest(self, score: str) -> Array:
        if score not in self._highest:
            self._highest[score] = self.dilated(self.scores[score])
        return self._highest[score]


@dataclass(frozen=True, eq=False)
class Lie:
    """How a string, or a bundle of parallel ones, lies in the source picture."""

    points: Array
    """The centres of the cells on its axes."""
    cells: Array
    angle_rad: float
    diameter_px: float
    span: float
    """How much of its box's diagonal it fills."""
    presence: float
    """How surely the box holds a string, from 0 to 1."""

    def strip(self, box: Array) -> Strip:
        """Along the whole box, since the string may go on where it was not made out, and well past both ends."""
        axes = np.array([[cos := math.cos(self.angle_rad), -(sin := math.sin(self.angle_rad))], [sin, cos]])
        turned, diameter = self.points @ axes, self.diameter_px
        low, high = turned.min(0) - diameter * np.array([1.3, 0.9]), turned.max(0) + diameter * np.array([1.3, 0.9])
        middle = geometry.centres(box) @ axes[:, 0]
        reach = (geometry.sizes(box) / 2 / np.abs(axes[:, 0]).clip(1e-6)).min() + diameter
        low[0], high[0] = min(low[0], middle - reach), max(high[0], middle + reach)
        return straightened(axes @ (low + high) / 2, self.angle_rad, high - low, diameter)


def find_lie(grid: Grid, box: Array) -> Lie | None:
    """As in RANSAC, some cells each propose a line. The one whose followers best fill the box wins over neighbours."""
    cells = np.flatnonzero(grid.scores["axis"] > _ON_AXIS)
    points = grid.strip.to_source(grid.centres(cells))
    inside = (np.abs(points - geometry.centres(box)) < 0.55 * geometry.sizes(box) + STRIDE / grid.strip.zoom / 2).all(1)
    if inside.sum() < 3:
        return None
    diameters, weights = grid.diameters[cells] / grid.strip.zoom, grid.scores["axis"][cells]
    headings = grid.headings(cells) * np.exp(2j * grid.strip.angle_rad)
    seeds = np.flatnonzero(inside)[:: -(-inside.sum() // _SEEDS), None]
    spots = points @ np.array([1, 1j])
    apart = (spots - spots[seeds]) / np.sqrt(headings[seeds])
    alike = ((headings / headings[seeds]).real > 0.7) & (np.abs(np.log(diameters / diameters[seeds])) < 0.6)
    followers = alike & (np.abs(apart.imag) < _BUNDLE_DIAMETERS * diameters[seeds] + 0.1 * np.abs(apart.real)) & inside

    corners = [np.where(followers, edge, np.inf).min(1) for edge in (*points.T, *-points.T)]
    filled = (np.column_stack(corners) - diameters[seeds] * 0.4) * (1, 1, -1, -1)
    own = followers[(geometry.ious(filled, box[None])[:, 0] ** 2 * (followers @ weights)).argmax()]
    if own.sum() < 3:
        return None
    # A long string's own spread gives its direction far better than its cells do.
    offsets = spots[own] - spots[own].mean()
    spread = (offsets**2).sum()
    heading = spread if abs(spread) > 0.85 * (np.abs(offsets) ** 2).sum() else headings[own] @ weights[own]
    diameter = math.exp(np.log(diameters[own]) @ weights[own] / weights[own].sum())
    span = float(np.linalg.norm(np.ptp(points[own], axis=0) + diameter) / np.linalg.norm(geometry.sizes(box)))
    presence = float(np.sort(weights[own])[own.sum() // 2 :].mean()) * min(1, span / 0.7)
    return Lie(points[own], cells[own], float(np.angle(heading)) / 2, diameter, span, presence)
