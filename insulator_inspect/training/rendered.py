"""Pictures from the simulator, most of them rendered strings on string-free parts of the training photos."""

from __future__ import annotations

import json
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from insulator_inspect.core import boxes as geometry
from insulator_inspect.core.arrays import Picture
from insulator_inspect.core.detections import DEFECTS, STRING
from insulator_inspect.flights.images import encode_jpeg
from insulator_inspect.flights.photos import read_photo
from insulator_inspect.sim.pictures import draw_strings, flight_picture
from insulator_inspect.training.datasets import Mark, Photo
from insulator_inspect.training.datasets.coco import read_coco, to_coco
from insulator_inspect.training.library import RENDERED

_LABELS = (STRING, *DEFECTS)
_SIDE = 640
_FLIGHT_SHARE = 0.08
_CLEAR_DEFECT_PX = 22
"""A flight's truth lists defects however far away they are; smaller ones than this count neither way."""


def rendered_photos(photos: Sequence[Photo], folder: Path, count: int, seed: int) -> list[Photo]:
    """`count` pictures, made once and kept in `folder` as a COCO set."""
    if not count:
        return []
    index = folder / f"{count}-{seed}.json"
    if not index.exists():
        folder.mkdir(exist_ok=True)
        render = partial(_render, [photo for photo in photos if photo.knows(STRING)], folder, seed)
        with ProcessPoolExecutor(initializer=cv2.setNumThreads, initargs=(0,)) as pool:
            made = list(tqdm(pool.map(render, range(count), chunksize=20), "rendering", count))
        index.with_suffix(".partial").write_text(json.dumps(to_coco(made, _LABELS)))
        index.with_suffix(".partial").replace(index)
    # They say nothing about a user's own labels, which may well mean the same damage.
    return [replace(photo, labelled=frozenset(_LABELS)) for photo in read_coco(index)]


def _render(photos: Sequence[Photo], folder: Path, seed: int, number: int) -> Photo:
    rng = np.random.default_rng([seed, number])
    background = None if rng.random() < _FLIGHT_SHARE else _background(photos, rng)
    picture, truth = flight_picture(rng) if background is None else draw_strings(background, rng)
    path = folder / f"{seed}-{number}.jpg"
    path.write_bytes(encode_jpeg(picture, int(rng.integers(70, 96))).tobytes())
    unclear = ~truth.is_string & (geometry.sizes(truth.boxes).max(1) < _CLEAR_DEFECT_PX) & (background is None)
    chains = [reading.chains if reading else () for reading in truth.readings]
    marks = map(Mark, truth.labels, map(tuple, truth.boxes.tolist()), unclear.tolist(), chains)
    return Photo(path, tuple(marks), RENDERED)


def _background(photos: Sequence[Photo], rng: np.random.Generator) -> Picture | None:
    """The largest of some random squares of a photo that touch no box, mirrored outwards where it is small."""
    sources = sorted({photo.source for photo in photos})
    for _ in range(5):
        source = sources[rng.integers(len(sources))]
        candidates = [photo for photo in photos if photo.source == source]
        photo = candidates[rng.integers(len(candidates))]
        picture = read_photo(photo.path)
        extent = np.array(picture.shape[1::-1])
        sides = rng.uniform(0.25, 1, (300, 1)) * extent.min()
        corners = rng.random((300, 2)) * (extent - sides)
        squares = np.hstack([corners, corners + sides])
        taken = np.array([mark.box for mark in photo.marks]).reshape(-1, 4)
        free = squares[~geometry.intersections(squares, taken).any(1)]
        if len(free):
            x0, y0, x1, y1 = free[geometry.areas(free).argmax()].astype(int)
            side = min(_SIDE, int((x1 - x0) * rng.uniform(1, 1.6)) + 1)
            patch = cv2.resize(picture[y0:y1, x0:x1], (side, side))
            return cv2.copyMakeBorder(patch, 0, _SIDE - side, 0, _SIDE - side, cv2.BORDER_REFLECT)
    return None
