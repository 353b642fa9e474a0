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
from insulator_inspect.core.chains import GAP, NO_STRING, Reading
from insulator_inspect.core.detections import DEFECTS, STRING, Detections
from insulator_inspect.core.errors import ImageError
from insulator_inspect.core.settings.detector import DetectorSettings
from insulator_inspect.detect.attaching import attach, without_false_strings
from insulator_inspect.detect.legibility import box_hindrance, large_enough
from insulator_inspect.detect.merging import consensus, merge
from insulator_inspect.detect.model import Model
from insulator_inspect.detect.reader import Read, Reader
from insulator_inspect.detect.runtimes import load_runtime
from insulator_inspect.detect.strips import CAP_CANVAS, READER_CANVASES
from insulator_inspect.detect.windows import Size, Window, close_look, narrowed, scaled_canvases, whole

_MOST_GUESSES = 1000
_VIDEO_VIEWS = 2
_SUSPECT_SCORE = 0.05
"""A still's string that shows this much of a defect is looked at again, larger."""
_DOUBTFUL_SHARE = 0.55
"""Of the strings' threshold."""
_GLAZE_DIAMETER_PX = 26
_LEAST_PRESENCE, _SURE_SCORE = 0.5, 0.7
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
        looks = dict.fromkeys(map(tuple, self._canvases(self.card.look_scales[:_VIDEO_VIEWS]).tolist()))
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
        size = _size(picture)
        coarsest, *finer = self.card.still_sides
        sides, sure = [coarsest, *(side for side in finer if side <= 1.45 * max(size))], self.thresholds.get(STRING, 0)
        if "reader" in self.card.parts:
            found = self._confirmed(picture, self._search(picture, sides, _DOUBTFUL_SHARE * sure))
        else:
            found = self._search(picture, sides)
        rows = np.flatnonzero(found.scores >= np.float32(sure))
        return without_false_strings(self._examine(picture, found, rows, self.card.look_scales, _SUSPECT_SCORE))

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
        if "look" not in self.card.parts:
            return found
        size, held = _size(picture), self._held(picture)
        chosen = [int(row) for row in rows if large_enough(found.boxes[row])]
        readings = dict.fromkeys(map(int, rows), Reading(hindrance="small"))
        reads: dict[int, Read] = {}
        if "reader" in self.card.parts:
            reader = self._reader(held, size)
            reads = {row: reader.read(found.boxes[row]) for row in chosen}
            readings |= {row: _believed(read, found.scores[row]) for row, read in reads.items()}
            chosen = [row for row in chosen if self._needs_look(readings[row], reads[row].diameter_px)]
        else:
            readings |= {row: Reading(hindrance=box_hindrance(picture, found.boxes[row])) for row in chosen}

        opinions = [self._look(held, size, found.boxes[row], scales, suspect_score, readings[row]) for row in chosen]
        defects = merge(Detections.join(opinions))
        defects = defects[defects.scores >= self._floors(defects.labels)]
        return attach(found, readings, {row: read.gaps for row, read in reads.items()}, defects, self._rivals(found))

    def _held(self, picture: Picture) -> Any:
        last = self._last_found
        return last[1] if last and last[0] is picture else self._runtime.hold(picture)

    def _reader(self, held: Any, size: Size) -> Reader:
        gap_score, gap_column = float(self._floors([GAP])[0]), self.card.parts["look"].labels.index(GAP)
        return Reader(self._runtime, held, size, gap_score, gap_column)

    def _confirmed(self, picture: Picture, found: Detections) -> Detections:
        """A doubtful box that stands apart is raised to the threshold if the reader sees a string in it."""
        sure, boxes = np.float32(self.thresholds[STRING]), found.boxes
        apart = geometry.intersections(boxes, boxes[found.scores >= sure]).sum(1) < 0.7 * geometry.areas(boxes)
        if len(rows := np.flatnonzero(apart & large_enough(boxes) & (found.scores >= _DOUBTFUL_SHARE * sure))):
            reader = self._reader(self._held(picture), _size(picture))
            found.scores[[row for row in rows if reader.confirms(boxes[row])]] = sure
        return found[found.scores >= self._floors(found.labels)]

    def _needs_look(self, reading: Reading, diameter_px: float) -> bool:
        """The shipped kinds of damage to a shell show only on porcelain, from near. A user's own may be anywhere."""
        if reading.hindrance == NO_STRING:
            return False
        if not set(self.labels) <= {STRING, *DEFECTS}:
            return True
        if not reading.chains:
            return reading.hindrance != "small"
        return diameter_px >= _GLAZE_DIAMETER_PX and any(chain.material == "porcelain" for chain in reading.chains)

    def _look(
        self, held: Any, size: Size, string: Array, scales: Sequence[float], suspect_score: float, reading: Reading
    ) -> Detections:
        """A string gets the later scales only if the first shows a defect, or a guess from `suspect_score`."""
        views: list[Detections] = []
        for scale in scales:
            window = close_look(string, size, self.card.look_canvases, scale)
            if views:
                # Every other view is upside down as well, so that the views do not share their mistakes.
                window = replace(narrowed(window, views[0].boxes, self._canvases(scales)), turned=len(views) % 2 == 1)
            guesses = self._guess("look", held, window, _SUSPECT_SCORE if views else suspect_score)
            views.append(guesses[guesses.labels != GAP] if reading.chains else guesses)
            if not len(views[0]):
                break
        return consensus(views)

    def _rivals(self, found: Detections) -> Array:
        """The strings that can own a defect: not a box too weak or small to examine."""
        return np.asarray(found.is_string & (found.scores >= self.thresholds[STRING]) & large_enough(found.boxes))

    def _canvases(self, scales: Sequence[float]) -> Array:
        return np.vstack([scaled_canvases(self.card.look_canvases, scale).reshape(-1, 2) for scale in scales])

    def _search(self, picture: Picture, sides: Sequence[int], also_from: float = 1) -> Detections:
        windows = [whole(_size(picture), side) for side in sides]
        held = self._runtime.hold(picture, windows[0].halvings)
        self._last_found = picture, held
        scales: list[Detections] = []
        for window in windows:
            guesses = self._guess("finder", held, window, also_from)
            if scales:
                guesses = guesses[geometry.sizes(guesses.boxes).max(1) * window.zoom < _FINE_LONGEST_PX]
            scales.append(guesses)
        found = merge(Detections.join(scales))
        if "look" in self.card.parts or STRING not in self.labels:
            return found
        strings = found[found.is_string]
        readings = {row: Reading(hindrance=box_hindrance(picture, box)) for row, box in enumerate(strings.boxes)}
        return attach(strings, readings, {}, found[~found.is_string], self._rivals(strings))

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


def _believed(read: Read, score: float) -> Reading:
    """A box without a chain or a rod is no string, unless the finder is sure or the light is to blame."""
    absent = read.presence < _LEAST_PRESENCE and score < _SURE_SCORE
    return Reading(hindrance=NO_STRING) if absent and read.reading.hindrance not in ("dark", "bright") else read.reading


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
