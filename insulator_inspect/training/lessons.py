"""What the disc reader should say of a view of labelled discs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from insulator_inspect.core import boxes as geometry
from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.core.cells import MEASURES, SCORES, STRIDE, USUAL_DIAMETER_PX
from insulator_inspect.core.chains import GAP, HIDDEN, ROD, Chain
from insulator_inspect.core.detections import STRING
from insulator_inspect.detect.windows import Size
from insulator_inspect.training.datasets import Mark, Photo
from insulator_inspect.training.library import RENDERED

_AXIS, _DISC, _BARE, _HIDDEN, _DOUBLED, _ROD, _GLASS, _CAPPED = range(len(MEASURES), len(MEASURES) + len(SCORES))
_LEAST_PITCH_PX, _LEAST_DIAMETER_PX = 5.5, 12
"""Below these a string has an axis, but no discs to tell apart."""
_BUNDLE_DIAMETERS = 7
_ECLIPSED = 0.28
"""A hidden disc this near a seen one's axis, in diameters, has no place of its own in the picture."""


class Lesson(NamedTuple):
    picture: Picture
    wanted: Array
    """The network's raw outputs, and for scores what their sigmoids should be: channels x rows x columns."""
    weights: Array
    """How much each of those counts. What the labels leave open counts nothing."""

    def covered(self, picture: Picture, cells: Array) -> Lesson:
        """With another picture, in which something hides these cells."""
        wanted, weights = self.wanted.copy(), self.weights.copy()
        wanted[_HIDDEN, cells], wanted[_BARE, cells] = 1, 0
        weights[_DOUBLED:, cells] = weights[_DISC, cells] = 0
        return Lesson(picture, wanted, weights)


