"""Follow strings from frame to frame.

Strings are thin and all look alike, so overlap and appearance say little. Boxes are matched by their distance from a
predicted place, in string lengths, and by their size, which tells a near string from a far one that it passes.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import count

import numpy as np

from insulator_inspect.core.arrays import Array

HIDDEN_S = 1.2
"""How long a string may be hidden or missed and keep its track."""
HIDDEN_FRAMES = 3
GATE = 0.45
"""In string lengths."""
UNSTEADY = 0.8, 3.0
"""How fast the gate widens, in lengths a second, while a track is unseen: with and without a known velocity."""
SMOOTHING_S = 0.25
SIZE_WEIGHT = 0.8


@dataclass(eq=False, slots=True)
class Track:
    """A box's centre and size in pixels, and its velocity in pixels a second."""

    number: int
    x: float
    y: float
    width: float
    height: float
    seen_s: float
    speed_x: float = 0.0
    speed_y: float = 0.0
    age_s: float = 0.0
    missed: int = 0

    def follow(self, x: float, y: float, width: float, height: float, time_s: float, jolt: Array | None) -> None:
        elapsed_s = time_s - self.seen_s
        self.age_s += elapsed_s
        if jolt is None:
            # A plain mean at first and a fading one later.
            gain = elapsed_s / min(self.age_s, SMOOTHING_S + elapsed_s)
            self.speed_x += gain * ((x - self.x) / elapsed_s - self.speed_x)
            self.speed_y += gain * ((y - self.y) / elapsed_s - self.speed_y)
        self.x, self.y, self.width, self.height, self.seen_s, self.missed = x, y, width, height, time_s, 0


class Tracker:
    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._numbers = count(1)

    def update(self, boxes: Array, time_s: float, width: int, height: int) -> tuple[list[int], list[int]]:
        """The track of each box, and the tracks that have ended. Time must advance."""
        seen = [((x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0) for x0, y0, x1, y1 in boxes.tolist()]
        pairs, jolt = self._match(np.array(seen), time_s, width, height) if seen and self._tracks else ({}, None)
        for track in self._tracks:
            track.missed += 1
            if jolt is not None:
                track.x, track.y = track.x + jolt[0], track.y + jolt[1]
        numbers = []
        for row, box in enumerate(seen):
            if row in pairs:
                (track := self._tracks[pairs[row]]).follow(*box, time_s, jolt)
            else:
                self._tracks.append(track := Track(next(self._numbers), *box, time_s))
            numbers.append(track.number)
        # A box seen once was probably no string, and must not linger to steal a real one's next box.
        ended = [
            track.number
            for track in self._tracks
            if track.missed >= HIDDEN_FRAMES and time_s - track.seen_s > min(HIDDEN_S, 0.15 + 3 * track.age_s)
        ]
        if ended:
            self._tracks = [track for track in self._tracks if track.number not in ended]
        return numbers, ended

    def clear(self) -> None:
        self._tracks = []

    def _match(self, seen: Array, time_s: float, width: int, height: int) -> tuple[dict[int, int], Array | None]:
        """Each box's track, and the shift of the whole picture if the camera was jolted."""
        expected = np.array([_expect(track, time_s, width, height) for track in self._tracks])
        gaps = seen[:, None, :2] - expected[:, :2]
        lengths = expected[:, 4]
        resizing = SIZE_WEIGHT * np.abs(seen[:, None, 2:] - expected[:, 2:4]).sum(axis=2) / lengths

        def assign(offsets: Array) -> dict[int, int]:
            costs = np.hypot(offsets[..., 0], offsets[..., 1]) / lengths + resizing
            rows, columns = np.nonzero(costs < expected[:, 5])
            # Tracks seen last frame choose before those that have been guessing.
            order = np.argsort(costs[rows, columns] + 0.3 * expected[columns, 5], kind="stable")
            pairs: dict[int, int] = {}
            for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
                if row not in pairs and column not in pairs.values():
                    pairs[row] = column
            return pairs

        pairs = assign(gaps)
        current = sum(not track.missed for track in self._tracks)
        if 2 * len(pairs) > min(len(seen), current) or min(len(seen), current) < 2:
            return pairs, None
        # Most boxes moved unexpectedly. If one shift explains nearly all, the smallest such, it was the camera.
        shifts = gaps[resizing < GATE / 2]
        for shift in shifts[np.argsort(np.hypot(*shifts.T))[:12]]:
            if math.hypot(*shift) < width / 4 and len(moved := assign(gaps - shift)) >= max(0.75 * current, 2):
                return moved, shift
        return pairs, None


def _expect(track: Track, time_s: float, width: int, height: int) -> tuple[float, ...]:
    """The box expected now, as far as it is in the picture, then the track's length and its gate."""
    elapsed_s = time_s - track.seen_s
    x, y = track.x + track.speed_x * elapsed_s, track.y + track.speed_y * elapsed_s
    left, right = max(x - track.width / 2, 0), min(x + track.width / 2, width)
    top, bottom = max(y - track.height / 2, 0), min(y + track.height / 2, height)
    gate = min(GATE + UNSTEADY[track.age_s < 0.1] * elapsed_s, 1.2)
    if (right <= left or bottom <= top) and track.missed:
        gate = 0.0  # It has left the picture.
    length = max(track.width, track.height, 16)
    return (left + right) / 2, (top + bottom) / 2, right - left, bottom - top, length, gate
