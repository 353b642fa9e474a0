"""Hard negatives: the places where a model sees a defect or a string and the labels have none."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from insulator_inspect.core import boxes as geometry
from insulator_inspect.core.detections import STRING, Detections
from insulator_inspect.detect import Detector
from insulator_inspect.flights.photos import read_photo
from insulator_inspect.training.datasets import Mark, Photo
from insulator_inspect.training.kept import per_photo

DECOY = "false alarm of the start model"
"""The label of a mined box. No network learns it; a sampler aims at it."""
FALSE_STRING = "false string of the start model"

_LOWEST_SCORE = 0.1


def with_decoys(photos: Sequence[Photo], detector: Detector, kept: Path) -> list[Photo]:
    """Mining takes minutes, so its boxes are `kept` for a resumed run."""
    detector.min_score = _LOWEST_SCORE

    def mine(photo: Photo) -> list[tuple[str, tuple[float, ...]]]:
        return [(mark.label, mark.box) for mark in decoys(photo, detector.detect(read_photo(photo.path)))]

    return [
        replace(photo, marks=(*photo.marks, *(Mark(kind, tuple(box)) for kind, box in mined)))
        for photo, mined in zip(photos, per_photo(photos, mine, kept, "mining"), strict=True)
    ]


def decoys(photo: Photo, found: Detections) -> list[Mark]:
    """A box that touches a labelled defect is only badly drawn or named, so it is none."""
    real = np.array([mark.box for mark in photo.marks if mark.label != STRING]).reshape(-1, 4)
    known = np.array([photo.knows(label) for label in found.labels], bool)
    false = ~found.is_string & known & ~geometry.intersections(found.boxes, real).any(1)
    strings = np.array([mark.box for mark in photo.marks if mark.label == STRING]).reshape(-1, 4)
    astray = found.is_string & known & ~geometry.intersections(found.boxes, strings).any(1)
    kinds = ((DECOY, false), (FALSE_STRING, astray))
    return [Mark(kind, tuple(box)) for kind, rows in kinds for box in found.boxes[rows].tolist()]
