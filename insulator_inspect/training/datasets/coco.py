"""COCO: one JSON file, with photo paths relative to it."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from insulator_inspect.core.chains import Chain
from insulator_inspect.core.errors import TrainingError
from insulator_inspect.training.datasets.photo import Mark, Photo


def read_coco(path: Path) -> list[Photo]:
    where = str(path)
    try:
        coco = json.loads(path.read_bytes())
        names = {category["id"]: str(category["name"]) for category in coco["categories"]}
        marks: dict[object, list[Mark]] = {image["id"]: [] for image in coco["images"]}
        for number, note in enumerate(coco["annotations"], 1):
            where = f"{path}, annotation {note.get('id', number)}"
            x, y, width, height = map(float, note["bbox"])
            mark = Mark.parse(
                names[note["category_id"]], (x, y, x + width, y + height), where, bool(note.get("iscrowd"))
            )
            marks[note["image_id"]].append(replace(mark, chains=tuple(map(Chain.from_label, note.get("chains", ())))))
        where = f"{path}, images"
        return [
            Photo(
                _locate(path, image["file_name"].replace("\\", "/")),
                tuple(marks[image["id"]]),
                str(image.get("source", Photo.source)),
                frozenset(image["labelled"]) if "labelled" in image else None,
            )
            for image in coco["images"]
        ]
    except KeyError as error:
        raise TrainingError(f"{where}: no such field or id: {error}") from error
    except (ValueError, TypeError, AttributeError) as error:
        raise TrainingError(f"{where}: {error}") from error


def _locate(labels: Path, name: str) -> Path:
    """Labelling tools put photos beside the JSON, or in `images/` or the part's folder beside `annotations/`."""
    part, above = labels.stem.removeprefix("instances_"), labels.resolve().parent.parent
    for folder in (labels.parent, labels.parent / "images", above / "images" / part, above / "images", above / part):
        if (folder / name).is_file():
            return folder / name
    raise TrainingError(f"{labels}: the photo {name} is missing")


def to_coco(photos: Sequence[Photo], labels: Sequence[str]) -> dict[str, list[dict[str, object]]]:
    """Photos are numbered from 1 in order, and so are labels."""
    marks = [(number, mark) for number, photo in enumerate(photos, 1) for mark in photo.marks if mark.label in labels]
    return {
        "categories": [{"id": number, "name": label} for number, label in enumerate(labels, 1)],
        "images": [
            {"id": number, "file_name": photo.path.name, "source": photo.source}
            for number, photo in enumerate(photos, 1)
        ],
        "annotations": [
            {
                "id": number,
                "image_id": image,
                "category_id": labels.index(mark.label) + 1,
                "bbox": (box := xywh(mark.box)),
                "area": box[2] * box[3],
                "iscrowd": int(mark.crowd),
            }
            | ({"chains": [chain.to_label() for chain in mark.chains]} if mark.chains else {})
            for number, (image, mark) in enumerate(marks, 1)
        ],
    }


def xywh(box: Sequence[float]) -> list[float]:
    return [box[0], box[1], box[2] - box[0], box[3] - box[1]]
