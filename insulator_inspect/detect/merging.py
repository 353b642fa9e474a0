"""From many overlapping guesses to one box a thing, and from defects to the strings that they lie on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from insulator_inspect.core import boxes as geometry
from insulator_inspect.core.arrays import Array
from insulator_inspect.core.detections import STRING, Detections
from insulator_inspect.detect.windows import margin

_SAME_STRING_IOU = 0.45
_SAME_DEFECT_IOU = 0.3
_VOTE_IOU = 0.55
_NESTED = 0.75


def merge(guesses: Detections) -> Detections:
    """Suppress within each label, so a defect survives inside its string. Suppressed boxes vote on the edges."""
    merged = []
    for label in sorted(set(guesses.labels), key=lambda label: (label != STRING, label)):
        same = guesses.labels == label
        boxes, scores = guesses.boxes[same], guesses.scores[same]
        limit = _SAME_STRING_IOU if label == STRING else _SAME_DEFECT_IOU
        rectangles = np.hstack([boxes[:, :2], geometry.sizes(boxes)])
        kept = np.asarray(cv2.dnn.NMSBoxes(rectangles.tolist(), scores.tolist(), 0, limit), int).ravel()
        votes = (geometry.ious(boxes[kept], boxes) > _VOTE_IOU) * scores**2
        found = Detections.of(votes @ boxes / votes.sum(1, keepdims=True), label, scores[kept])
        # A distant string may show within a near one's box, but a defect within a defect is the same damage.
        merged.append(found if label == STRING else found[~_nested(found.boxes)])
    return Detections.join(merged)


def consensus(views: Sequence[Detections]) -> Detections:
    """The defects in several views of one string, each scored by the mean of what the views gave it."""
    merged = merge(Detections.join(views))
    support = [
        (geometry.ious(merged.boxes, view.boxes) > _SAME_DEFECT_IOU)
        * (merged.labels[:, None] == view.labels)
        * view.scores
        for view in views
    ]
    return replace(merged, scores=np.mean([scores.max(1, initial=0) for scores in support], 0))


def _nested(boxes: Array) -> Array:
    """Which boxes lie in, or around, an earlier one."""
    areas = geometry.areas(boxes)
    return np.asarray(
        np.tril(geometry.intersections(boxes, boxes) > _NESTED * np.minimum.outer(areas, areas), -1).any(1)
    )


def owners(defects: Array, strings: Array) -> Array:
    """For each defect box the row of the string that it lies on or at the end of, or -1."""
    if not len(strings):
        return np.full(len(defects), -1)
    sides = geometry.sizes(strings)
    outside = np.abs(geometry.centres(defects)[:, None] - geometry.centres(strings)) - sides / 2
    reaches = (outside <= margin(strings)).all(-1)
    # A string much thinner than the defect is a distant one behind it.
    plausible = reaches & (sides.min(1) > 0.4 * geometry.sizes(defects).min(1, keepdims=True))
    # The smallest box says the most about where its string is; holding the defect outright beats any margin.
    cost = np.where(plausible, geometry.areas(strings) + 1e12 * (outside > 0).any(-1), np.inf)
    return np.where(plausible.any(1), cost.argmin(1), -1)
