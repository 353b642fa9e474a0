"""Reviewed strings as a COCO set that `train` accepts."""

from __future__ import annotations

import json
import logging
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from PIL import Image

from insulator_inspect.core.detections import STRING
from insulator_inspect.core.errors import StoreError
from insulator_inspect.inspection.decisions import Review
from insulator_inspect.inspection.reviewed import Reviewed
from insulator_inspect.inspection.store import Store
from insulator_inspect.report.outputs import replacing
from insulator_inspect.report.pictures import evidence_file

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Example:
    picture: str
    region: Sequence[float]
    """The part of the source frame that the picture shows. Like the boxes, it is in source pixels."""
    boxes: list[tuple[str, Sequence[float], bool]]
    """Label, box and `iscrowd`."""
    labelled: list[str]


def write_coco(folder: str | Path, out: Path) -> Path:
    """Write `inspection-<id>.json` and its pictures, so that one folder can gather many flights. Returns the JSON."""
    with Store(folder) as store:
        review = Review(store)
        name = f"inspection-{quote(store.summary().inspection, safe='')}"
        strings = review.strings.values()
        labels = [STRING, *review.labels]
        examples = {example.picture: example for string in strings for example in _examples(store, string, labels[1:])}
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for example in examples.values():
        source = evidence_file(Path(folder), example.picture)
        if source is None:
            log.warning("%s is missing and left out", example.picture)
            continue
        with Image.open(source) as picture:
            width, height = picture.size
        image = {"id": len(images) + 1, "file_name": f"{name}/{source.name}", "width": width, "height": height}
        images.append(image | {"source": name, "labelled": example.labelled})
        for label, box, crowd in example.boxes:
            origin, end = np.reshape(example.region, (2, 2))
            corners = ((np.reshape(box, (2, 2)) - origin) / (end - origin)).clip(0, 1) * (width, height)
            x, y, across, down = np.append(corners[0], corners[1] - corners[0]).round(2).tolist()
            if across >= 1 and down >= 1:
                ids = {"id": len(annotations) + 1, "image_id": len(images), "category_id": labels.index(label) + 1}
                annotations.append(ids | {"bbox": [x, y, across, down], "area": across * down, "iscrowd": int(crowd)})
        (out / name).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, out / name / source.name)
    if not images:
        raise StoreError(f"{folder} has no reviewed string with a picture; confirm or reject findings with `review`")
    categories = [{"id": number, "name": label} for number, label in enumerate(labels, 1)]
    with replacing(out / f"{name}.json") as draft:
        draft.write_text(json.dumps({"categories": categories, "images": images, "annotations": annotations}))
    return out / f"{name}.json"


def _examples(store: Store, string: Reviewed, defects: Iterable[str]) -> Iterator[_Example]:
    """Defects are taught from the crop, which is what the reviewer judged, and strings from the whole frame."""
    evidence = string.judged_evidence
    if not evidence:
        return
    marks = string.marks if string.flagged else []
    labelled = [label for label in defects if all(mark["box"] for mark in marks if mark["label"] == label)]
    others = [
        found["box"]
        for found in store.boxes(evidence["context"])
        if found["label"] == STRING and not np.allclose(found["box"], evidence["box"], atol=1)
    ]
    boxes = [(STRING, evidence["box"], False), *((mark["label"], mark["box"], False) for mark in marks if mark["box"])]
    # Nobody judged a neighbour that reaches into the crop, so it must not pass for a healthy one.
    boxes += [(label, box, True) for box in others for label in labelled]
    yield _Example(evidence["crop"], evidence["crop_box"], boxes, labelled)
    if string.flagged and evidence["context"]:
        strings = [(STRING, box, False) for box in (evidence["box"], *others)]
        yield _Example(evidence["context"], (0, 0, *evidence["frame_size"]), strings, [STRING])
