"""From a run's checkpoints to a model: ONNX files that carry their own labels, sizes and thresholds."""

from __future__ import annotations

import logging
import tempfile
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper

from insulator_inspect.core.errors import TrainingError
from insulator_inspect.detect import Detector
from insulator_inspect.detect.model import CARD_KEY, Card, Model, Part
from insulator_inspect.networks import ARCHITECTURES
from insulator_inspect.networks.base import Deployed, Network
from insulator_inspect.networks.reader import DiscReader
from insulator_inspect.training.datasets import Photo
from insulator_inspect.training.loop import read_checkpoint

log = logging.getLogger(__name__)

_UNTUNED_THRESHOLD = 0.35


def export(run: Path, out: Path, val: Sequence[Photo] = (), calibration: Sequence[Photo] = ()) -> Model:
    """Write the run's model. `val` chooses its thresholds; with `calibration` photos it gets INT8 files too."""
    if out.suffix != ".onnx":
        raise TrainingError(f"{out}: a model's name must end in .onnx")
    saved = {"finder": _checkpoint(run, "finder")}
    # A reader may have been added to a run whose finder was trained without one.
    roles = [*saved["finder"]["about"]["roles"][1:], *(path.stem for path in run.glob("reader.pt"))]
    saved |= {role: _checkpoint(run, role) for role in dict.fromkeys(roles)}
    parts = {role: Part(**checkpoint["about"]["part"]) for role, checkpoint in saved.items()}
    thresholds = {label: _UNTUNED_THRESHOLD for part in parts.values() for label in part.labels}
    sizes = {key: value for checkpoint in saved.values() for key, value in checkpoint["about"]["sizes"].items()}

    out.parent.mkdir(parents=True, exist_ok=True)
    # Built aside, so that a failure leaves a model of the same name whole.
    with tempfile.TemporaryDirectory(dir=out.parent) as folder:
        model = Model(Path(folder) / out.name, Card(parts, thresholds, **sizes))
        for role, part in parts.items():
            network = ARCHITECTURES[part.architecture](len(part.labels), **part.options)
            network.load_state_dict(saved[role]["average"])
            write_network(network, model.file(role))
        write_card(model)
        if val:
            from insulator_inspect.training.thresholds import choose_thresholds

            thresholds = choose_thresholds(Detector(model.path, "onnxruntime", "cpu"), val)
            write_card(model := replace(model, card=replace(model.card, thresholds=thresholds)))
        if calibration:
            from insulator_inspect.training.quantise import quantise

            for role in parts:
                quantise(model, role, calibration)
            write_card(model := replace(model, card=replace(model.card, int8=list(parts))))
        for path in Path(folder).iterdir():
            path.replace(out.with_name(path.name))
    return Model(out, model.card)


def _checkpoint(run: Path, role: str) -> dict[str, Any]:
    if not (path := run / f"{role}.pt").is_file():
        raise TrainingError(f"{run}: has no trained {role} network; run `train` with this folder as --out")
    return read_checkpoint(path)


def write_network(network: Network, path: Path) -> None:
    """Weights keep their PyTorch names and their batch norms, so the file also serves PyTorch and fine-tuning."""
    example = torch.zeros(1, 64, 96, 3, dtype=torch.uint8)
    deployed, first = Deployed(network).eval(), "measures" if isinstance(network, DiscReader) else "boxes"
    with warnings.catch_warnings():
        # The tracing exporter: the newer one renames weights, and writes operators that a Jetson's runtime lacks.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            deployed,
            (example,),
            path,
            input_names=["picture"],
            output_names=[first, "scores"],
            dynamic_axes={"picture": {1: "height", 2: "width"}, first: {1: "cells"}, "scores": {1: "cells"}},
            opset_version=17,
            do_constant_folding=False,
            keep_initializers_as_inputs=True,  # Stops it from merging weights that happen to be equal.
            dynamo=False,
        )
    proto = onnx.load(path)
    del proto.graph.input[1:]
    _halve_kernels(proto.graph)
    onnx.save(proto, path)


def _halve_kernels(graph: onnx.GraphProto) -> None:
    """Store kernels in half precision. Runtimes widen them again as they load."""
    kernels = {tensor.name: tensor for tensor in graph.initializer if len(tensor.dims) == 4}
    for node in graph.node:
        node.input[:] = [f"{name}.wide" if name in kernels else name for name in node.input]
    for name, tensor in kernels.items():
        tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), name))
        graph.node.insert(0, helper.make_node("Cast", [name], [f"{name}.wide"], to=TensorProto.FLOAT))


def write_card(model: Model) -> None:
    proto = onnx.load(model.path)
    helper.set_model_props(proto, {CARD_KEY: model.card.to_json()})
    onnx.save(proto, model.path)
