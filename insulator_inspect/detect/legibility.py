"""Whether a string shows enough detail for "nothing found" to mean healthy."""

from __future__ import annotations

import cv2
import numpy as np

from insulator_inspect.core import boxes as geometry
from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.detect.windows import whole

MIN_LENGTH_PX = 48
MIN_WIDTH_PX = 12

_JUDGED_LENGTH_PX = 160
_MIN_CONTRAST = 4.0
_MIN_SHARPNESS = 0.18
"""Real strings fall below this once the blur reaches about a hundredth of their length."""


def large_enough(strings: Array) -> Array:
    sides = geometry.sizes(strings)
    return np.asarray((sides.max(-1) >= MIN_LENGTH_PX) & (sides.min(-1) >= MIN_WIDTH_PX))


def sharpness(picture: Picture, string: Array) -> float:
    """Fine detail over contrast, along the string, at a size where its discs are a few pixels apart."""
    x0, y0, x1, y1 = (int(edge) for edge in string.round())
    size = (x1 - x0, y1 - y0)
    window = whole(size, min(max(size), _JUDGED_LENGTH_PX), multiple=1)
    grey = cv2.cvtColor(window.cut(picture[y0:y1, x0:x1]), cv2.COLOR_BGR2GRAY)
    along = np.diff(grey.astype(np.float32), 2, axis=int(size[0] > size[1]))
    contrast = float(grey.std())
    return float(along.std()) / contrast if contrast > _MIN_CONTRAST else 0.0


def legible(picture: Picture, string: Array) -> bool:
    return bool(large_enough(string)) and sharpness(picture, string) > _MIN_SHARPNESS
