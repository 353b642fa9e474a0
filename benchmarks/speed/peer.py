"""The peer: Ultralytics YOLO26n with our four labels. Its weights are untrained, so it has no boxes to sort or send.

Run as a module, it is the ROS node that a user would write round it.
"""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from insulator_inspect.core.arrays import Picture

# It would otherwise install packages and report its use; so would the runtimes under it, except in CI.
os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_VERBOSE="0", ORT_DISABLE_TELEMETRY="1", CI="true")

VIDEO_SIZE, TILE = (384, 640), 640
EXPORTS: dict[str, dict[str, Any]] = {
    "onnxruntime": {"format": "onnx", "simplify": False},
    "openvino": {"format": "openvino"},
    "openvino int8": {"format": "openvino", "int8": True},
}


def build(folder: Path, runtime: str, size: tuple[int, int], photos: Sequence[Path] = ()) -> Path:
    from ultralytics import YOLO
    from ultralytics.nn.tasks import DetectionModel

    folder = folder / f"{runtime}-{size[0]}".replace(" ", "-")
    (folder / "images").mkdir(parents=True)
    model = YOLO("yolo26n.yaml")
    model.model = DetectionModel("yolo26n.yaml", nc=4, verbose=False)
    model.save(weights := folder / "yolo26n.pt")
    if runtime == "torch":
        return weights
    for photo in photos[:8]:
        shutil.copyfile(photo, folder / "images" / photo.name)
    (data := folder / "data.yaml").write_text(f"path: {folder}\ntrain: images\nval: images\nnc: 4\n")
    with redirect_stdout(sys.stderr):
        return Path(YOLO(weights).export(imgsz=size, data=str(data), **EXPORTS[runtime]))


def load(path: Path, size: tuple[int, int] = VIDEO_SIZE, **options: Any) -> Callable[..., Any]:
    import torch
    from ultralytics import YOLO

    predict = partial(YOLO(path, task="detect").predict, imgsz=size, verbose=False, **{"device": "cpu", **options})
    predict(np.zeros((*size, 3), np.uint8))
    # Its defaults leave a core idle, and turn OpenCV's threads off for the whole process.
    torch.set_num_threads(cores := len(os.sched_getaffinity(0)))
    cv2.setNumThreads(cores)
    return predict


def tiles(path: Path) -> list[Picture]:
    """A still in the fewest tiles that cover it."""
    picture = np.asarray(cv2.imread(str(path)))
    tops, lefts = (np.linspace(0, side - TILE, -(-side // TILE)).astype(int) for side in picture.shape[:2])
    return [picture[y : y + TILE, x : x + TILE] for y in tops for x in lefts]


def serve(path: Path, tuned: bool) -> None:
    import rclpy
    from sensor_msgs.msg import Image
    from vision_msgs.msg import Detection2DArray

    from insulator_inspect.ros import transport

    with transport.tuned(segment_mib=8) if tuned else nullcontext():
        rclpy.init()
        node = rclpy.create_node("peer")
    predict = load(path)
    answers = node.create_publisher(Detection2DArray, "/insulator_inspect/detections", 10)

    def answer(image: Image) -> None:
        predict(np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, 3))
        answers.publish(Detection2DArray(header=image.header))

    node.create_subscription(Image, "/camera/image_raw", answer, 1)
    rclpy.spin(node)


if __name__ == "__main__":
    serve(Path(sys.argv[1]), sys.argv[2] == "tuned")
