"""INT8 copies of a model's networks, calibrated on real photos."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from insulator_inspect.core.arrays import Picture
from insulator_inspect.core.boxes import centres, sizes
from insulator_inspect.core.detections import STRING
from insulator_inspect.detect.legibility import large_enough
from insulator_inspect.detect.model import Model
from insulator_inspect.detect.runtimes.int8 import write_int8
from insulator_inspect.detect.strips import straightened, survey
from insulator_inspect.detect.windows import close_look, whole
from insulator_inspect.flights.photos import read_photo
from insulator_inspect.training.datasets import Photo

_PHOTOS = 100


def quantise(model: Model, role: str, photos: Sequence[Photo]) -> None:
    inputs = _inputs(model, role, photos[:: max(1, len(photos) // _PHOTOS)])
    write_int8(model.file(role), model.file(role, int8=True), inputs)


def _inputs(model: Model, role: str, photos: Sequence[Photo]) -> Iterator[Picture]:
    """What the network would see of the photos in flight."""
    for photo, scale in zip(photos, itertools.cycle(model.card.look_scales)):
        picture, strings = read_photo(photo.path), photo.boxes(STRING)
        size = (picture.shape[1], picture.shape[0])
        if role == "look":
            for box in strings[large_enough(strings)][:2]:
                yield close_look(box, size, model.card.look_canvases, scale).cut(picture)
        elif role == "reader":
            for box in strings[large_enough(strings)][:2]:
                yield survey(box).cut(picture)
                # Only roughly as in flight, which is enough to find each layer's range.
                width, height = sizes(box).tolist()
                angle_rad, size_px = math.pi / 2 * (height > width), np.sort(sizes(box))[::-1]
                yield straightened(centres(box), angle_rad, size_px * 1.3, size_px[1] / 1.5).cut(picture)
        else:
            yield whole(size, model.card.video_side).cut(picture)
