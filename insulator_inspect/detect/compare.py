"""Every runtime that loads on this machine, timed and held to the same answer."""

from __future__ import annotations

import statistics
import time
from dataclasses import dataclass

import numpy as np

from insulator_inspect.core import boxes as geometry
from insulator_inspect.core.arrays import Picture
from insulator_inspect.core.detections import Detections
from insulator_inspect.core.errors import ModelError
from insulator_inspect.detect.detector import Detector
from insulator_inspect.detect.runtimes import candidates

SCORE_TOLERANCE = 0.15
MIN_IOU = 0.7
CLEAR_SCORE = 0.5
"""Weaker boxes come and go with rounding, so they are not compared."""


@dataclass(frozen=True)
class BackendResult:
    name: str
    ok: bool
    """It loads, and agrees with ONNX Runtime on the CPU."""
    milliseconds: float | None
    """For one video frame's strings; None if it does not load."""
    detail: str


def agreement(reference: Detections, other: Detections) -> tuple[int, int]:
    """How many of the reference's clear boxes have a twin in `other`, and how many there are."""
    clear = reference[reference.scores >= CLEAR_SCORE]
    twins = (
        (geometry.ious(clear.boxes, other.boxes) >= MIN_IOU)
        & (clear.labels[:, None] == other.labels)
        & (np.abs(clear.scores[:, None] - other.scores) <= SCORE_TOLERANCE)
    )
    return int(twins.any(1).sum()), len(clear)


def compare_backends(model: str, picture: Picture) -> list[BackendResult]:
    low = CLEAR_SCORE - SCORE_TOLERANCE
    reference = Detector(model, "onnxruntime", "cpu", min_score=low).detect(picture)
    results = []
    for backend, device in candidates():
        try:
            detector = Detector(model, backend, device, min_score=low)
        except ModelError as error:
            results.append(BackendResult(f"{backend} on {device}", False, None, str(error)))
            continue
        found = detector.detect(picture)
        agreed, boxes = np.add(agreement(reference, found), agreement(found, reference))
        detail = f"{agreed / boxes:.0%} of the boxes agree" if boxes else "no clear box to compare"
        results.append(BackendResult(detector.runtime, bool(agreed == boxes), time_ms(detector, picture), detail))
    return results


def time_ms(detector: Detector, picture: Picture, runs: int = 21) -> float:
    """The median time to find the strings of one video frame."""
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        detector.find(picture)
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)
