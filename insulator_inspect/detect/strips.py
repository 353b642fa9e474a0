"""A string straightened: turned to lie level, and scaled to the size at which the reader knows discs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from insulator_inspect.core import boxes as geometry
from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.core.cells import USUAL_DIAMETER_PX
from insulator_inspect.detect.windows import GREY, Size, halved, halvings_for

SURVEY_CANVASES: tuple[Size, ...] = ((96, 96), (128, 96), (192, 64), (256, 32), (384, 32))
FINE_SURVEY_CANVASES: tuple[Size, ...] = ((192, 192), (256, 160), (384, 96), (448, 64))
"""For a long string, whose discs are lost on those."""
STRIP_CANVASES: tuple[Size, ...] = (
    *((length, 64) for length in (192, 256, 320, 448, 640, 896)),
    *((length, 96) for length in (256, 384, 512, 704, 960)),
    *((length, 160) for length in (448, 768, 1152)),
)
"""There are few because a runtime prepares itself for each."""
CAP_CANVAS: Size = (128, 64)
"""For one disc and its neighbours."""
READER_CANVASES = tuple(dict.fromkeys((*SURVEY_CANVASES, CAP_CANVAS, *STRIP_CANVASES, *FINE_SURVEY_CANVASES)))

_MAX_ZOOM = 2.5
"""Enlarging further shows the network nothing new."""
_LEAST_SHARES = np.interp([w * h for w, h in STRIP_CANVASES], (20_000, 40_000), (0.85, 0.7))
"""Of the usual diameter: how far a string is shrunk to fit each canvas. The large ones are dear."""


@dataclass(frozen=True)
class Strip:
    """The canvas, laid over the source picture at an angle."""

    centre: tuple[float, float]
    angle_rad: float
    zoom: float
    canvas: Size

    @property
    def source_from_canvas(self) -> Array:
        """A 2x3 affine map, between coordinates that count from a pixel's corner."""
        cos, sin = math.cos(self.angle_rad) / self.zoom, math.sin(self.angle_rad) / self.zoom
        (x, y), (width, height) = self.centre, self.canvas
        return np.array(
            [[cos, -sin, x - (cos * width - sin * height) / 2], [sin, cos, y - (sin * width + cos * height) / 2]]
        )

    def to_source(self, points: Array) -> Array:
        matrix = self.source_from_canvas
        return np.asarray(points @ matrix[:, :2].T + matrix[:, 2])

    def to_canvas(self, points: Array) -> Array:
        matrix = self.source_from_canvas
        return np.asarray((points - matrix[:, 2]) @ matrix[:, :2] * self.zoom**2)

    def region(self, step: int) -> Array:
        """Two corners, on whole `step`s, round all that it takes from the source picture."""
        corners = self.to_source(np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * self.canvas)
        return np.array([corners.min(0) // step - 1, corners.max(0) // step + 2], int).clip(0) * step

    def cut(self, picture: Picture, *halves: Picture) -> Picture:
        """`halves` are the picture at half size, quarter size and so on, and only save time."""
        wanted, matrix = halvings_for(self.zoom), self.source_from_canvas
        level = min(wanted, len(halves))
        view = (picture, *halves)[level]
        if wanted > level:
            region = self.region(step := 2**wanted)
            (x0, y0), (x1, y1) = region >> level
            view, matrix[:, 2] = view[y0:y1, x0:x1], matrix[:, 2] - region[0]
            if min(view.shape[:2]) < step:
                return np.full((*self.canvas[::-1], 3), GREY, np.uint8)
            for _ in range(wanted - level):
                view = halved(view)
        matrix /= 2**wanted
        matrix[:, 2] += matrix[:, :2].sum(1) / 2 - 0.5  # OpenCV counts from pixel centres.
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(view, matrix, self.canvas, flags=flags, borderValue=(GREY,) * 3)


def survey(string: Array, canvases: Sequence[Size] = SURVEY_CANVASES) -> Strip:
    """A string's box, small, with its longer side level: enough to tell how the string lies in it."""
    (x, y), (width, height) = geometry.centres(string).tolist(), geometry.sizes(string).tolist()
    wanted = np.array([max(width, height), min(width, height)]) * 1.06 + 2
    zooms = np.minimum((np.array(canvases) / wanted).min(1), _MAX_ZOOM)
    return Strip((x, y), math.pi / 2 * (height > width), float(zooms.max()), canvases[zooms.argmax()])


def straightened(centre: Array, angle_rad: float, size_px: Array, diameter_px: float) -> Strip:
    """A stretch of `size_px`, along and across, on the smallest canvas that shows its discs at about the usual size."""
    usual, canvases = min(USUAL_DIAMETER_PX / diameter_px, _MAX_ZOOM), np.array(STRIP_CANVASES)
    zooms = np.minimum((canvases / size_px).min(1), usual)
    choice = int(np.where(zooms >= np.minimum(_LEAST_SHARES * usual, zooms.max()), canvases.prod(1), np.inf).argmin())
    return Strip((float(centre[0]), float(centre[1])), angle_rad, float(zooms[choice]), STRIP_CANVASES[choice])
