"""Networks rebuilt from their ONNX files, so that one set of weights serves every runtime and nothing is unpickled."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import onnx
import torch
from google.protobuf.message import DecodeError

from insulator_inspect.core.errors import ModelError
from insulator_inspect.networks import ARCHITECTURES
from insulator_inspect.networks.base import Deployed, Network


def load_network(path: Path, architecture: str, classes: int, options: Mapping[str, Any]) -> Network:
    try:
        stored = {tensor.name: tensor for tensor in onnx.load(path, load_external_data=False).graph.initializer}
        deployed = Deployed(ARCHITECTURES[architecture](classes, **options))
        for name, value in deployed.state_dict().items():
            if value.is_floating_point():
                value.copy_(torch.tensor(onnx.numpy_helper.to_array(stored[name])))
    except (DecodeError, KeyError, TypeError, RuntimeError) as error:
        raise ModelError(f"{path}: does not hold the weights of a {architecture} network ({error})") from error
    return deployed.network
