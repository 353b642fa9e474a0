"""YOLO: a text file for each photo, with a line a box: class, then centre and size as shares of the photo."""

from __future__ import annotations

from pathlib import Path

import yaml
from PIL import ExifTags, Image

from insulator_inspect.core.errors import TrainingError
from insulator_inspect.training.datasets.photo import Mark

_NAME_FILES = ("data.yaml", "dataset.yaml", "classes.txt", "labels/classes.txt", "obj.names")


def read_names(folder: Path) -> dict[int, str]:
    """Class names, from the folder or from the two above it, as in `set/images/train`."""
    places = (folder, *folder.resolve().parents[:2])
    path = next((place / name for place in places for name in _NAME_FILES if (place / name).is_file()), None)
    if path is None:
        raise TrainingError(
            f"{folder}: found no COCO JSON, no VOC XML, and no data.yaml or classes.txt for YOLO labels"
        )
    try:
        text = path.read_text("utf-8-sig")
        names = yaml.safe_load(text)["names"] if path.suffix == ".yaml" else text.strip().splitlines()
        return {
            int(k): str(name).strip() for k, name in (names.items() if isinstance(names, dict) else enumerate(names))
        }
    except (yaml.YAMLError, KeyError, TypeError, ValueError) as error:
        raise TrainingError(f"{path}: cannot read the class names: {' '.join(str(error).split())}") from error


def read_yolo(path: Path, photo: Path, names: dict[int, str]) -> tuple[Mark, ...]:
    with Image.open(photo) as image:
        width, height = image.size[:: -1 if image.getexif().get(ExifTags.Base.Orientation, 1) > 4 else 1]
    marks = []
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        if not line.strip():
            continue
        where = f"{path}, line {number}"
        try:
            kind, x, y, w, h = map(float, line.split())
        except ValueError as error:
            raise TrainingError(f"{where}: expected five numbers, class x y width height: {line[:60]!r}") from error
        if kind not in names:
            raise TrainingError(f"{where}: class {kind:g} has no name")
        if not all(-0.01 <= share <= 1.01 for share in (x, y, w, h)):
            raise TrainingError(f"{where}: positions and sizes must be shares of the photo, from 0 to 1")
        corners = (x - w / 2) * width, (y - h / 2) * height, (x + w / 2) * width, (y + h / 2) * height
        marks.append(Mark.parse(names[int(kind)], corners, where))
    return tuple(marks)
