"""ONNX Runtime: on the CPU, on CUDA, and through its TensorRT provider."""

from __future__ import annotations

import ctypes
import hashlib
import logging
import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import onnxruntime as ort

from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.core.errors import ModelError
from insulator_inspect.detect.runtimes.base import Runtime, gpu_index
from insulator_inspect.detect.strips import STRIP_CANVASES, Strip
from insulator_inspect.detect.windows import Window, scaled_canvases

if TYPE_CHECKING:
    from insulator_inspect.detect.model import Model

log = logging.getLogger(__name__)

_CPU, _CUDA, _TENSORRT = "CPUExecutionProvider", "CUDAExecutionProvider", "TensorrtExecutionProvider"
Providers = list[tuple[str, dict[str, Any]]]


def _options(threads: int) -> Any:
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Otherwise an idle network's threads spin on the cores that the camera and the other network need.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return options


def _session(path: Path, threads: int, providers: Providers) -> Any:
    wanted = providers[0][0]
    if wanted not in ort.get_available_providers():
        raise ModelError(f"this ONNX Runtime has no {wanted}; install onnxruntime-gpu in its place")
    session = ort.InferenceSession(str(path), _options(threads), providers, enable_fallback=0)
    # A provider whose libraries are missing is dropped without an error.
    if session.get_providers()[0] != wanted:
        raise ModelError(f"{wanted} did not load; check the driver, and the CUDA, cuDNN and TensorRT libraries")
    session.run(None, {"picture": np.zeros((1, 32, 32, 3), np.uint8)})
    return session


class OnnxRuntime(Runtime):
    def __init__(self, model: Model, device: str, threads: int) -> None:
        self.name, self.lanes = f"onnxruntime on {device}", min(threads, 2) if device == "cpu" else 1
        self._sessions = {role: self._open(model, role, gpu_index(device), threads) for role in model.card.parts}

    def _open(self, model: Model, role: str, gpu: int | None, threads: int) -> Any:
        if gpu is None:
            return _session(model.file(role), threads, [(_CPU, {})])
        # The exhaustive search for kernels would stall the flight at each new input size.
        return _session(model.file(role), 1, [(_CUDA, {"device_id": gpu, "cudnn_conv_algo_search": "HEURISTIC"})])

    def run(self, role: str, held: list[Picture], window: Window | Strip) -> tuple[Array, Array]:
        boxes, scores = self._sessions[role].run(None, {"picture": window.cut(*held)[None]})
        return boxes[0], scores[0]


class TensorRt(OnnxRuntime):
    """One half-precision engine for each network, covering all its input sizes, so none is built in flight."""

    def __init__(self, model: Model, device: str, threads: int) -> None:
        if _TENSORRT not in ort.get_available_providers():
            raise ModelError("this ONNX Runtime has no TensorRT provider; install onnxruntime-gpu in its place")
        super().__init__(model, device, threads)
        self.name = f"tensorrt on {device}"

    def _open(self, model: Model, role: str, gpu: int | None, threads: int) -> Any:
        card, path = model.card, model.file(role)
        if role == "look":
            usual = scaled_canvases(card.look_canvases, card.look_scales[0])[-1]
            largest = scaled_canvases(card.look_canvases, max(card.look_scales)).max()
        elif role == "reader":
            usual, largest = STRIP_CANVASES[2], np.max(STRIP_CANVASES)
        else:
            usual, largest = (card.video_side, card.video_side // 64 * 32), max(card.video_side, *card.still_sides)
        cache = engine_cache(path, _gpu_name(gpu or 0))
        settings = {
            "device_id": gpu,
            "trt_fp16_enable": True,
            "trt_engine_cache_enable": True,
            "trt_engine_cache_path": str(cache),
            "trt_profile_min_shapes": "picture:1x32x32x3",
            "trt_profile_opt_shapes": f"picture:1x{usual[1]}x{usual[0]}x3",
            "trt_profile_max_shapes": f"picture:1x{largest}x{largest}x3",
        }
        providers: Providers = [(_TENSORRT, settings), (_CUDA, {"device_id": gpu})]
        if cache.is_dir():
            try:
                return _session(path, 1, providers)
            except Exception:  # Junk, or an engine of another TensorRT version.
                shutil.rmtree(cache)
        log.info("Building a TensorRT engine for %s; this takes minutes, once", path.name)
        cache.mkdir(parents=True)
        return _session(path, 1, providers)


def engine_cache(network: Path, gpu_name: str) -> Path:
    key = hashlib.sha256(network.read_bytes() + f"{ort.__version__} {gpu_name}".encode()).hexdigest()[:20]
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "insulator_inspect" / "tensorrt" / key


def _gpu_name(index: int) -> str:
    driver, name = ctypes.CDLL("libcuda.so.1"), ctypes.create_string_buffer(256)
    if driver.cuInit(0) or driver.cuDeviceGetName(name, len(name), index):
        raise ModelError(f"there is no CUDA device {index}")
    return name.value.decode()
