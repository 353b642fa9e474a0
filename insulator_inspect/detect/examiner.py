"""A close look at strings: the reader takes their discs, and the look network boxes damage to their shells."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from insulator_inspect.core import boxes as geometry
from insulator_inspect.core.arrays import Array
from insulator_inspect.core.chains import GAP, NO_STRING, Reading
from insulator_inspect.core.detections import DEFECTS, STRING, Detections
from insulator_inspect.detect.attaching import attach
from insulator_inspect.detect.guessing import Guesser
from insulator_inspect.detect.legibility import box_hindrance, large_enough
from insulator_inspect.detect.merging import consensus, merge
from insulator_inspect.detect.model import Card
from insulator_inspect.detect.reader import STILL_CAP_ZOOMS, VIDEO_CAP_ZOOMS, Read, Reader
from insulator_inspect.detect.windows import close_look, narrowed, scaled_canvases

VIDEO_VIEWS = 2
DOUBTFUL_SHARE = 0.55
"""From this share of the strings' threshold, a box in a still is put to the reader."""
_SUSPECT_SCORE = 0.05
"""A still's string that shows this much of a defect is looked at again, larger."""
_GLAZE_DIAMETER_PX, _SHOWN_DIAMETER_PX = 24, 20
"""Damage to a shell shows only on discs this wide: in the picture, and to the look network."""
_LEAST_PRESENCE, _SURE_SCORE = 0.65, 0.7


def look_canvases(card: Card, scales: Sequence[float]) -> Array:
    return np.vstack([scaled_canvases(card.look_canvases, scale).reshape(-1, 2) for scale in scales])


class Examiner:
    """For the strings of one picture. A still gets more views of each suspect than a video frame."""

    def __init__(self, guesser: Guesser, still: bool) -> None:
        self._guesser, self._card, self._still = guesser, guesser.card, still
        self._size = guesser.picture.shape[1], guesser.picture.shape[0]
        self._scales = self._card.look_scales[: None if still else VIDEO_VIEWS]
        self._reader = None
        if "reader" in self._card.parts:
            column, zooms = self._card.parts["look"].labels.index(GAP), STILL_CAP_ZOOMS if still else VIDEO_CAP_ZOOMS
            self._reader = Reader(guesser.runtime, guesser.held, self._size, guesser.thresholds[GAP], column, zooms)

    def confirmed(self, found: Detections) -> Detections:
        """A doubtful box that stands apart is raised to the threshold if the reader sees a string in it."""
        sure, boxes, scores = np.float32(self._card.thresholds[STRING]), found.boxes, found.scores.copy()
        apart = geometry.intersections(boxes, boxes[scores >= sure]).sum(1) < 0.7 * geometry.areas(boxes)
        for row in np.flatnonzero(apart & large_enough(boxes) & (scores >= DOUBTFUL_SHARE * sure)):
            if self._reader and self._reader.confirms(boxes[row]):
                scores[row] = sure
        return self._guesser.reported(replace(found, scores=scores))

    def examine(self, found: Detections, rows: Iterable[int]) -> Detections:
        reads = {int(row): self._read(found.boxes[row], found.scores[row]) for row in rows}
        boxed = merge(Detections.join([self._look(found.boxes[row], read) for row, read in reads.items()]))
        readings, gaps = {row: r.reading for row, r in reads.items()}, {row: r.gaps for row, r in reads.items()}
        return attach(found, readings, gaps, self._guesser.reported(boxed), self._rivals(found))

    def sorted_out(self, found: Detections) -> Detections:
        """The boxes of a model of one network, with each defect on its string."""
        strings = found[found.is_string]
        readings = {row: self._read(box, 1).reading for row, box in enumerate(strings.boxes)}
        return attach(strings, readings, {}, found[~found.is_string], self._rivals(strings))

    def _read(self, box: Array, score: float) -> Read:
        if not (self._reader and large_enough(box)):
            return Read(Reading(hindrance=box_hindrance(self._guesser.picture, box)))
        read = self._reader.read(box)
        # A box without a chain or a rod is no string, unless the finder is sure or the light is to blame.
        absent = read.presence < _LEAST_PRESENCE and score < _SURE_SCORE and not len(read.gaps)
        return (
            Read(Reading(hindrance=NO_STRING)) if absent and read.reading.hindrance not in ("dark", "bright") else read
        )

    def _look(self, box: Array, read: Read) -> Detections:
        """A string gets the later scales only if the first shows a defect, or in a still a hint of one."""
        views: list[Detections] = []
        for scale in self._scales_for(box, read):
            window = close_look(box, self._size, self._card.look_canvases, scale)
            if views:
                # Every other view is upside down as well, so that the views do not share their mistakes.
                window = narrowed(window, views[0].boxes, look_canvases(self._card, self._scales))
                window = replace(window, turned=len(views) % 2 == 1)
            guesses = self._guesser.guess("look", window, _SUSPECT_SCORE if views or self._still else 1)
            views.append(guesses[guesses.labels != GAP] if read.reading.chains else guesses)
            if not len(views[0]):
                break
        return consensus(views) if views else Detections.of()

    def _scales_for(self, box: Array, read: Read) -> Sequence[float]:
        """None where the look could find nothing. The shipped kinds of damage show only from near, and not on glass."""
        chains, hindrance = read.reading.chains, read.reading.hindrance
        if hindrance == NO_STRING or not large_enough(box):
            return ()
        if not self._reader or not set(self._card.thresholds) <= {STRING, *DEFECTS}:
            return self._scales
        if not chains:
            return () if hindrance == "small" else self._scales
        zoom = close_look(box, self._size, self._card.look_canvases, self._scales[0]).zoom
        near = read.diameter_px >= max(_GLAZE_DIAMETER_PX, _SHOWN_DIAMETER_PX / zoom)
        # From afar a broken disc reads as a gap, so the look has its say on those too.
        return self._scales if (near or len(read.gaps)) and chains[0].material != "glass" else ()

    def _rivals(self, found: Detections) -> Array:
        """The strings that can own a defect: not a box too weak or small to examine."""
        return np.asarray(found.is_string & (found.scores >= self._card.thresholds[STRING]) & large_enough(found.boxes))
