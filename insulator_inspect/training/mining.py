"""Hard negatives: the places where a model sees a defect and the labels have none."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from insulator_inspect.core import boxes as geometry
from insulator_inspect.core.detections import STRING, Detections
from insulator_inspect.detect import Detector
from insulator_inspect.training.datasets import Mark, Photo
from insulator_inspect.training.evaluation import predict

DECOY = "false alarm of the start model"
"""The label of a mined box. No network learns it; a sampler aims at it."""

_LOWEST_SCORE = 0.1


def with_decoys(photos: Sequence[Photo], detector: Detector, kept: Path) -> list[Photo]:
    """Mining takes minutes, so its boxes are `kept` for a resumed run."""
    boxes = json.loads(kept.read_text()) if kept.exists() else {}
    if new := [photo for photo in photos if str(photo.path) not in boxes]:
        for photo, found in predict(detector, new, _LOWEST_SCORE).items():
            boxes[str(photo.path)] = [mark.box for mark in decoys(photo, found)]
        kept.with_suffix(".partial").write_text(json.dumps(boxes))
        kept.with_suffix(".partial").replace(kept)
    return [
        replace(photo, marks=(*photo.marks, *(Mark(DECOY, tuple(box)) for box in boxes[str(photo.path)])))
        for photo in photos
    ]


def decoys(photo: Photo, found: Detections) -> list[Mark]:
    """A box that touches a labelled defect is only badly drawn or named, so it is none."""
    real = np.array([mark.box for mark in photo.marks if mark.label != STRING]).reshape(-1, 4)
    known = np.array([photo.knows(label) for label in found.labels], bool)
    false = ~found.is_string & known & ~geometry.intersections(found.boxes, real).any(1)
    return [Mark(DECOY, tuple(box)) for box in found.boxes[false].tolist()]
