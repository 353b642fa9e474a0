import json

import cv2
import numpy as np
import pytest

from insulator_inspect.core.errors import TrainingError
from insulator_inspect.training.datasets import read_dataset

VOC = (
    "<annotation><object><name>Isolador</name>"
    "<bndbox><xmin>50</xmin><ymin>25</ymin><xmax>150</xmax><ymax>75</ymax></bndbox></object></annotation>"
)
YOLO = "0 0.5 0.5 0.5 0.5\n"


def coco(name="a.jpg", **note):
    return json.dumps(
        {
            "categories": [{"id": 7, "name": "Isolador"}],
            "images": [{"id": 1, "file_name": name}],
            "annotations": [{"id": 3, "image_id": 1, "category_id": 7, "bbox": [50, 25, 100, 50]} | note],
        }
    )


def lay_out(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        jpeg = cv2.imencode(".jpg", np.zeros((100, 200, 3), np.uint8))[1].tobytes()
        (folder / name).write_bytes(jpeg if text is None else text.encode())
    return folder


@pytest.mark.parametrize(
    "files",
    [
        {"a.jpg": None, "labels.json": coco()},
        {"a.jpg": None, "labels.json": "\ufeff" + coco()},
        {"train2017/a.jpg": None, "annotations/instances_train2017.json": coco(), "annotations/val.json": coco("b")},
        {"a.JPG": None, "a.xml": VOC},
        {"JPEGImages/a.jpg": None, "Annotations/a.xml": VOC},
        {"a.jpg": None, "a.txt": "\ufeff0\t.5  .5 .5 .5\r\n\r\n", "classes.txt": "Isolador\r\n"},
        {"train/images/a.jpg": None, "train/labels/a.txt": YOLO, "data.yaml": "names: [Isolador]"},
        {
            "images/train/a.jpg": None,
            "labels/train/a.txt": YOLO,
            "images/val/a.jpg": None,
            "labels/val/a.txt": "0 .1 .1 .1 .1",
            "data.yaml": "names:\n  0: Isolador",
        },
    ],
)
def test_every_format_and_layout_gives_the_same_box(tmp_path, files):
    (photo,) = read_dataset(lay_out(tmp_path, files), string_label="Isolador")
    assert photo.boxes("insulator").tolist() == [[50, 25, 150, 75]]


def test_a_photo_without_a_label_file_shows_nothing(tmp_path):
    files = {"a.jpg": None, "a.txt": YOLO, "other/a.jpg": None, "classes.txt": "x"}
    assert [len(photo.marks) for photo in read_dataset(lay_out(tmp_path, files))] == [1, 0]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", YOLO + "0 0,5 0,5 0,1 0,1", r"a\.txt, line 2: expected five numbers"),
        ("a.txt", "4 .5 .5 .5 .5", r"a\.txt, line 1: class 4 has no name"),
        ("a.txt", "0 100 50 20 20", r"a\.txt, line 1: .* from 0 to 1"),
        ("a.txt", "0 .5 .5 0 .5", r"a\.txt, line 1: the box has no area"),
        ("b.txt", YOLO, "no photo has a label file"),
        ("a.xml", "<annotation>\n<object>", r"a\.xml: .*line 2"),
        ("a.xml", VOC.replace(">50<", ">fifty<"), r"a\.xml, object 1"),
        ("a.json", '{"annotations":\n[}', r"a\.json: .*line 2"),
        ("a.json", coco(category_id=9), r"a\.json, annotation 3: no such field or id: 9"),
        ("a.json", coco("gone.jpg"), r"gone\.jpg is missing"),
    ],
)
def test_a_bad_label_file_is_named_with_its_place(tmp_path, name, text, message):
    with pytest.raises(TrainingError, match=message):
        read_dataset(lay_out(tmp_path, {"a.jpg": None, "classes.txt": "x", name: text}))
