"""A photo seen through a random camera, with its boxes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from insulator_inspect.core import boxes as geometry
from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.core.detections import STRING
from insulator_inspect.detect.windows import GREY, Size
from insulator_inspect.training.datasets import Photo


@dataclass(frozen=True, eq=False)
class View:
    picture: Picture
    boxes: Array
    labels: Array
    """Each box's place in the network's list of labels."""
    doubtful: Array
    """Boxes where the network is neither right nor wrong: crowds, slivers, and what is too small to see."""
    known: Array
    """For each label, whether its absence means something here."""


def random_lens(rng: np.random.Generator, zoom: float, turn_rad: float, upright: float) -> Array:
    """A 2x2 map that zooms, stretches, turns, mirrors and, unless it stays `upright`, tips the picture over."""
    stretch = math.exp(rng.uniform(-0.15, 0.15))
    angle = turn_rad + (0 if rng.random() < upright else rng.integers(4) * math.pi / 2)
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    return np.asarray(turn * (rng.choice((-1, 1)) * zoom * stretch, zoom / stretch))


def warp(levels: Sequence[Picture], lens: Array, shift: Array, size: Size, sharp: float) -> Picture:
    """A picture of `size` in which a point of the photo lies at `lens @ point + shift`.

    `sharp` is in octaves: above 0 it aliases as a cheap scaler would, and below 0 it is soft.
    """
    level = min(max(round(-math.log2(_zoom(lens)) - sharp), 0), len(levels) - 1)
    # OpenCV counts from pixel centres, and boxes from pixel corners.
    linear = lens * 2**level
    matrix = np.column_stack([linear, shift + linear.sum(1) / 2 - 0.5])
    return cv2.warpAffine(levels[level], matrix, size, borderValue=(GREY,) * 3)


def _zoom(lens: Array) -> float:
    return math.sqrt(abs(lens[0, 0] * lens[1, 1] - lens[0, 1] * lens[1, 0]))


def look_through(
    levels: Sequence[Picture], photo: Photo, labels: Sequence[str], lens: Array, centre: Array, size: Size, sharp: float
) -> View:
    """The photo mapped by `lens`, with its point `centre` in the middle of a picture of `size`."""
    zoom, shift = _zoom(lens), np.array(size) / 2 - lens @ centre
    picture = warp(levels, lens, shift, size, sharp)

    marks = [mark for mark in photo.marks if mark.label in labels]
    source = np.array([mark.box for mark in marks], np.float32).reshape(-1, 4)
    sides = geometry.sizes(source)
    # A turned object's box lies between those of its turned rectangle and of the ellipse inside that.
    turned = 0.3 * sides @ np.abs(lens).T + 0.7 * np.sqrt(sides**2 @ (lens**2).T)
    whole = geometry.around(geometry.centres(source) @ lens.T + shift, turned)
    boxes = geometry.clip(whole, *size)
    shown = geometry.areas(boxes) / geometry.areas(whole)

    # A string fills a thin box, but crosses a squat one on a diagonal that the label does not tell.
    is_string = np.array([mark.label == STRING for mark in marks], bool)
    skew = np.abs(lens).min(1).max() / zoom
    thin = (sides.max(1) > 3 * sides.min(1)) & is_string
    across = (geometry.sizes(boxes) / turned)[np.arange(len(marks)), turned.argmin(1)]
    enough = (shown > np.where(is_string, 0.55, 0.7)) | (thin & (skew < 0.2) & (across > 0.7) & (shown > 0.2))
    doubtful = (
        np.array([mark.crowd for mark in marks], bool)
        | ~enough
        | (is_string & ~thin & (skew > 0.2))
        | (geometry.sizes(boxes).max(1) < np.where(is_string, 10, 5))
    )
    numbers = np.array([labels.index(mark.label) for mark in marks], np.int64)
    known = np.array([photo.knows(label) for label in labels])
    return View(picture, boxes[shown > 0], numbers[shown > 0], doubtful[shown > 0], known)


def tile(rows: Sequence[Sequence[View]]) -> View:
    """Views side by side in a grid, as one."""
    views, top = [], 0
    for row in rows:
        left = 0
        for view in row:
            views.append(replace(view, boxes=view.boxes + np.array([left, top, left, top])))
            left += view.picture.shape[1]
        top += row[0].picture.shape[0]
    return View(
        cv2.vconcat([cv2.hconcat([view.picture for view in row]) for row in rows]),
        np.concatenate([view.boxes for view in views]),
        np.concatenate([view.labels for view in views]),
        np.concatenate([view.doubtful for view in views]),
        np.all([view.known for view in views], 0),
    )
