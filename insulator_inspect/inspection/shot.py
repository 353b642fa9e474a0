"""One frame and its strings, while the pipeline works on it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from insulator_inspect.core.boxes import areas, intersections
from insulator_inspect.core.detections import Detections
from insulator_inspect.core.frame import Frame
from insulator_inspect.inspection.discs import DiscRow
from insulator_inspect.inspection.looks import CONFIRMING, Look
from insulator_inspect.inspection.timeline import Tick
from insulator_inspect.inspection.tracker import EDGE

OVERLAP = 0.25
HINDERED = 0.7
"""The share of its detail that is left to a string that is cut, and to one that overlaps another."""
SPARSE_S = 0.5
"""Frames this far apart are photos in all but name."""


class Shot:
    """`boxes`, `tracks`, `lengths`, `cut` and `details` have an entry for each string; `rows` finds it in `found`."""

    def __init__(self, frame: Frame, tick: Tick, found: Detections) -> None:
        self.frame, self.tick, self.found = frame, tick, found
        self.time_s, self.step_s = tick.time_s, tick.step_s
        self.sparse = frame.still or tick.step_s >= SPARSE_S
        self.rows = np.flatnonzero(found.is_string)
        self.boxes = found.boxes[self.rows]
        self.tracks: Sequence[int] = ()
        self.borrowed: list[int] = []
        """The rows of defects that show on one string and belong to another."""

        height, width = frame.image.shape[:2]
        edge, corners = EDGE * max(width, height), self.boxes.tolist()
        self.cut = [min(x0, y0, width - x1, height - y1) < edge for x0, y0, x1, y1 in corners]
        self.lengths = [((x1 - x0) ** 2 + (y1 - y0) ** 2) ** 0.5 for x0, y0, x1, y1 in corners]
        crowded = [False] * len(corners)
        if len(corners) > 1:
            shared = intersections(self.boxes, self.boxes).sum(axis=1)
            crowded = (shared > (1 + OVERLAP) * areas(self.boxes)).tolist()
        self.details = [
            length * HINDERED ** (cut + overlaps)
            for length, cut, overlaps in zip(self.lengths, self.cut, crowded, strict=True)
        ]

    def defect_rows(self, index: int) -> list[int]:
        rows = np.flatnonzero(self.found.parents == self.rows[index]).tolist()
        return [row for row in rows if row not in self.borrowed]

    def defects(self, index: int) -> Detections:
        return self.found[np.array(self.defect_rows(index), int)]

    def is_crossed(self, index: int) -> bool:
        return self.rows[index] in self.found.parents[self.borrowed]

    def suspected(self, index: int) -> set[str]:
        """The defects that a one-network model reports without being asked."""
        if len(self.found) == len(self.rows):
            return set()
        return set(self.found.labels[self.defect_rows(index)])

    def look(self, index: int, strong_score: float) -> Look:
        defects, scores = self.defects(index), dict[str, list[float]]()
        for label, score in zip(defects.labels, defects.scores.tolist(), strict=True):
            scores.setdefault(label, []).append(score)
        strong = self.sparse and defects.scores.max(initial=0) >= strong_score
        reading, crossed = self.found.readings[self.rows[index]], self.is_crossed(index)
        # Where discs were read, they tell better than the box whether the string ends within the picture.
        cut = self.cut[index] and not (reading and reading.chains)
        hindrance = (reading and reading.hindrance) or ("cut" if cut else "covered" if crossed else "")
        assessed = bool(self.found.assessed[self.rows[index]]) and not hindrance
        weight, discs = CONFIRMING if strong else 1, None if crossed else DiscRow.of(reading)
        return Look(self.tick.ns, self.details[index], assessed, scores, weight, hindrance=hindrance, discs=discs)
