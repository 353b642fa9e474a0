"""Turn a network's ONNX file into an INT8 one, with ONNX Runtime's quantiser."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from pathlib import Path
from types import SimpleNamespace

import onnx
import onnxruntime as ort
from onnxruntime.quantization import QuantType, quantize_static

from insulator_inspect.core.arrays import Picture


def write_int8(source: Path, out: Path, inputs: Iterable[Picture]) -> None:
    """`inputs` set the range of each layer's values."""
    folding = ort.SessionOptions()
    folding.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    folding.optimized_model_filepath = str(out)
    ort.InferenceSession(str(source), folding, ["CPUExecutionProvider"])
    proto = onnx.load(out)
    del proto.metadata_props[:]

    # Only convolutions are quantised, and of those not the outputs: a box and a score cannot share one 8-bit scale.
    graph = proto.graph
    feeds_layout = {name for node in graph.node if node.op_type in ("Reshape", "Shape") for name in node.input}
    outputs = [node.name for node in graph.node if node.op_type == "Conv" and node.output[0] in feeds_layout]
    # Pixels fill all 8 bits, so a processor without VNNI would overflow on full-range weights in the first layer.
    first = next(node for node in graph.node if node.op_type == "Conv")
    seven_bits = {first.input[1]: [{"axis": 0, "reduce_range": True}]}
    feeds = ({"picture": picture[None]} for picture in inputs)
    logging.disable(logging.WARNING)  # It advises the folding that was just done.
    try:
        quantize_static(
            proto,
            out,
            SimpleNamespace(get_next=lambda: next(feeds, None)),
            op_types_to_quantize=["Conv"],
            nodes_to_exclude=outputs,
            per_channel=True,
            activation_type=QuantType.QUInt8,
            weight_type=QuantType.QInt8,
            extra_options={"TensorQuantOverrides": seven_bits, "OpTypesToExcludeOutputQuantization": ["Conv"]},
        )
    finally:
        logging.disable(logging.NOTSET)
