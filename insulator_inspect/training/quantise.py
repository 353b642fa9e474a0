"""INT8 copies of a model's networks, calibrated on real photos."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence

import onnx
import onnxruntime as ort
from onnxruntime.quantization import QuantType, quantize_static

from insulator_inspect.core.arrays import Array
from insulator_inspect.core.detections import STRING
from insulator_inspect.detect.legibility import large_enough
from insulator_inspect.detect.model import Model
from insulator_inspect.detect.windows import close_look, whole
from insulator_inspect.flights.photos import read_photo
from insulator_inspect.training.datasets import Photo

_PHOTOS = 100


class _Inputs:
    """What a network sees of some photos in flight, in the form that ONNX Runtime's calibrator reads."""

    def __init__(self, model: Model, role: str, photos: Sequence[Photo]) -> None:
        self._inputs = self._cut(model, role, photos[:: max(1, len(photos) // _PHOTOS)])

    def get_next(self) -> dict[str, Array] | None:
        return next(self._inputs, None)

    @staticmethod
    def _cut(model: Model, role: str, photos: Sequence[Photo]) -> Iterator[dict[str, Array]]:
        for photo in photos:
            picture, strings = read_photo(photo.path), photo.boxes(STRING)
            size = (picture.shape[1], picture.shape[0])
            if role == "look":
                windows = [
                    close_look(box, size, model.card.look_canvases) for box in strings[large_enough(strings)][:2]
                ]
            else:
                windows = [whole(size, model.card.video_side)]
            yield from ({"picture": window.cut(picture)[None]} for window in windows)


def quantise(model: Model, role: str, photos: Sequence[Photo]) -> None:
    out = model.file(role, int8=True)
    folding = ort.SessionOptions()
    folding.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    folding.optimized_model_filepath = str(out)
    ort.InferenceSession(str(model.file(role)), folding, ["CPUExecutionProvider"])
    proto = onnx.load(out)
    del proto.metadata_props[:]

    # Only convolutions are quantised, and of those not the outputs: a box and a score cannot share one 8-bit scale.
    graph = proto.graph
    feeds_layout = {name for node in graph.node if node.op_type in ("Reshape", "Shape") for name in node.input}
    outputs = [node.name for node in graph.node if node.op_type == "Conv" and node.output[0] in feeds_layout]
    logging.disable(logging.WARNING)  # It advises the folding that was just done.
    try:
        quantize_static(
            proto,
            out,
            _Inputs(model, role, photos),
            op_types_to_quantize=["Conv"],
            nodes_to_exclude=outputs,
            per_channel=True,
            activation_type=QuantType.QUInt8,
            weight_type=QuantType.QInt8,
            reduce_range=True,  # Processors without VNNI overflow on full 8-bit weights.
            extra_options={"CalibMovingAverage": True, "OpTypesToExcludeOutputQuantization": ["Conv"]},
        )
    finally:
        logging.disable(logging.NOTSET)
