"""The pictures that show a string."""

from __future__ import annotations

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np

from insulator_inspect.core.arrays import Picture
from insulator_inspect.core.boxes import clip
from insulator_inspect.inspection.shot import Shot

FOLDER = "evidence"
MARGIN = 0.2
"""Around the string, as a share of its long side, since a missing end disc lies outside the box."""
SMALL_CONTEXT_PX = 960


@dataclass(frozen=True)
class Exposure:
    """Pixels that have yet to be written."""

    path: str
    picture: Picture
    boxes: list[dict[str, Any]] | None = None
    """For a context picture, every detection in it."""


@dataclass
class Evidence:
    quality: float
    properties: dict[str, Any]
    """As in the Feature, but with every defect that the look saw."""
    exposures: list[Exposure] = field(default_factory=list)

    @property
    def labels(self) -> frozenset[str]:
        return frozenset(defect["label"] for defect in self.properties["defects"])

    def rank(self, confirmed: Collection[str]) -> tuple[int, float]:
        return len(self.labels.intersection(confirmed)), self.quality

    def showing(self, confirmed: Collection[str]) -> dict[str, Any]:
        return self.properties | {"defects": [d for d in self.properties["defects"] if d["label"] in confirmed]}


class Photographer:
    """Takes the evidence of one frame; its strings share their context pictures."""

    def __init__(self, shot: Shot) -> None:
        self._shot = shot
        self._contexts: dict[bool, Exposure] = {}

    def take(self, index: int, quality: float) -> Evidence:
        shot = self._shot
        image, box, defects = shot.frame.image, shot.boxes[index], shot.defects(index)
        height, width = image.shape[:2]
        corners = np.vstack([box, defects.boxes]).reshape(-1, 2)
        margin = MARGIN * max(box[2:] - box[:2]) + 4
        window = clip(np.r_[corners.min(axis=0) - margin, corners.max(axis=0) + margin], width, height)
        x0, y0, x1, y1 = crop_box = window.astype(int).tolist()
        crop = Exposure(self._path("crop", crop_box), image[y0:y1, x0:x1].copy())
        context = self._context(full_size=len(defects) > 0)
        properties = {
            "crop": crop.path,
            "context": context.path,
            "source": shot.frame.source,
            "frame_size": [width, height],
            "crop_box": crop_box,
            "box": [round(edge, 1) for edge in box.tolist()],
            "defects": defects.records(),
        }
        return Evidence(quality, properties, [crop, context])

    def _context(self, full_size: bool) -> Exposure:
        if full_size not in self._contexts:
            image, boxes = self._shot.frame.image, self._shot.found.records(discs=False)
            if not full_size and (scale := SMALL_CONTEXT_PX / max(image.shape[:2])) < 1:
                size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
                if scale < 0.3:  # Two steps alias little, in a quarter of the time of INTER_AREA.
                    image = cv2.resize(image, [2 * side for side in size])
                image = cv2.resize(image, size)
            elif image.flags.writeable:
                image = image.copy()  # The caller may use its buffer again.
            self._contexts[full_size] = Exposure(self._path("frame", [full_size, boxes]), image, boxes)
        return self._contexts[full_size]

    def _path(self, kind: str, content: object) -> str:
        """Named for what it shows, so that no picture is overwritten and a re-run adds no copies."""
        frame = self._shot.frame
        digest = hashlib.blake2b(repr((frame.source, frame.stamp_ns, content)).encode(), digest_size=8)
        digest.update(frame.image[::32, ::32].tobytes())
        return f"{FOLDER}/{kind}-{digest.hexdigest()}.jpg"
