import json

import cv2
import numpy as np
import pytest

from insulator_inspect.cli.main import main

# Millions of parameters, GFLOPs and the tolerance. MTI-YOLO's paper gives weight files, of 4 bytes a parameter.
PUBLISHED = {
    "yolo-tiny": (33.89 * 1.024 / 4, 5.45, 0.01),
    "mti-yolo": (146.93 * 1.024 / 4, 26.39, 0.05),
    "yolov5s": (7.02, 15.8, 0.01),
    "yolov5s-ghost": (4.59, 9.5, 0.01),
    "yolov5s-ghost-gsconv": (4.14, 9.0, 0.01),
    "yolov5s-ghost-gsconv-p2": (4.26, 11.4, 0.01),
    "ghostnet-yolov5s": (4.26, 11.4, 0.01),
}


def test_every_network_is_the_size_that_its_paper_gives(capsys):
    assert main(["networks", "--json"]) == 0
    sizes = json.loads(capsys.readouterr().out)
    for name, (millions, gflops, tolerance) in PUBLISHED.items():
        assert sizes[name] == pytest.approx({"parameters": millions * 1e6, "gflops": gflops}, rel=tolerance), name
    assert sizes["default-finder"]["gflops"] < sizes["yolo-tiny"]["gflops"]


def test_the_anchor_table_gives_mean_iou_against_k(tmp_path, capsys):
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((104, 208, 3), np.uint8))
    boxes = [{"image_id": 1, "category_id": 1, "bbox": [0, 0, width, 10]} for width in (10, 20, 60)]
    images, categories = [{"id": 1, "file_name": "a.png"}], [{"id": 1, "name": "insulator"}]
    (data := tmp_path / "a.json").write_text(
        json.dumps({"images": images, "categories": categories, "annotations": boxes})
    )
    assert main(["networks", "--anchors", str(data)]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert rows[2:4] == [["1", "50.00%", "60x20"], ["3", "100.00%", "20x20", "40x20", "120x20"]]
