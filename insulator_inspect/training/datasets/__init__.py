"""Labelled photos, read from COCO, YOLO or Pascal VOC."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os.path import commonpath
from pathlib import Path

from insulator_inspect.core.detections import STRING
from insulator_inspect.core.errors import TrainingError
from insulator_inspect.flights.photos import find_photos
from insulator_inspect.training.datasets.coco import read_coco
from insulator_inspect.training.datasets.photo import Mark, Photo
from insulator_inspect.training.datasets.voc import read_voc
from insulator_inspect.training.datasets.yolo import read_names, read_yolo

__all__ = ["Mark", "Photo", "labels_of", "read_dataset"]

_PARTS = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}


def read_dataset(path: Path, part: str = "train", string_label: str = STRING) -> list[Photo]:
    """Read a COCO file, or a folder in any format. Of a folder that is split into parts, only `part` is read."""
    if not path.exists():
        raise TrainingError(f"{path}: no such file or folder")
    photos = read_coco(path) if path.is_file() else _read_folder(path, part)
    if not photos:
        raise TrainingError(f"{path}: holds no labelled photos for the {part} part")
    return [_renamed(photo, {string_label: STRING}) for photo in photos]


def labels_of(photos: Iterable[Photo]) -> tuple[str, ...]:
    """Every label in use, the string's first."""
    labels = {mark.label for photo in photos for mark in photo.marks if not mark.crowd}
    return tuple(sorted(labels, key=lambda label: (label != STRING, label)))


def _renamed(photo: Photo, names: dict[str, str]) -> Photo:
    marks = tuple(replace(mark, label=names.get(mark.label, mark.label)) for mark in photo.marks)
    return replace(photo, marks=marks, labelled=photo.labelled and frozenset(names.get(n, n) for n in photo.labelled))


def _read_folder(folder: Path, part: str) -> list[Photo]:
    def in_part(path: Path) -> bool:
        names = [*path.relative_to(folder).parent.parts, path.stem.removeprefix("instances_")]
        return all(_PARTS.get(name.lower().rstrip("0123456789"), part) == part for name in names)

    def files(suffix: str) -> list[Path]:
        return sorted(path for path in folder.rglob(f"*{suffix}") if in_part(path) and not path.name.startswith("."))

    if cocos := [path for path in files(".json") if b'"annotations"' in path.read_bytes()]:
        return [photo for path in cocos for photo in read_coco(path)]
    photos = [path for path in find_photos([folder]) if in_part(path)]
    if xml := files(".xml"):
        return [Photo(photo, read_voc(labels) if labels else ()) for photo, labels in _paired(photos, xml)]
    names = read_names(folder)
    # In `set/images/train` the labels lie in `set/labels/train`.
    twin = Path(*("labels" if name == "images" else name for name in folder.resolve().parts))
    texts = files(".txt") or sorted(twin.rglob("*.txt"))
    return [Photo(photo, read_yolo(labels, photo, names) if labels else ()) for photo, labels in _paired(photos, texts)]


def _paired(photos: Sequence[Path], labels: Sequence[Path]) -> list[tuple[Path, Path | None]]:
    """Each photo with the label file of its name. A photo without one shows nothing, as labelling tools mean it."""
    named: dict[str, list[Path]] = {}
    for path in labels:
        named.setdefault(path.stem, []).append(path)

    def folders(path: Path) -> tuple[str, ...]:
        plain = {"images", "labels", "jpegimages", "annotations"}
        return tuple(name for name in path.resolve().parent.parts if name.lower() not in plain)

    pairs = []
    for photo in photos:
        # Cameras reuse file names, so a label file belongs only to the photo in the matching folder, if there is one.
        same = [path for path in named.get(photo.stem, ()) if folders(path) == folders(photo)]
        pairs.append((photo, same[0] if same else None))
    if photos and not any(path for _, path in pairs):
        raise TrainingError(
            f"{commonpath([str(photo.parent) for photo in photos])}: no photo has a label file of its name "
            "beside it, or in a matching labels or Annotations folder"
        )
    return pairs
