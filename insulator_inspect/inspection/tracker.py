"""Follow strings from frame to frame.

Strings are thin and all look alike, so overlap and appearance say little. Boxes are matched by their distance from a
predicted place, in string lengths, and by their size, which tells a near string from a far one that it passes.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from statistics import median

import numpy as np

from insulator_inspect.core.arrays import Array

HIDDEN_S, HIDDEN_FRAMES = 1.2, 3
"""How long a string may be hidden or missed and keep its track."""
EDGE = 0.003
"""A box this near the picture's edge, as a share of the long side, is taken to be cut by it."""
GATE, WIDEST_GATE = 0.5, 1.3
"""In string lengths."""
UNSTEADY = 0.8, 4.0
"""How fast the gate widens, in lengths a second: with a measured velocity, and without."""
SMOOTHING_S = 0.15
SIZE_WEIGHT = 0.7
JOLT = 1.5
"""The fastest that the whole picture is taken to jerk, in widths a second."""

Box = Sequence[float]


@dataclass(eq=False, slots=True)
class Track:
    number: int
    box: Box
    seen_s: float
    velocity: list[float]
    """In pixels a second."""
    age_s: float = 0.0
    missed: int = 0

    def expect(self, time_s: float, size: Sequence[int]) -> tuple[float, ...]:
        """The centre and size of what should now be in the picture, then the string's length and the gate."""
        elapsed_s, (x0, y0, x1, y1) = time_s - self.seen_s, self.box
        right, down = self.velocity[0] * elapsed_s, self.velocity[1] * elapsed_s
        length = max(x1 - x0, y1 - y0, 16)
        x0, y0, x1, y1 = max(x0 + right, 0), max(y0 + down, 0), min(x1 + right, size[0]), min(y1 + down, size[1])
        gate = GATE + UNSTEADY[self.age_s < 0.1] * elapsed_s + 0.3 * math.hypot(right, down) / length
        has_left = self.missed and (x1 <= x0 or y1 <= y0)
        return (x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0, length, 0 if has_left else min(gate, WIDEST_GATE)

    def follow(self, box: Box, time_s: float, size: Sequence[int]) -> None:
        elapsed_s, edge = time_s - self.seen_s, EDGE * max(size)
        self.age_s += elapsed_s
        gain = elapsed_s / min(self.age_s, SMOOTHING_S + elapsed_s)  # A plain mean at first, then a fading one.
        for axis in (0, 1):
            low, high = box[axis] - self.box[axis], box[axis + 2] - self.box[axis + 2]
            # A side that the picture's edge cuts off does not move with the string.
            if min(box[axis], self.box[axis]) < edge:
                low = high
            elif max(box[axis + 2], self.box[axis + 2]) > size[axis] - edge:
                high = low
            self.velocity[axis] += gain * ((low + high) / 2 / elapsed_s - self.velocity[axis])
        self.box, self.seen_s, self.missed = box, time_s, 0


class Tracker:
    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._numbers = count(1)

    def update(self, boxes: Array, time_s: float, size: Sequence[int]) -> tuple[list[int], list[int]]:
        """The track of each box, and the tracks that have ended. Time must advance; `size` is width and height."""
        corners = boxes.tolist()
        pairs = self._match(corners, time_s, size) if corners and self.tracks else {}
        for track in self.tracks:
            track.missed += 1
        for row, track in pairs.items():
            track.follow(corners[row], time_s, size)
        if len(pairs) < len(corners):
            # Most of a box's motion is the camera's, so a new string starts off like the others.
            flow = [median([track.velocity[axis] for track in pairs.values()] or [0.0]) for axis in (0, 1)]
            for row in sorted(set(range(len(corners))) - set(pairs)):
                pairs[row] = Track(next(self._numbers), corners[row], time_s, list(flow))
                self.tracks.append(pairs[row])
        # A box seen once was probably no string, and must not linger to steal a real one's next box.
        ended = [
            track.number
            for track in self.tracks
            if track.missed >= HIDDEN_FRAMES and time_s - track.seen_s > min(HIDDEN_S, 0.15 + 3 * track.age_s)
        ]
        if ended:
            self.tracks = [track for track in self.tracks if track.number not in ended]
        return [pairs[row].number for row in range(len(corners))], ended

    def clear(self) -> None:
        self.tracks = []

    def _match(self, corners: list[Box], time_s: float, size: Sequence[int]) -> dict[int, Track]:
        seen = np.array([((x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0) for x0, y0, x1, y1 in corners])
        expected = np.array([track.expect(time_s, size) for track in self.tracks])
        gaps = seen[:, None] - expected[:, :4]
        lengths, gates = expected[:, 4], expected[:, 5]
        resizing = SIZE_WEIGHT * (abs(gaps[..., 2]) + abs(gaps[..., 3])) / lengths
        # Tracks seen last frame choose before those that have been guessing, and a box seen once may be a duplicate.
        handicaps = 0.3 * (gates + np.array([not track.age_s for track in self.tracks]))

        def assign(right: float = 0.0, down: float = 0.0) -> dict[int, int]:
            costs = np.hypot(gaps[..., 0] - right, gaps[..., 1] - down) / lengths + resizing
            rows, columns = np.nonzero(costs < gates)
            order = np.argsort(costs[rows, columns] + handicaps[columns], kind="stable")
            pairs: dict[int, int] = {}
            for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
                if row not in pairs and column not in pairs.values():
                    pairs[row] = column
            return pairs

        pairs = assign()
        possible = min(len(seen), sum(not track.missed for track in self.tracks))
        if possible >= 2 and 2 * len(pairs) < possible:
            # Most boxes moved unexpectedly. If one shift explains nearly all, the smallest such, it was the camera.
            shifts = sorted(gaps[resizing < GATE / 2, :2].tolist(), key=lambda shift: math.hypot(*shift))
            # Strings repeat, so a shift as large as their spacing would explain them too.
            limit = size[0] * min(JOLT * (time_s - max(track.seen_s for track in self.tracks)), 0.25)
            for right, down in shifts[:12]:
                if math.hypot(right, down) < limit and len(moved := assign(right, down)) >= 0.75 * possible:
                    pairs = moved
                    self._jolt(right, down)
                    break
        return {row: self.tracks[column] for row, column in pairs.items()}

    def _jolt(self, right: float, down: float) -> None:
        """Move every track, so that a jerk of the gimbal is not taken for a lasting velocity."""
        for track in self.tracks:
            if track.age_s:
                track.box = [edge + shift for edge, shift in zip(track.box, (right, down) * 2, strict=True)]
