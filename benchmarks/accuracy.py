"""The model card's figures that `evaluate` does not print.

    python benchmarks/accuracy.py CORPUS [--part val] [--model M] [--backend B]

CORPUS is a folder with train.json, val.json and test.json.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from insulator_inspect.cli.flags import add_settings, settings_from
from insulator_inspect.core import boxes
from insulator_inspect.core.arrays import Picture
from insulator_inspect.core.chains import GAP
from insulator_inspect.core.detections import DEFECTS, Detections
from insulator_inspect.core.settings.detector import DetectorSettings
from insulator_inspect.detect import Detector
from insulator_inspect.detect.compare import CLEAR_SCORE, SCORE_TOLERANCE, agreement
from insulator_inspect.flights.photos import read_photo
from insulator_inspect.training.datasets import Photo, read_dataset
from insulator_inspect.training.evaluation import score

LARGE = (4000, 2250)
SCALES = (0.5, 0.75, 1.0)


def set_in_large_frames(photos: Sequence[Photo], grounds: Sequence[Photo]) -> Iterator[tuple[Photo, Picture]]:
    """Each photo at each scale, somewhere on an enlarged aerial photo without strings."""
    rng = np.random.default_rng(0)
    for photo in photos:
        for scale in SCALES:
            small = cv2.resize(read_photo(photo.path), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            frame = cv2.resize(read_photo(grounds[rng.integers(len(grounds))].path), LARGE)
            x, y = rng.integers(np.subtract(LARGE, small.shape[1::-1]))
            frame[y : y + small.shape[0], x : x + small.shape[1]] = small
            marks = tuple(replace(m, box=tuple(np.add(np.multiply(m.box, scale), (x, y, x, y)))) for m in photo.marks)
            yield replace(photo, marks=marks), frame


def print_gaps(name: str, found: dict[Photo, Detections]) -> None:
    gaps = score(found, GAP)
    print(f"{name}: {gaps.count(1e-9, True)} of {gaps.boxes} gaps found, {gaps.count(0, False)} false", flush=True)


def is_pointed_at(photo: Photo, found: Detections) -> bool:
    """Whether some defect's box is centred on a labelled defect, however it is sized or named."""
    centres, real = boxes.centres(found.boxes[~found.is_string])[:, None], photo.boxes(*DEFECTS)
    return bool(((real[:, :2] <= centres) & (centres <= real[:, 2:])).all(-1).any())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--part", choices=("val", "test"), default="test")
    add_settings(parser, "detector", DetectorSettings)
    options = parser.parse_args()
    settings, photos = settings_from(options), read_dataset(options.corpus / f"{options.part}.json")
    detector, glass = Detector.from_settings(settings), [photo for photo in photos if photo.source == "glass"]
    grounds = [photo for photo in read_dataset(options.corpus / "train.json") if photo.source == "background"]

    print(detector.runtime)
    print_gaps("glass", {photo: detector.detect(read_photo(photo.path)) for photo in glass})
    large = set_in_large_frames(glass, grounds)
    print_gaps(f"glass in {LARGE[0]}x{LARGE[1]}", {photo: detector.detect(frame) for photo, frame in large})

    faulty = [photo for photo in photos if photo.source in ("idd", "glass") and len(photo.boxes(*DEFECTS))]
    pointed = sum(is_pointed_at(photo, detector.detect(read_photo(photo.path))) for photo in faulty)
    print(f"{pointed} of {len(faulty)} faulty idd and glass photos have a box centred on a defect")

    reference = Detector(settings.model, "onnxruntime", "cpu")
    reference.min_score = detector.min_score = CLEAR_SCORE - SCORE_TOLERANCE
    pictures = (read_photo(photo.path) for photo in photos)
    agreed, clear = np.sum([agreement(reference.detect(each), detector.detect(each)) for each in pictures], 0)
    print(f"{agreed} of {clear} clear boxes agree with {reference.runtime}")


if __name__ == "__main__":
    main()
