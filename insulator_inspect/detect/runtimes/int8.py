"""Turn a network's ONNX file into an INT8 one, with ONNX Runtime's quantiser."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime as ort
from onnx import numpy_helper
from onnxruntime.quantization import QuantType, quantize_static

from insulator_inspect.core.arrays import Array, Picture


def round_keeping_sums(kernels: Array, steps: int) -> Array:
    """Round to the quantiser's grid so that each kernel's errors cancel, since neighbouring pixels are much alike."""
    step = np.abs(kernels).max((1, 2, 3))[:, None, None].clip(1e-30) / steps
    exact = kernels.reshape(*kernels.shape[:2], -1) / step
    rounded = exact.round()
    errors = rounded - exact
    excess = errors.sum(-1, keepdims=True).round()
    # The weights that were rounded furthest in the direction of the excess go the other way.
    rounded -= np.sign(excess) * ((-errors * np.sign(excess)).argsort().argsort() < np.abs(excess))
    return np.asarray((rounded * step).reshape(kernels.shape), np.float32)


def write_int8(source: Path, out: Path, inputs: Iterable[Picture]) -> None:
    """`inputs` set the range of each layer's values."""
    folding = ort.SessionOptions()
    folding.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    folding.optimized_model_filepath = str(out)
    ort.InferenceSession(str(source), folding, ["CPUExecutionProvider"])
    proto = onnx.load(out)
    del proto.metadata_props[:]

    # Without VNNI, pairs of 8-bit products are summed in 16 bits. That overflows on full-range weights wherever the
    # input is usually far from zero: the picture itself, and every tensor with a zero point, which a trial run finds.
    pictures, first = list(inputs), next(node for node in proto.graph.node if node.op_type == "Conv")
    _quantise(deepcopy(proto), out, pictures, set())
    offset = {first.name, *offset_convolutions(onnx.load(out).graph)}
    _quantise(proto, out, pictures, {node.input[1] for node in proto.graph.node if node.name in offset})


def offset_convolutions(graph: onnx.GraphProto) -> list[str]:
    """In a quantised graph, those that mix channels of an input whose zero point is not 0."""
    makers, constants = {node.output[0]: node for node in graph.node}, {t.name: t for t in graph.initializer}
    return [
        node.name
        for node in graph.node
        if node.op_type == "Conv" and all(option.i == 1 for option in node.attribute if option.name == "group")
        if (maker := makers[node.input[0]]).op_type == "DequantizeLinear"
        if numpy_helper.to_array(constants[maker.input[2]]).any()
    ]


def _quantise(proto: onnx.ModelProto, out: Path, pictures: list[Picture], seven_bits: set[str]) -> None:
    # Only convolutions are quantised, and of those not the outputs: a box and a score cannot share one 8-bit scale.
    graph = proto.graph
    feeds_layout = {name for node in graph.node if node.op_type in ("Reshape", "Shape") for name in node.input}
    outputs = [node.name for node in graph.node if node.op_type == "Conv" and node.output[0] in feeds_layout]
    overrides = {name: [{"axis": 0, "reduce_range": True}] for name in seven_bits}
    for tensor in graph.initializer:
        if len(tensor.dims) == 4 and tensor.dims[-1] > 1:
            rounded = round_keeping_sums(numpy_helper.to_array(tensor), 64 if tensor.name in seven_bits else 127)
            tensor.CopyFrom(numpy_helper.from_array(rounded, tensor.name))
    feeds = ({"picture": picture[None]} for picture in pictures)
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
            extra_options={"TensorQuantOverrides": overrides, "OpTypesToExcludeOutputQuantization": ["Conv"]},
        )
    finally:
        logging.disable(logging.NOTSET)
