"""The corpus's train part with the labels that this project adds, as one COCO file for `train`.

python labels/merge.py CORPUS train.json
"""

from __future__ import annotations

import argparse
import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from insulator_inspect.core.chains import Chain
from insulator_inspect.core.detections import DEFECTS, STRING
from insulator_inspect.training.datasets import Mark, Photo, read_dataset
from insulator_inspect.training.datasets.coco import to_coco

ADDED = Path(__file__).with_name("train.jsonl")
LABELS = (STRING, *DEFECTS)


def merged(corpus: Path) -> list[Photo]:
    """An added box takes the place of the corpus's own, where that has the same one."""
    photos = {photo.path: photo for photo in read_dataset(corpus / "train.json")}
    for added in map(json.loads, ADDED.read_text().splitlines()):
        path, (x, y, width, height) = corpus / added["file_name"], added["bbox"]
        chains = tuple(map(Chain.from_label, added.get("chains", ())))
        mark = Mark(added["label"], (x, y, x + width, y + height), "iscrowd" in added, chains)
        photo = photos.get(path, Photo(path, (), path.parent.name))
        others = [old for old in photo.marks if old.label != mark.label or not np.allclose(old.box, mark.box)]
        photos[path] = replace(photo, marks=(*others, mark))
    return list(photos.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    photos = merged(options.corpus.resolve())
    coco = to_coco(photos, LABELS)
    for image, photo in zip(coco["images"], photos, strict=True):
        image.update(file_name=str(photo.path), labelled=list(filter(photo.knows, LABELS)))
    options.out.write_text(json.dumps(coco))


if __name__ == "__main__":
    main()
