"""Geometry of x0, y0, x1, y1 boxes in NumPy, for the code that flies without PyTorch."""

import numpy as np

from insulator_inspect.core.arrays import Array


def sizes(boxes: Array) -> Array:
    return np.asarray(boxes[..., 2:] - boxes[..., :2])


def centres(boxes: Array) -> Array:
    return np.asarray((boxes[..., 2:] + boxes[..., :2]) / 2)


def areas(boxes: Array) -> Array:
    return np.asarray(sizes(boxes).prod(axis=-1))


def around(centre: Array, size: Array) -> Array:
    return np.concatenate([centre - size / 2, centre + size / 2], axis=-1)


def clip(boxes: Array, width: float, height: float) -> Array:
    return np.asarray(np.clip(boxes, 0, np.array([width, height, width, height], boxes.dtype)))


def intersections(first: Array, second: Array) -> Array:
    """The area that each of `first` (rows) shares with each of `second` (columns)."""
    shared = np.minimum(first[:, None, 2:], second[:, 2:]) - np.maximum(first[:, None, :2], second[:, :2])
    return np.asarray(np.maximum(shared, 0).prod(axis=-1))


def ious(first: Array, second: Array) -> Array:
    shared = intersections(first, second)
    return np.asarray(shared / np.maximum(areas(first)[:, None] + areas(second) - shared, 1e-9))


def enclosing(boxes: Array) -> Array:
    """The smallest box that holds them all."""
    return np.concatenate([boxes[:, :2].min(0), boxes[:, 2:].max(0)])
