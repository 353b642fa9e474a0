"""The score from which each label is reported, chosen on validation photos."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from insulator_inspect.core.detections import STRING
from insulator_inspect.detect import Detector
from insulator_inspect.training.datasets import Photo
from insulator_inspect.training.evaluation import Score, predict, score

_CANDIDATES = np.arange(0.15, 0.81, 0.01)
_NEARLY_BEST = 0.02
_RECALL_WEIGHT = 4
"""F2: a missed defect stays on the line, while a false one costs a few seconds of review."""
_HIGHEST = 0.4
"""For a defect. On a line unlike the validation photos true ones score lower, and F2 falls off above this."""


def choose_thresholds(detector: Detector, photos: Sequence[Photo]) -> dict[str, float]:
    """A label that the photos do not show keeps its threshold."""
    predictions = predict(detector, photos)
    scores = [score(predictions, label) for label in detector.labels]
    best = {result.label: best_threshold(result) for result in scores if result.boxes}
    return detector.thresholds | {label: at if label == STRING else min(at, _HIGHEST) for label, at in best.items()}


def best_threshold(result: Score) -> float:
    """The middle of the thresholds whose F score is nearly the best, since the very best is noise on few photos."""
    hits, false = (np.array([result.count(at, true) for at in _CANDIDATES]) for true in (True, False))
    merit = (1 + _RECALL_WEIGHT) * hits / (_RECALL_WEIGHT * result.boxes + hits + false)
    return round(float(np.median(_CANDIDATES[merit >= merit.max() - _NEARLY_BEST])), 2)
