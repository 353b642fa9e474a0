"""Strings are found on a reduced picture; each is then examined at the source's resolution."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from insulator_inspect.core import boxes as geometry
from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.core.detections import STRING, Detections
from insulator_inspect.core.errors import ImageError
from insulator_inspect.core.settings.detector import DetectorSettings
from insulator_inspect.detect.legibility import large_enough, legible
from insulator_inspect.detect.merging import consensus, merge, owners
from insulator_inspect.detect.model import Model
from insulator_inspect.detect.runtimes import load_runtime
from insulator_inspect.detect.windows import Size, Window, close_look, narrowed, scaled_canvases, whole

_MOST_GUESSES = 1000
_VIDEO_VIEWS = 2
_SUSPECT_SCORE = 0.05
"""A still's string that shows this much of a defect is looked at again, larger."""
_FINE_LONGEST_PX = 240
"""At a finer scale of a still, longer strings are left to the coarser one, which sees them whole."""


class Detector:
    """Finds strings and their defects in BGR pictures. Use one from one thread at a time, but see `lanes`."""

    def __init__(
        self,
        model: str | Path = "default",
        backend: str = "auto",
        device: str = "auto",
        threads: int = 0,
        min_score: float = 0.0,
    ) -> None:
        opened = Model.open(model)
        self.card = opened.card
        self.labels = tuple(label for part in self.card.parts.values() for label in part.labels)
        self.thresholds = self.card.thresholds
        self.min_score = min_score
        """Above 0, replaces the model's threshold for every label."""
        self._runtime = load_runtime(opened, backend, device, threads)
        self.runtime = self._runtime.name
        self.lanes = self._runtime.lanes
        """Above 1, this many threads may use the detector at once, best within `side_by_side`."""
        looks = dict.fromkeys(map(tuple, self._canvases(self.card.look_scales[:_VIDEO_VIEWS]).tolist()))
        self._unprepared = [("finder", whole((16, 9), self.card.video_side).canvas)]
        self._unprepared += [("look", size) for size in looks]
        self._last_found: tuple[Picture, Any] | None = None

    @classmethod
    def from_settings(cls, settings: DetectorSettings) -> Detector:
        return cls(settings.model, settings.backend, settings.device, settings.threads, settings.min_score)

    @contextmanager
    def side_by_side(self) -> Iterator[None]:
        """Give each lane cores of its own: more pictures a second, though each takes longer."""
        self._runtime.side_by_side = True
        try:
            yield
        finally:
            self._runtime.side_by_side = False

    def prepare(self) -> None:
        """Use a spare moment: a network's first run at each size is far slower, so try one more, video's first."""
        if self._unprepared:
            role, size = self._unprepared.pop(0)
            self._runtime.run(role, self._runtime.hold(np.zeros((2, 2, 3), np.uint8)), Window((0, 0, 2, 2), size, size))

    def detect(self, picture: Picture) -> Detections:
        """A still: searched at several scales, with a close look at every string."""
        size = _size(picture)
        coarsest, *finer = self.card.still_sides
        found = self._search(picture, [coarsest, *(side for side in finer if side <= 1.45 * max(size))])
        rows = np.flatnonzero(found.scores >= self.thresholds.get(STRING, 0))
        return self._examine(picture, found, rows, self.card.look_scales, _SUSPECT_SCORE)

    def find(self, picture: Picture) -> Detections:
        """A video frame: its strings, at one scale. A model of one network finds their defects too."""
        return self._search(picture, [self.card.video_side])

    def examine(self, picture: Picture, found: Detections, rows: Array | Sequence[int]) -> Detections:
        """`found` with a close look at the strings in `rows`: those marked if assessed, and their defects appended."""
        return self._examine(picture, found, rows, self.card.look_scales[:_VIDEO_VIEWS], suspect_score=1)

    def _examine(
        self,
        picture: Picture,
        found: Detections,
        rows: Array | Sequence[int],
        scales: Sequence[float],
        suspect_score: float,
    ) -> Detections:
        """A string gets the later scales only if the first shows a defect, or a guess from `suspect_score`."""
        chosen = [row for row in rows if large_enough(found.boxes[row])]
        if "look" not in self.card.parts or not chosen:
            return found
        size, last = _size(picture), self._last_found
        held = last[1] if last and last[0] is picture else self._runtime.hold(picture)
        opinions, canvases = [], self._canvases(scales)
        for row in chosen:
            views: list[Detections] = []
            for scale in scales:
                window = close_look(found.boxes[row], size, self.card.look_canvases, scale)
                if views:
                    # Every other view is upside down as well, so that the views do not share their mistakes.
                    window = replace(narrowed(window, views[0].boxes, canvases), turned=len(views) % 2 == 1)
                views.append(self._guess("look", held, window, _SUSPECT_SCORE if views else suspect_score))
                if not len(views[0]):
                    break
            opinions.append(consensus(views))
        defects = merge(Detections.join(opinions))
        return self._attach(picture, found, defects[defects.scores >= self._floors(defects.labels)], chosen)

    def _canvases(self, scales: Sequence[float]) -> Array:
        return np.vstack([scaled_canvases(self.card.look_canvases, scale).reshape(-1, 2) for scale in scales])

    def _search(self, picture: Picture, sides: Sequence[int]) -> Detections:
        windows = [whole(_size(picture), side) for side in sides]
        held = self._runtime.hold(picture, windows[0].halvings)
        self._last_found = picture, held
        scales: list[Detections] = []
        for window in windows:
            guesses = self._guess("finder", held, window)
            if scales:
                guesses = guesses[geometry.sizes(guesses.boxes).max(1) * window.zoom < _FINE_LONGEST_PX]
            scales.append(guesses)
        found = merge(Detections.join(scales))
        if "look" in self.card.parts or STRING not in self.labels:
            return found
        strings = found[found.is_string]
        return self._attach(picture, strings, found[~found.is_string], range(len(strings)))

    def _floors(self, labels: Iterable[str]) -> Array:
        return np.array([self.min_score or self.thresholds[label] for label in labels], np.float32)

    def _guess(self, role: str, held: Any, window: Window, also_from: float = 1) -> Detections:
        """A network's boxes that reach their label's threshold, or the score `also_from`."""
        boxes, scores = self._runtime.run(role, held, window)
        labels = self.card.parts[role].labels
        cells, kinds = np.nonzero(scores >= self._floors(labels).clip(max=also_from))
        best = np.argsort(-scores[cells, kinds], kind="stable")[:_MOST_GUESSES]
        cells, kinds = cells[best], kinds[best]
        boxes = window.to_source(boxes[cells])
        guesses = Detections.of(boxes, np.array(labels, object)[kinds], scores[cells, kinds])
        return guesses[geometry.sizes(boxes).min(1) >= 1]

    def _attach(self, picture: Picture, found: Detections, defects: Detections, rows: Sequence[int]) -> Detections:
        """Add the defects that lie on the examined strings, which are those in `rows`."""
        # A defect may lie on a neighbour that shows in the same look, but not on a box too weak or small to examine.
        examined = np.zeros(len(found) + 1, bool)
        examined[list(rows)] = True
        rivals = found.is_string & (found.scores >= self.thresholds[STRING]) & large_enough(found.boxes)
        claimants = np.flatnonzero(rivals | examined[:-1])
        parents = np.append(claimants, -1)[owners(defects.boxes, found.boxes[claimants])]
        kept = examined[parents]
        parents, assessed = parents[kept], found.assessed.copy()
        for row in rows:
            assessed[row] = legible(picture, found.boxes[row])
        joined = Detections.join([replace(found, assessed=assessed), defects[kept]])
        joined.parents[len(found) :], joined.tracks[len(found) :] = parents, found.tracks[parents]
        return joined


def _size(picture: Picture) -> Size:
    if (
        not isinstance(picture, np.ndarray)
        or picture.shape[2:] != (3,)
        or picture.dtype != np.uint8
        or not picture.size
    ):
        got = f"{picture.dtype} of shape {picture.shape}" if isinstance(picture, np.ndarray) else type(picture).__name__
        raise ImageError(f"a picture must be height x width x 3 bytes in BGR order, not {got}")
    return picture.shape[1], picture.shape[0]
