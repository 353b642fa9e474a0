"""A network's answer for one window, as boxes in the source picture."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from insulator_inspect.core import boxes as geometry
from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.core.detections import Detections
from insulator_inspect.detect.model import Card
from insulator_inspect.detect.runtimes.base import Runtime
from insulator_inspect.detect.windows import Window

_MOST_GUESSES = 1000


@dataclass(frozen=True, eq=False)
class Guesser:
    """For one picture, which the runtime holds."""

    runtime: Runtime
    card: Card
    thresholds: Mapping[str, float]
    """The lowest score that is reported for each label."""
    picture: Picture
    held: Any

    def floors(self, labels: Iterable[str]) -> Array:
        return np.array([self.thresholds[label] for label in labels], np.float32)

    def reported(self, found: Detections) -> Detections:
        return found[found.scores >= self.floors(found.labels)]

    def guess(self, role: str, window: Window, also_from: float = 1) -> Detections:
        """A network's boxes that reach their label's threshold, or the score `also_from`."""
        boxes, scores = self.runtime.run(role, self.held, window)
        labels = self.card.parts[role].labels
        cells, kinds = np.nonzero(scores >= self.floors(labels).clip(max=also_from))
        best = np.argsort(-scores[cells, kinds], kind="stable")[:_MOST_GUESSES]
        cells, kinds = cells[best], kinds[best]
        boxes = window.to_source(boxes[cells])
        guesses = Detections.of(boxes, np.array(labels, object)[kinds], scores[cells, kinds])
        return guesses[geometry.sizes(boxes).min(1) >= 1]
