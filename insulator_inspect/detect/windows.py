"""Which part of a picture a network sees, and at what size."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.core.boxes import enclosing, sizes

GREY = 114
"""Fills the part of a network's input that the picture does not."""

MAX_ZOOM = 2.0
"""Enlarging a string further shows the network nothing new."""

_CONTEXT_PX = 40
"""What the network must see on each side of a defect to tell it from a sound disc."""

Size = tuple[int, int]


@dataclass(frozen=True)
class Window:
    """A region of the source picture, scaled to `content` and set in the top left corner of `canvas`."""

    region: tuple[int, int, int, int]
    content: Size
    canvas: Size
    transposed: bool = False
    """The network sees the canvas mirrored in its diagonal, so upright and lying strings share input shapes."""
    turned: bool = False
    """The content is upside down."""

    @property
    def zoom(self) -> float:
        return self.content[0] / (self.region[2] - self.region[0])

    @property
    def halvings(self) -> int:
        """How often the region is halved before it is scaled the rest of the way, so that discs do not alias."""
        x0, y0, x1, y1 = self.region
        return halvings_for(max(self.content[0] / (x1 - x0), self.content[1] / (y1 - y0)))

    def cut(self, picture: Picture, *halves: Picture) -> Picture:
        """`halves` are the picture at half size, quarter size and so on. They save time, and change no pixel."""
        level = min(self.halvings, len(halves))
        x0, y0, x1, y1 = (-(-edge >> level) for edge in self.region)
        view, (width, height) = (picture, *halves)[level][y0:y1, x0:x1], self.content
        for _ in range(self.halvings - level):
            view = halved(view)
        view = cv2.resize(view, self.content)
        if self.turned:
            view = cv2.flip(view, -1)
        if self.content != self.canvas:
            below, right = self.canvas[1] - height, self.canvas[0] - width
            view = cv2.copyMakeBorder(view, 0, below, 0, right, cv2.BORDER_CONSTANT, value=(GREY,) * 3)
        return cv2.transpose(view) if self.transposed else view

    def to_source(self, boxes: Array) -> Array:
        """Move a network's boxes to the source picture, clipped to the region."""
        start, end = np.array(self.region, np.float32).reshape(2, 2)
        corners = boxes.reshape(-1, 2, 2)[..., :: -1 if self.transposed else 1]
        shares = (corners / np.array(self.content, np.float32)).clip(0, 1)
        return (start + (1 - shares[:, ::-1] if self.turned else shares) * (end - start)).reshape(-1, 4)


def halved(picture: Picture) -> Picture:
    """INTER_AREA is several times slower at any other ratio."""
    return cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def halvings_for(zoom: float) -> int:
    return max(0, int(1e-9 - math.log2(zoom)))


def whole(picture: Size, long_side: int, multiple: int = 32) -> Window:
    """The whole picture, scaled so that its longer side is `long_side`, on a canvas of whole `multiple`s."""
    width, height = (max(1, round(side * long_side / max(picture))) for side in picture)
    return Window((0, 0, *picture), (width, height), (width + -width % multiple, height + -height % multiple))


def margin(strings: Array) -> Array:
    """How far outside its box a string's defect may lie: a missing end disc leaves only its cap there."""
    sides = strings[..., 2:] - strings[..., :2]
    return np.asarray(0.03 * sides.max(-1, keepdims=True) + 0.1 * sides.min(-1, keepdims=True) + 0.04 * sides + 2)


def scaled_canvases(canvases: Sequence[Size], scale: float) -> Array:
    return np.asarray(np.maximum(np.round(np.array(canvases) * scale / 32), 1).astype(int) * 32)


def close_look(string: Array, picture: Size, canvases: Sequence[Size], scale: float = 1.0) -> Window:
    """One string and its margin, on whichever canvas shows it largest; of equals, the one listed first."""
    wanted = np.minimum(string[2:] - string[:2] + 2 * margin(string), picture)
    options = scaled_canvases(canvases, scale)[:, :: -1 if wanted[1] > wanted[0] else 1]
    zooms = np.minimum((options / wanted).min(1), MAX_ZOOM * scale)
    return _centred(string, zooms.max(), options[zooms.argmax()], np.array([0, 0, *picture]))


def narrowed(window: Window, suspects: Array, canvases: Array) -> Window:
    """The part of a close look round some boxes, at the same zoom, on the smallest canvas that holds it."""
    box, zoom = enclosing(suspects), window.zoom
    context = np.maximum(_CONTEXT_PX, 0.5 * zoom * sizes(suspects).max())
    wanted = np.minimum(zoom * sizes(box) + 2 * context, window.content)
    options = np.vstack([window.canvas, canvases, canvases[:, ::-1]])
    canvas = min(options[(options >= wanted).all(1)], key=np.prod)
    return _centred(box, zoom, canvas, np.array(window.region))


def _centred(box: Array, zoom: float, canvas: Array, bounds: Array) -> Window:
    size = np.clip(np.round(canvas / zoom), 1, bounds[2:] - bounds[:2])
    start = np.clip(np.round((box[:2] + box[2:] - size) / 2), bounds[:2], bounds[2:] - size)
    # On whole pixels of the halved picture that it is cut from.
    step = 2 ** halvings_for(zoom)
    start, size = start // step * step, np.maximum(size // step * step, np.minimum(size, step))
    x0, y0, x1, y1, width, height = map(int, (*start, *(start + size), *np.clip(np.round(size * zoom), 1, canvas)))
    return Window((x0, y0, x1, y1), (width, height), (int(canvas[0]), int(canvas[1])), bool(canvas[1] > canvas[0]))
