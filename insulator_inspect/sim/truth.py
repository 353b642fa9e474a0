"""A stand-in for the detector that reads the simulator's truth, for trials of geometry alone."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from insulator_inspect.core import boxes
from insulator_inspect.core.arrays import Picture
from insulator_inspect.core.detections import DEFECTS, STRING, Detections
from insulator_inspect.sim.flight import SimulatedFlight

SCORE = 0.9


@dataclass
class TruthDetector:
    """Has `Detector`'s methods. The same frame always gets the same errors."""

    flight: SimulatedFlight
    box_noise_px: float = 0.0
    miss_rate: float = 0.0
    """For each string and each defect, in each frame."""
    false_defect_rate: float = 0.0
    """For each look at a string."""
    min_score: float = 0.0
    runtime: str = "simulator truth"
    lanes: int = 1
    labels: tuple[str, ...] = (STRING, *DEFECTS)
    thresholds: dict[str, float] = field(default_factory=lambda: dict.fromkeys((STRING, *DEFECTS), 0.5))

    def prepare(self) -> None:
        """It has nothing to make ready."""

    def find(self, picture: Picture) -> Detections:
        seen = self._seen(picture)
        strings = seen[seen.is_string]
        return replace(strings, assessed=np.zeros(len(strings), bool))

    def examine(self, picture: Picture, found: Detections, rows: ArrayLike) -> Detections:
        seen, looked = self._seen(picture), np.asarray(rows, int)
        strings, assessed = np.flatnonzero(seen.is_string), found.assessed.copy()
        parts, parents = [], found.parents.tolist()
        for row, overlaps in zip(looked, boxes.ious(found.boxes[looked], seen.boxes[strings]), strict=True):
            if overlaps.max(initial=0) > 0.3:
                string = strings[overlaps.argmax()]
                parts.append(seen[seen.parents == string])
                parents += [row] * len(parts[-1])
                assessed[row] = seen.assessed[string]
        return replace(
            Detections.join([replace(found, assessed=assessed), *parts]), parents=np.array(parents, np.int64)
        )

    def detect(self, picture: Picture) -> Detections:
        found = self.find(picture)
        return self.examine(picture, found, np.arange(len(found)))

    def _seen(self, picture: Picture) -> Detections:
        number = self.flight.number_of(picture)
        rng, true = np.random.default_rng([self.flight.plan.seed, 6, number]), self.flight.true_boxes(number)
        wronged = np.flatnonzero(true.is_string & (rng.random(len(true)) < self.false_defect_rate))
        patches = boxes.around(boxes.centres(true.boxes[wronged]), boxes.sizes(true.boxes[wronged])[:, [0, 0]])
        seen = Detections.join([true, Detections.of(patches, DEFECTS[0])])
        corners = seen.boxes + rng.normal(0, self.box_noise_px, seen.boxes.shape).astype(np.float32)
        corners = boxes.clip(np.sort(corners.reshape(-1, 2, 2), axis=1).reshape(-1, 4), *picture.shape[1::-1])
        seen = replace(seen, boxes=corners, scores=seen.scores * SCORE, parents=np.append(true.parents, wronged))
        return seen[(rng.random(len(seen)) >= self.miss_rate) & (seen.scores >= self.min_score)]
