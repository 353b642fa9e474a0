"""How well strings are read on real photos, and how seldom a damaged one is passed as sound.

    python benchmarks/discs.py CORPUS [--part val] [--model M] [--backend B]

CORPUS is a folder with train.json, val.json and test.json.
"""

from __future__ import annotations

import argparse
import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import cv2
import numpy as np

from insulator_inspect.cli.flags import add_settings, settings_from
from insulator_inspect.core import boxes
from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.core.chains import GAP
from insulator_inspect.core.detections import DEFECTS, STRING, Detections
from insulator_inspect.core.settings.detector import DetectorSettings
from insulator_inspect.detect import Detector
from insulator_inspect.flights.photos import read_photo
from insulator_inspect.training.datasets import Photo, read_dataset
from insulator_inspect.training.evaluation import score

GAPPED = ("glass", "dvdi")
CLEAR_WIDTH_PX = 30

Results = Mapping[Photo, Detections]


def exposed(picture: Picture, stops: float, noise: float = 0.0) -> Picture:
    """Scaled in linear light, with noise of so many grey levels."""
    levels = 255 * ((picture / 255) ** 2.2 * 2.0**stops).clip(max=1) ** (1 / 2.2)
    return (levels + np.random.default_rng(0).normal(0, noise, picture.shape)).round().clip(0, 255).astype(np.uint8)


SPOILT: dict[str, Callable[[Picture], Picture]] = {
    "at -6 EV with noise": lambda picture: exposed(picture, -6, noise=4),
    "at +3 EV": lambda picture: exposed(picture, 3),
    "with 11 px of level blur": lambda picture: cv2.blur(picture, (11, 1)),
    "with 11 px of upright blur": lambda picture: cv2.blur(picture, (1, 11)),
}


def twin(found: Detections, string: Array) -> int | None:
    overlaps = boxes.ious(found.boxes, string[None])[:, 0] * found.is_string
    return int(overlaps.argmax()) if overlaps.max(initial=0) >= 0.5 else None


def owner(photo: Photo, gap: Array) -> int:
    strings = photo.boxes(STRING)
    return int((boxes.intersections(gap[None], strings)[0] - 1e-6 * boxes.areas(strings)).argmax())


def is_at_end(photo: Photo, gap: Array) -> bool:
    """Whether its box reaches an end of its string's that is not the picture's edge."""
    string, size = photo.boxes(STRING)[owner(photo, gap)], read_photo(photo.path).shape[1::-1]
    way = int(boxes.sizes(string).argmax())
    slack, (start, end) = 0.1 * boxes.sizes(gap)[way], string[way::2]
    return bool((start > 2 and gap[way] < start + slack) or (end < size[way] - 2 and gap[way + 2] > end - slack))


def passed_as_sound(results: Results) -> str:
    passed = []
    for photo, found in results.items():
        for string in photo.boxes(STRING)[list({owner(photo, gap) for gap in photo.boxes(GAP)})]:
            row = twin(found, string)
            passed.append(row is not None and found.assessed[row] and row not in found.parents)
    return f"{sum(passed)} of {len(passed)}"


def sound_strings(results: Results) -> Iterator[str]:
    """What became of each sound string that is clear of the edge and of other boxes, and wide enough to read."""
    for photo, found in results.items():
        size, marks = read_photo(photo.path).shape[1::-1], np.array([mark.box for mark in photo.marks])
        for string in photo.boxes(STRING):
            whole = (string[:2] > 4).all() and (string[2:] < np.subtract(size, 4)).all()
            alone = (boxes.intersections(string[None], marks) > 0).sum() == 1
            if whole and alone and boxes.sizes(string).min() >= CLEAR_WIDTH_PX:
                row = twin(found, string)
                yield "not found" if row is None else found.records()[row].get("hindrance") or "assessed"


def counted(results: Results, labels: Path) -> Iterator[tuple[int, list[int]]]:
    """The corpus's count of each string that has one, and those of the chains read."""
    coco, by_path = json.loads(labels.read_bytes()), {photo.path: found for photo, found in results.items()}
    paths = {image["id"]: labels.parent / image["file_name"] for image in coco["images"]}
    for note in coco["annotations"]:
        if "discs" in note:
            (x, y, width, height), found = note["bbox"], by_path[paths[note["image_id"]]]
            row = twin(found, np.array([x, y, x + width, y + height]))
            yield note["discs"], [] if row is None else list(map(len, found.records()[row]["chains"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--part", choices=("val", "test"), default="test")
    add_settings(parser, "detector", DetectorSettings)
    options = parser.parse_args()
    labels, detector = options.corpus / f"{options.part}.json", Detector.from_settings(settings_from(options))
    photos = [photo for photo in read_dataset(labels) if photo.source in (*GAPPED, "cplid")]
    results = {photo: detector.detect(read_photo(photo.path)) for photo in photos}
    gapped = {photo: found for photo, found in results.items() if photo.source in GAPPED}

    print(detector.runtime)
    gaps = [outcome for outcome in score(gapped, GAP).outcomes if outcome.true]
    hits = {(photo, tuple(gap)): is_at_end(photo, gap) for photo in gapped for gap in photo.boxes(GAP)}
    ends = [
        boxes.ious(f.boxes[f.labels == GAP], np.array([gap])).max(initial=0) >= 0.5
        for (photo, gap), at_end in hits.items()
        if at_end
        for f in [gapped[photo]]
    ]
    print(f"gaps found: {sum(gap.score > 0 for gap in gaps)} of {len(gaps)}; at an end: {sum(ends)} of {len(ends)}")
    false = {label: score(results, label).count(0, False) for label in DEFECTS}
    print(f"false defects: {sum(false.values())} in {len(results)} photos {false}")
    counts = list(counted(results, labels))
    print(f"discs counted exactly: {sum(read == [true] for true, read in counts)} of {len(counts)} {counts}")
    strings = score(gapped, STRING)
    astray = sum(
        not boxes.intersections(np.array([o.box]), np.array([mark.box for mark in o.photo.marks])).any()
        for o in strings.outcomes
        if not o.true
    )
    print(f"strings found: {strings.count(1e-9, True)} of {strings.boxes}")
    print(f"unmatched boxes: {strings.count(0, False)} in {len(gapped)} photos; on no string at all: {astray}")
    for name, some in (("glass and dvdi", gapped), ("cplid", {p: results[p] for p in results.keys() - gapped})):
        fates = Counter(sound_strings(some))
        print(f"whole sound strings of {name} assessed: {fates.pop('assessed', 0)}, and not: {dict(fates)}")
    print(f"strings with a gap passed as sound, as taken: {passed_as_sound(gapped)}")
    for name, spoil in SPOILT.items():
        spoilt = {photo: detector.detect(spoil(read_photo(photo.path))) for photo in gapped if len(photo.boxes(GAP))}
        print(f"the same {name}: {passed_as_sound(spoilt)}", flush=True)


if __name__ == "__main__":
    main()
