"""The libraries that can run a model, and the choice among them."""

from __future__ import annotations

import ctypes
import logging
import os
from importlib import import_module
from typing import TYPE_CHECKING

from insulator_inspect.core.errors import ModelError
from insulator_inspect.detect.runtimes.base import Runtime, first_line, gpu_index, on_arm

if TYPE_CHECKING:
    from insulator_inspect.detect.model import Model

log = logging.getLogger(__name__)

# ONNX Runtime reports its use to its maker unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

_CLASSES = {
    "tensorrt": ("onnx", "TensorRt"),
    "onnxruntime": ("onnx", "OnnxRuntime"),
    "openvino": ("openvino", "OpenVino"),
    "torch": ("pytorch", "PyTorch"),
}
_FASTEST_FIRST = {"cuda": ("tensorrt", "torch", "onnxruntime"), "cpu": ("openvino", "onnxruntime", "torch")}


def candidates(backend: str = "auto", device: str = "auto") -> list[tuple[str, str]]:
    """The backends and devices that could serve a request, fastest first."""
    gpu_index(device)
    if backend not in ("auto", *_CLASSES):
        raise ModelError(f"backend must be auto or one of {', '.join(_CLASSES)}, not {backend!r}")
    devices = [device] if device != "auto" else ["cuda", "cpu"] if backend == "tensorrt" or _has_gpu() else ["cpu"]
    order = _FASTEST_FIRST | ({"cpu": ("onnxruntime", "openvino", "torch")} if on_arm() else {})
    pairs = [(name, on) for on in devices for name in order[on.split(":")[0]] if backend in ("auto", name)]
    if not pairs:
        raise ModelError(f"{backend} does not run on {device}")
    return pairs


def load_runtime(model: Model, backend: str, device: str, threads: int) -> Runtime:
    """The fastest runtime that loads, among those that the request allows."""
    failures = []
    for name, on in candidates(backend, device):
        module, kind = _CLASSES[name]
        try:
            runtime = getattr(import_module(f"{__name__}.{module}"), kind)
            return runtime(model, on, threads or len(os.sched_getaffinity(0)))
        except Exception as error:  # Each library has its own types for a missing driver or a bad file.
            failures.append(f"{name} on {on}: {first_line(error)}")
            log.debug("Cannot use %s", failures[-1])
    raise ModelError(f"cannot run {model.path.name} with {'; nor with '.join(failures)}")


def _has_gpu() -> bool:
    """Asks the driver, since importing PyTorch to find out would cost seconds."""
    try:
        return bool(ctypes.CDLL("libcuda.so.1").cuInit(0) == 0)
    except OSError:
        return False
