"""Training photos held in memory at several sizes, and drawn so that small sources are not drowned."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.detect.windows import Size
from insulator_inspect.flights.photos import read_photo
from insulator_inspect.training.datasets import Photo

RENDERED = "rendered"
"""The source of the pictures that the simulator makes."""

_MEMORY_SHARE = 0.2


class Library:
    """Photos are read once, before the loaders fork; those past a share of the memory are read at each use."""

    def __init__(self, photos: Sequence[Photo]) -> None:
        self.photos = photos
        self._room = _MEMORY_SHARE * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            read = list(pool.map(self._hold, photos))
        self.sizes, self._held = [size for size, _ in read], [levels for _, levels in read]

    def _hold(self, photo: Photo) -> tuple[Size, list[Picture] | None]:
        levels = _halvings(read_photo(photo.path))
        self._room -= sum(level.nbytes for level in levels)
        return (levels[0].shape[1], levels[0].shape[0]), levels if self._room > 0 else None

    def levels(self, index: int) -> list[Picture]:
        """The photo at full size, half size, and so on."""
        return self._held[index] or _halvings(read_photo(self.photos[index].path))


def _halvings(picture: Picture) -> list[Picture]:
    levels = [picture]
    while max(levels[-1].shape[:2]) > 400 and min(levels[-1].shape[:2]) > 1:
        levels.append(cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return levels


class Lottery:
    """Draws among some photos. A source's share grows only slowly with its size, and rendered pictures have theirs."""

    def __init__(self, photos: Sequence[Photo], eligible: Sequence[bool], rendered_share: float) -> None:
        self._indices = np.flatnonzero(eligible)
        sources = [photos[index].source for index in self._indices.tolist()]
        counts = Counter(sources)
        weights = np.array([counts[source] ** -0.7 for source in sources])
        rendered = np.array(sources) == RENDERED
        for group, share in ((rendered, rendered_share), (~rendered, 1 - rendered_share)):
            weights[group] *= share / (weights[group].sum() or 1)
        self._cumulative: Array = weights.cumsum()

    def draw(self, rng: np.random.Generator) -> int:
        return int(self._indices[self._cumulative.searchsorted(rng.random() * self._cumulative[-1])])
