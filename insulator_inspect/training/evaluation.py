"""A model's boxes against the labels, matched by the COCO evaluator at IoU 0.5."""

from __future__ import annotations

import contextlib
import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from tqdm import tqdm

from insulator_inspect.core.arrays import Array
from insulator_inspect.core.detections import Detections
from insulator_inspect.detect import Detector
from insulator_inspect.flights.photos import read_photo
from insulator_inspect.training.datasets import Photo
from insulator_inspect.training.datasets.coco import to_coco, xywh


@dataclass(frozen=True)
class Outcome:
    """A detection, or with a score of 0 a labelled box that nothing matched."""

    photo: Photo
    label: str
    box: tuple[float, ...]
    score: float
    true: bool


@dataclass(frozen=True, eq=False)
class Score:
    """One label on some photos."""

    label: str
    photos: int
    outcomes: list[Outcome]
    precision: Array | None
    """At 101 recalls from 0 to 1; None where the photos hold no such box."""

    @property
    def boxes(self) -> int:
        return sum(outcome.true for outcome in self.outcomes)

    @property
    def ap(self) -> float | None:
        return None if self.precision is None else float(self.precision.mean())

    def count(self, threshold: float, true: bool) -> int:
        return sum(outcome.true == true and outcome.score >= threshold for outcome in self.outcomes)


def predict(detector: Detector, photos: Sequence[Photo], min_score: float = 0.02) -> dict[Photo, Detections]:
    """Every photo's boxes, by default down to a score far below any threshold."""
    usual, detector.min_score = detector.min_score, min_score
    try:
        return {photo: detector.detect(read_photo(photo.path)) for photo in tqdm(photos, "detecting", disable=None)}
    finally:
        detector.min_score = usual


def score(predictions: dict[Photo, Detections], label: str) -> Score:
    """Only the photos that are labelled for `label` take part."""
    photos = [photo for photo in predictions if photo.knows(label)]
    truth = to_coco(photos, [label])
    guesses = [
        {"image_id": number, "category_id": 1, "bbox": xywh(box), "score": confidence}
        for number, photo in enumerate(photos, 1)
        for found in [predictions[photo][predictions[photo].labels == label]]
        for box, confidence in zip(found.boxes.tolist(), found.scores.tolist(), strict=True)
    ]
    guesses = [guess | {"id": number, "area": 1} for number, guess in enumerate(guesses, 1)]
    with contextlib.redirect_stdout(io.StringIO()):
        labelled, detected = COCO(), COCO()
        for coco, dataset in ((labelled, truth), (detected, truth | {"annotations": guesses})):
            coco.dataset = dataset
            coco.createIndex()
        evaluator = COCOeval(labelled, detected, "bbox")
        settings = evaluator.params
        settings.iouThrs, settings.maxDets = np.array([0.5]), [100]
        settings.areaRng, settings.areaRngLbl = [[0, 1e12]], ["all"]
        evaluator.evaluate()
        evaluator.accumulate()

    outcomes = []
    for result in filter(None, evaluator.evalImgs):
        photo = photos[result["image_id"] - 1]
        for note, match, ignored in zip(
            detected.loadAnns(result["dtIds"]), result["dtMatches"][0], result["dtIgnore"][0], strict=True
        ):
            if not ignored:
                outcomes.append(Outcome(photo, label, _corners(note["bbox"]), note["score"], bool(match)))
        for note, match, ignored in zip(
            labelled.loadAnns(result["gtIds"]), result["gtMatches"][0], result["gtIgnore"], strict=True
        ):
            if not (match or ignored):
                outcomes.append(Outcome(photo, label, _corners(note["bbox"]), 0.0, True))
    precision = evaluator.eval["precision"].ravel()
    return Score(label, len(photos), outcomes, precision if precision.min() >= 0 else None)


def _corners(box: Sequence[float]) -> tuple[float, ...]:
    return box[0], box[1], box[0] + box[2], box[1] + box[3]
