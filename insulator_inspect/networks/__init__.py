"""The architectures, by the names that recipes and model files use."""

from collections.abc import Callable

from insulator_inspect.networks.base import Network
from insulator_inspect.networks.mti_yolo import MtiYolo
from insulator_inspect.networks.pyramid import Pyramid
from insulator_inspect.networks.reader import DiscReader
from insulator_inspect.networks.yolo_tiny import YoloTiny
from insulator_inspect.networks.yolov5s import YoloV5s

ARCHITECTURES: dict[str, Callable[..., Network]] = {
    "pyramid": Pyramid,
    "disc-reader": DiscReader,
    "yolo-tiny": YoloTiny,
    "mti-yolo": MtiYolo,
    "yolov5s": YoloV5s,
}
"""Each is called with the number of labels and a recipe's options, which are plain JSON values."""
