"""Strings are found on a reduced picture; each is then examined at the source's resolution."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from insulator_inspect.core import boxes as geometry
from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.core.detections import STRING, Detections
from insulator_inspect.core.errors import ImageError
from insulator_inspect.core.settings.detector import DetectorSettings
from insulator_inspect.detect.attaching import without_false_strings
from insulator_inspect.detect.examiner import DOUBTFUL_SHARE, VIDEO_VIEWS, Examiner, look_canvases
from insulator_inspect.detect.guessing import Guesser
from insulator_inspect.detect.merging import merge
from insulator_inspect.detect.model import Model
from insulator_inspect.detect.runtimes import load_runtime
from insulator_inspect.detect.strips import CAP_CANVAS, READER_CANVASES
from insulator_inspect.detect.windows import Size, Window, whole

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
        self.labels = tuple(dict.fromkeys(label for part in self.card.parts.values() for label in part.labels))
        self.thresholds = self.card.thresholds
        self.min_score = min_score
        """Above 0, replaces the model's threshold for every label."""
        self._runtime = load_runtime(opened, backend, device, threads)
        self.runtime = self._runtime.name
        self.lanes = self._runtime.lanes
        """Above 1, this many threads may use the detector at once, best within `side_by_side`."""
        looks = dict.fromkeys(map(tuple, look_canvases(self.card, self.card.look_scales[:VIDEO_VIEWS]).tolist()))
        self._unprepared = [("finder", whole((16, 9), self.card.video_side).canvas)]
        if "reader" in self.card.parts:
            self._unprepared += [("reader", size) for size in READER_CANVASES]
            looks[CAP_CANVAS] = None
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
        longer, (coarsest, *finer) = max(_size(picture)), self.card.still_sides
        sides, sure = [coarsest, *(side for side in finer if side <= 1.45 * longer)], self.thresholds.get(STRING, 0)
        if "look" not in self.card.parts:
            return self._search(picture, sides)[1]
        guesser, found = self._search(picture, sides, DOUBTFUL_SHARE * sure if "reader" in self.card.parts else 1)
        examiner = Examiner(guesser, still=True)
        found = examiner.confirmed(found)
        return without_false_strings(examiner.examine(found, np.flatnonzero(found.scores >= np.float32(sure))))

    def find(self, picture: Picture) -> Detections:
        """A video frame: its strings, at one scale. A model of one network finds their defects too."""
        return self._search(picture, [self.card.video_side])[1]

    def examine(self, picture: Picture, found: Detections, rows: Array | Sequence[int]) -> Detections:
        """`found` with a close look at the strings in `rows`: their discs read, and their defects appended."""
        if "look" not in self.card.parts:
            return found
        _size(picture)
        last = self._last_found
        held = last[1] if last and last[0] is picture else self._runtime.hold(picture)
        return Examiner(self._guesser(picture, held), still=False).examine(found, rows)

    def _guesser(self, picture: Picture, held: Any) -> Guesser:
        thresholds = dict.fromkeys(self.thresholds, self.min_score) if self.min_score else self.thresholds
        return Guesser(self._runtime, self.card, thresholds, picture, held)

    def _search(self, picture: Picture, sides: Sequence[int], also_from: float = 1) -> tuple[Guesser, Detections]:
        windows = [whole(_size(picture), side) for side in sides]
        guesser = self._guesser(picture, self._runtime.hold(picture, windows[0].halvings))
        self._last_found = picture, guesser.held
        scales: list[Detections] = []
        for window in windows:
            guesses = guesser.guess("finder", window, also_from)
            if scales:
                guesses = guesses[geometry.sizes(guesses.boxes).max(1) * window.zoom < _FINE_LONGEST_PX]
            scales.append(guesses)
        found = merge(Detections.join(scales))
        if "look" in self.card.parts or STRING not in self.labels:
            return guesser, found
        return guesser, Examiner(guesser, still=False).sorted_out(found)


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
