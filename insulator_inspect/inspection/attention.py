"""Which strings of a video frame are worth a close look, which costs as much as several frames."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import IntEnum

import cv2
import numpy as np

from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.inspection.looks import judge
from insulator_inspect.inspection.shot import Shot
from insulator_inspect.inspection.sighting import Sighting

LOOKS_A_FRAME, LOOKS_A_SECOND = 1 / 8, 3.0
"""The budget grows by the greater of the two."""
SAVED_LOOKS = 40
"""Enough for a tower full of strings to come into view at once."""
SPACING_S = 0.12
"""Looks closer together would repeat each other's mistakes."""
CHECK_S = 0.7
"""A finding, or a string that another crossed, is checked again once what lay behind it has moved on."""
PATIENCE_S = 0.5
"""How long to wait for a string to come clear of the picture's edge and of other strings."""
SECOND_LOOK_S, BACKOFF, PASSING_BACKOFF = 0.35, 8, 1.2
"""When an unchanged string is looked at again, and how much longer each time."""
NEARER, SHARPER = 1.17, 2.5
TURNED_RAD = math.radians(25)
MIN_LENGTH_PX = 24
MAX_DOUBTS = 9
"""Looks spent on a flickering defect before it has to wait for a better view."""
PATCH_PX = 32


class Reason(IntEnum):
    """The most pressing first."""

    DOUBT = 0
    NEW = 1
    BETTER = 2


@dataclass
class _Record:
    """What a track's looks have covered."""

    first_s: float
    looked_s: float = -math.inf
    checked_s: float = -math.inf
    wait_s: float = SECOND_LOOK_S
    detail: float = 0.0
    sharpness: float = 0.0
    doubts: int = 0
    in_doubt: bool = False
    assessed: bool = False
    confirmed: Collection[str] = field(default_factory=tuple)


class Attention:
    def __init__(self) -> None:
        self._budget = float(SAVED_LOOKS)
        self._smallest_assessed = math.inf
        self._records: dict[int, _Record] = {}

    def choose(self, shot: Shot, sightings: Mapping[int, Sighting], limit: int) -> list[int]:
        """Which of the frame's strings to look at."""
        self._budget = min(self._budget + max(LOOKS_A_FRAME, LOOKS_A_SECOND * shot.step_s), SAVED_LOOKS)
        # Doubts are settled on credit; mere improvements leave enough for the next tower.
        floors = {Reason.DOUBT: -SAVED_LOOKS, Reason.NEW: 1, Reason.BETTER: SAVED_LOOKS / 2}
        wishes = []
        for index, track in enumerate(shot.tracks):
            record = self._records.get(track) or self._records.setdefault(track, _Record(shot.time_s))
            reason = self._reason(record, sightings[track], shot, index)
            if reason is not None and self._budget >= floors[reason]:
                wishes.append((reason, record.looked_s, -shot.details[index], index))
        chosen = [wish[-1] for wish in sorted(wishes)[:limit]]
        self._budget -= len(chosen)
        return chosen

    def looked(self, shot: Shot, index: int, sighting: Sighting) -> None:
        record, looks = self._records[shot.tracks[index]], sighting.looks
        if looks[-1].assessed:
            record.assessed = True
            self._smallest_assessed = min(self._smallest_assessed, shot.lengths[index])
        if record.detail and not record.in_doubt and shot.time_s - record.looked_s >= record.wait_s:
            # A string that is large enough and yet was not assessed is blurred or half hidden, which soon passes.
            passing = not record.assessed and shot.lengths[index] >= self._smallest_assessed
            record.wait_s *= PASSING_BACKOFF if passing else BACKOFF
        record.doubts = record.doubts + 1 if record.in_doubt else 0
        before, record.confirmed = record.confirmed, judge(looks, record.confirmed).defects.keys()
        if (record.confirmed and not before) or shot.is_crossed(index):
            record.wait_s = CHECK_S
        lately = {label for look in looks[-2:] for label in look.defects}
        contradicted = looks[-1].assessed and any(label not in looks[-1].defects for label in record.confirmed)
        record.in_doubt = record.doubts < MAX_DOUBTS and (contradicted or not lately.issubset(record.confirmed))
        record.looked_s = record.checked_s = shot.time_s
        record.detail = max(record.detail, shot.details[index])
        record.sharpness = max(record.sharpness, sharpness(shot.frame.image, shot.boxes[index]))

    def forget(self, track: int) -> None:
        self._records.pop(track, None)

    def _reason(self, record: _Record, sighting: Sighting, shot: Shot, index: int) -> Reason | None:
        waited_s, detail = shot.time_s - record.looked_s, shot.details[index]
        if waited_s < (CHECK_S / 2 if record.confirmed else SPACING_S) or shot.lengths[index] < MIN_LENGTH_PX:
            return None
        clear = detail == shot.lengths[index]
        if not record.detail:
            # Its second frame, because a box in one frame only is seldom a string.
            age_s = shot.time_s - record.first_s
            return Reason.NEW if shot.sparse or (age_s > 0 and (clear or age_s > PATIENCE_S)) else None
        if record.in_doubt:
            return Reason.DOUBT
        if shot.suspected(index) - set(record.confirmed):
            return Reason.DOUBT if record.doubts < MAX_DOUBTS else None
        # A string that is already flagged needs twice the change.
        steps = 2 if record.confirmed else 1
        if detail > NEARER**steps * record.detail:
            return Reason.NEW if detail > 2 * record.detail or not record.assessed else Reason.BETTER
        if detail < 0.6 * record.detail:
            return None
        earlier = sighting.looks[-1].sight
        turned = earlier and math.dist(sighting.sight, earlier) > steps * TURNED_RAD
        if waited_s >= record.wait_s or (clear and turned):
            return Reason.BETTER
        if shot.time_s - record.checked_s >= 2 * PATIENCE_S:
            record.checked_s = shot.time_s
            if sharpness(shot.frame.image, shot.boxes[index]) > SHARPER * record.sharpness:
                return Reason.BETTER
        return None


def sharpness(image: Picture, box: Array) -> float:
    """The spread of the Laplacian in the middle of a box; comparable only between views of one string."""
    x, y = (int(box[0] + box[2]) // 2, int(box[1] + box[3]) // 2)
    patch = image[max(y - PATCH_PX, 0) : y + PATCH_PX, max(x - PATCH_PX, 0) : x + PATCH_PX, 1]
    if not patch.size:
        return 1.0
    return 1 + float(cv2.meanStdDev(cv2.Laplacian(np.ascontiguousarray(patch), cv2.CV_16S))[1][0, 0])