class Discs:
    """All that a photo's labels say about discs, as parallel arrays."""

    def __init__(self, photo: Photo, size: Size) -> None:
        chains = [chain for mark in photo.marks for chain in mark.chains]
        self.complete = photo.source == RENDERED
        """Every disc is labelled, hidden ones too, and from the cap end. A real photo has only those made out."""
        self.places = np.vstack([np.empty((0, 2)), *(chain.places for chain in chains)])
        self.steps = np.vstack([np.empty((0, 2)), *(chain.steps for chain in chains)])
        self.diameters_px = np.hstack([[], *(chain.diameters_px for chain in chains)])
        states = np.array([state for chain in chains for state in chain.states], object)
        self.materials = np.array([chain.material for chain in chains for _ in chain.states], object)
        self.bare, self.hidden = np.asarray(states == GAP, bool), np.asarray(states == HIDDEN, bool)
        counts = np.array([len(chain) for chain in chains], int)
        self.ends = np.repeat(np.column_stack([counts.cumsum() - counts, counts.cumsum() - 1]), counts, 0)
        """The rows of the first and last disc of each disc's chain."""
        self.is_end = (self.ends == np.arange(len(self.ends))[:, None]).any(1)
        self.in_photo = ((self.places > 0) & (self.places < size)).all(1)
        self.doubled, self.eclipsed = self._eclipses(chains)

        def boxes(*labels: str) -> Array:
            return np.array([mark.box for mark in photo.marks if mark.label in labels]).reshape(-1, 4)

        everywhere = np.array([[-1e6, -1e6, 1e6, 1e6]])
        strings = np.vstack([boxes(GAP), *(_round_discs(mark) for mark in photo.marks if mark.label == STRING)])
        self.open_for_discs = boxes() if self.complete else strings if photo.knows(STRING) else everywhere
        # A disc that is broken back to its cap is neither a gap nor none.
        self.open_for_gaps = boxes() if self.complete else boxes(GAP, "broken") if photo.knows(GAP) else everywhere

    def _eclipses(self, chains: list[Chain]) -> tuple[Array, Array]:
        """The discs that have another right behind them, and those others."""
        owners = np.repeat(np.arange(len(chains)), [len(chain) for chain in chains])
        rear, front = np.flatnonzero(self.hidden), np.flatnonzero(~self.hidden)
        along, across, pitches = _offsets(self.places[rear], self.places[front], self.steps[front])
        close = (np.abs(across) < _ECLIPSED * self.diameters_px[front]) & (np.abs(along) < 0.7 * pitches)
        close &= owners[rear, None] != owners[front]
        doubled, eclipsed = np.zeros((2, len(owners)), bool)
        doubled[front], eclipsed[rear] = close.any(0), close.any(1)
        return doubled, eclipsed

    def lesson(self, picture: Picture, lens: Array, shift: Array) -> Lesson:
        """For the picture in which a point of the photo lies at `lens @ point + shift`."""
        rows, columns = picture.shape[0] // STRIDE, picture.shape[1] // STRIDE
        cells = (np.indices((rows, columns))[::-1].reshape(2, -1).T + 0.5) * STRIDE
        wanted, weights = np.zeros((2, len(MEASURES) + len(SCORES), len(cells)), np.float32)
        on_photo = (cells - shift) @ np.linalg.inv(lens).T
        weights[[_AXIS, _DISC]] = ~_inside(on_photo, self.open_for_discs)
        weights[_BARE] = ~_inside(on_photo, self.open_for_gaps)

        places, steps = self.places @ lens.T + shift, self.steps @ lens.T
        # The lens keeps no angles, but it scales all areas alike.
        diameters = self.diameters_px * abs(np.linalg.det(lens)) * np.hypot(*self.steps.T) / np.hypot(*steps.T)
        reach, half = np.maximum(diameters, np.hypot(*steps.T))[:, None], np.array(picture.shape[1::-1]) / 2
        near = np.flatnonzero((np.abs(places - half) < half + reach).all(1) & self.in_photo & ~self.eclipsed)
        if len(near):
            self._teach(near, cells, places[near], steps[near], diameters[near], wanted, weights)
        return Lesson(picture, wanted.reshape(-1, rows, columns), weights.reshape(-1, rows, columns))

    def _teach(
        self, near: Array, cells: Array, places: Array, steps: Array, diameters: Array, wanted: Array, weights: Array
    ) -> None:
        along, across, pitches = _offsets(cells, places, steps)
        rod, bare, hidden = self.materials[near] == ROD, self.bare[near], self.hidden[near]
        legible = (pitches >= _LEAST_PITCH_PX) & (diameters >= _LEAST_DIAMETER_PX)
        beside = np.abs(across) / np.maximum(0.25 * diameters, 0.65 * STRIDE)
        ahead = np.abs(along) / np.maximum(0.6 * pitches, 0.65 * STRIDE)
        owner = (np.maximum(beside, ahead) + 0.1 * np.hypot(along, across) / diameters).argmin(1)
        beside, ahead = (distances[np.arange(len(cells)), owner] for distances in (beside, ahead))
        on_axis, on_shell = (beside <= 1) & (ahead <= 1), (beside <= 2) & (ahead <= 1)

        def heat(along_share: float, which: Array) -> Array:
            spread, width = np.maximum(along_share * pitches, 1.5), np.maximum(0.12 * diameters, 2)
            bells = np.exp(-0.5 * ((along / spread) ** 2 + (across / width) ** 2).clip(max=50))
            return np.asarray((bells / bells.max(0).clip(0.4) * which).max(1))

        sure = (self.complete | ~hidden)[owner]
        wanted[_AXIS], wanted[_DISC], wanted[_BARE] = on_axis, heat(0.16, ~rod), heat(0.25, bare)
        weights[_AXIS, on_shell] = 1
        weights[_DISC, on_shell] = (sure & (legible | rod)[owner])[on_shell]
        weights[_BARE, on_axis & ~hidden[owner]] = 1
        weights[_BARE, on_shell & (hidden[owner] & self.complete)] = 0.2
        weights[_BARE, wanted[_BARE] > 0.03] = legible[owner][wanted[_BARE] > 0.03]

        angles = 2 * np.arctan2(steps[:, 1], steps[:, 0])
        wanted[:2], weights[:2] = (places[owner] - cells).T / STRIDE, wanted[_DISC] * weights[_DISC] * on_axis
        lengths = np.log(np.array([diameters, pitches]) / USUAL_DIAMETER_PX)
        wanted[2:6], weights[2:6] = np.vstack([lengths, np.cos(angles), np.sin(angles)])[:, owner], on_axis
        weights[3] *= sure & ~rod[owner]
        kinds = np.array([hidden, self.doubled[near], rod, self.materials[near] == "glass", steps[:, 0] > 0])
        wanted[_HIDDEN:] = kinds[:, owner]
        weights[[_HIDDEN, _DOUBLED]] = on_axis & sure & (diameters >= _LEAST_DIAMETER_PX)[owner]
        weights[_CAPPED] = self.complete * weights[_HIDDEN] * (np.abs(steps[:, 0]) > 0.7 * pitches)[owner]
        weights[[_ROD, _GLASS]] = on_axis & ((self.materials[near] != "") & (diameters >= 7))[owner]


def _round_discs(string: Mark) -> Array:
    """Boxes in which a string may have unlabelled discs. A slanting string's own box is mostly ground."""
    box, longest = np.array(string.box), max(string.chains, key=len, default=None)
    if not longest or np.linalg.norm(np.ptp(longest.places, axis=0)) < 0.8 * np.linalg.norm(geometry.sizes(box)):
        return box[None]
    some = np.linspace(0, len(longest) - 1, 8).astype(int)
    around = geometry.around(
        longest.places[some],
        (_BUNDLE_DIAMETERS * longest.diameters_px[some])[:, None] + np.ptp(longest.places, axis=0) / 7,
    )
    return around.clip(np.tile(box[:2], 2), np.tile(box[2:], 2))


def _offsets(points: Array, places: Array, steps: Array) -> tuple[Array, Array, Array]:
    """From each disc (columns) to each point (rows), along its chain and across it; and the discs' pitches."""
    pitches = np.hypot(*steps.T).clip(1e-3)
    cos, sin = (steps.T / pitches).astype(np.float32)
    x, y = (np.subtract.outer(points[:, i], places[:, i], dtype=np.float32) for i in range(2))
    return x * cos + y * sin, y * cos - x * sin, pitches


def _inside(points: Array, boxes: Array) -> Array:
    return np.asarray((np.abs(points[:, None] - geometry.centres(boxes)) <= geometry.sizes(boxes) / 2).all(2).any(1))
