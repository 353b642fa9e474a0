"""The boxes of one picture."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from insulator_inspect.core.arrays import Array
from insulator_inspect.core.chains import GAP, Reading

STRING = "insulator"
"""The label of a whole string. Every other label is a defect."""

DEFECTS = (GAP, "broken", "flashover")
"""The defects that the shipped model knows; a model of your own may name others."""


@dataclass(frozen=True, eq=False)
class Detections:
    """Parallel arrays with a row for each box, string or defect."""

    boxes: Array
    """x0, y0, x1, y1 in pixels of the upright source picture."""
    scores: Array
    labels: Array
    parents: Array
    """For a defect, the row of the string that it lies on; otherwise -1."""
    assessed: Array
    """For a string, whether it had a close look at enough detail for "no defect" to mean healthy."""
    tracks: Array
    """The track of the string, or of a defect's string; -1 when untracked."""
    readings: Array
    """For a string that had a close look, its `Reading`; otherwise None."""

    @classmethod
    def of(
        cls,
        boxes: ArrayLike = (),
        labels: ArrayLike = STRING,
        scores: ArrayLike = 1.0,
        parents: ArrayLike = -1,
        assessed: ArrayLike = False,
        readings: Sequence[Reading | None] | None = None,
    ) -> Detections:
        """Build from plain lists; a single value stands for every row."""
        corners = np.asarray(boxes, np.float32).reshape(-1, 4)
        count = len(corners)
        return cls(
            corners,
            np.full(count, scores, np.float32),
            np.full(count, labels, object),
            np.full(count, parents, np.int64),
            np.full(count, assessed, bool),
            np.full(count, -1, np.int64),
            np.full(count, np.array(readings, object)),
        )

    @classmethod
    def join(cls, parts: Sequence[Detections]) -> Detections:
        """The rows of all parts, each defect still pointing at its own string."""
        if not parts:
            return cls.of()
        columns = {f.name: np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(cls)}
        sizes = [len(part) for part in parts]
        starts = np.repeat(np.cumsum(sizes) - sizes, sizes)
        columns["parents"] = np.where(columns["parents"] < 0, -1, columns["parents"] + starts)
        return cls(**columns)

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, rows: Array | Sequence[int]) -> Detections:
        """Select by mask or row numbers. A defect whose string is left out loses its parent."""
        kept = np.arange(len(self))[rows]
        columns = {f.name: getattr(self, f.name)[kept] for f in fields(self)}
        new_row = np.full(len(self) + 1, -1)
        new_row[kept] = np.arange(len(kept))
        columns["parents"] = new_row[columns["parents"]]
        return Detections(**columns)

    @property
    def is_string(self) -> Array:
        return np.asarray(self.labels == STRING, bool)

    def records(self, discs: bool = True) -> list[dict[str, Any]]:
        """The rows as plain values, ready for JSON."""
        return [
            {"label": label, "score": round(score, 4), "box": [round(edge, 1) for edge in box]}
            | (self._string_record(row, discs) if label == STRING else {})
            for row, (label, score, box) in enumerate(
                zip(self.labels, self.scores.tolist(), self.boxes.tolist(), strict=True)
            )
        ]

    def _string_record(self, row: int, discs: bool) -> dict[str, Any]:
        reading = self.readings[row] or Reading()
        record = {"assessed": bool(self.assessed[row]), "hindrance": reading.hindrance or None}
        return record | {"chains": [chain.records() for chain in reading.disc_chains]} if discs else record
