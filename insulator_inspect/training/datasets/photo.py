"""A labelled photo, whatever format it came in."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from insulator_inspect.core.arrays import Array
from insulator_inspect.core.chains import Chain
from insulator_inspect.core.errors import TrainingError


@dataclass(frozen=True)
class Mark:
    """One labelled box: x0, y0, x1, y1 in the upright photo's pixels."""

    label: str
    box: tuple[float, float, float, float]
    crowd: bool = False
    """Neither a hit nor a miss."""
    chains: tuple[Chain, ...] = ()
    """For a string, those of its discs that are labelled."""

    @classmethod
    def parse(cls, label: str, corners: Sequence[float], where: str, crowd: bool = False) -> Mark:
        x0, y0, x1, y1 = corners
        if not (np.isfinite(corners).all() and x1 > x0 and y1 > y0):
            raise TrainingError(f"{where}: the box has no area")
        return cls(label, (x0, y0, x1, y1), crowd)


@dataclass(frozen=True)
class Photo:
    path: Path
    marks: tuple[Mark, ...]
    source: str = "photos"
    labelled: frozenset[str] | None = None
    """The labels whose absence means something here; None is all of them."""

    def knows(self, label: str) -> bool:
        return self.labelled is None or label in self.labelled

    def boxes(self, *labels: str) -> Array:
        """The boxes that count as one of `labels`."""
        chosen = [mark.box for mark in self.marks if mark.label in labels and not mark.crowd]
        return np.array(chosen, np.float32).reshape(-1, 4)
