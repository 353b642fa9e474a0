"""Boxes drawn on a picture, for people."""

from __future__ import annotations

import cv2
import numpy as np

from insulator_inspect.core.arrays import Picture
from insulator_inspect.core.chains import HIDDEN, SOUND, Reading
from insulator_inspect.core.detections import STRING, Detections
from insulator_inspect.detect.windows import whole

_HEALTHY, _UNASSESSED, _FAULTY, _DEFECT = (90, 200, 60), (230, 200, 120), (0, 170, 255), (60, 60, 240)
_DISCS = {SOUND: _HEALTHY, HIDDEN: _UNASSESSED}
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def draw(picture: Picture, detections: Detections, max_side: int | None = None) -> Picture:
    """A copy with strings in green (assessed), blue (not assessed) or orange (faulty), and defects in red.

    Each disc that was read has a dot: green if sound, blue if hidden.
    """
    size = (picture.shape[1], picture.shape[0])
    window = whole(size, min(max(size), max_side or max(size)), multiple=1)
    canvas = window.cut(picture)
    weight = max(1, round(max(window.content) / 800))
    for row, box in enumerate(np.round(detections.boxes * window.zoom).astype(int).tolist()):
        label = detections.labels[row]
        string_colour = _FAULTY if row in detections.parents else _HEALTHY if detections.assessed[row] else _UNASSESSED
        colour = string_colour if label == STRING else _DEFECT
        cv2.rectangle(canvas, box[:2], box[2:], colour, weight)
        for chain in (detections.readings[row] or Reading()).disc_chains:
            for place, state in zip(
                np.round(chain.places * window.zoom).astype(int).tolist(), chain.states, strict=True
            ):
                cv2.circle(canvas, place, weight + 1, _DISCS.get(state, _DEFECT), cv2.FILLED, cv2.LINE_AA)
        text, scale = f"{label} {detections.scores[row]:.2f}", 0.25 + 0.15 * weight
        (width, height), below = cv2.getTextSize(text, _FONT, scale, 1)
        # A string's caption goes above it and a defect's beside it, so neither hides the damage.
        x, y = (box[0], box[1] - below) if label == STRING else (box[2] + 4 * weight, box[1] + height)
        x, y = min(x, canvas.shape[1] - width - 2), max(y, height + 2)
        cv2.rectangle(canvas, (x, y - height - 2), (x + width + 2, y + below), colour, cv2.FILLED)
        cv2.putText(canvas, text, (x + 1, y), _FONT, scale, (0,) * 3 if label == STRING else (255,) * 3, 1, cv2.LINE_AA)
    return canvas
