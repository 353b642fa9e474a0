"""OpenVINO on the CPU, in INT8 where the model has it and the processor runs it."""

from __future__ import annotations

import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.detect.runtimes.base import Runtime, on_arm
from insulator_inspect.detect.strips import Strip
from insulator_inspect.detect.windows import Size, Window

if TYPE_CHECKING:
    from insulator_inspect.detect.model import Model

_MOST_LANES = 4


def _import_openvino() -> Any:
    """Without its model converter, which we do not use and which reports every import to its maker."""
    converter = "openvino.tools.ovc"
    hidden = sys.modules.setdefault(converter, None) is None  # type: ignore[arg-type]
    try:
        import openvino
    finally:
        if hidden:
            del sys.modules[converter]
    # A program that also converts models still can.
    vars(openvino).setdefault("convert_model", lambda *a, **k: import_module(converter).convert_model(*a, **k))
    return openvino


class _Variant(NamedTuple):
    """One way to compile a network."""

    role: str
    canvas: Size | None
    streams: int


class OpenVino(Runtime):
    def __init__(self, model: Model, device: str, threads: int) -> None:
        self.name, self.lanes = f"openvino on {device}", min(threads, _MOST_LANES)
        openvino = _import_openvino()
        self._model, self._threads, self._core = model, threads, openvino.Core()
        self._compiler, self._lock = ThreadPoolExecutor(thread_name_prefix="compile"), threading.Lock()
        self._compiled: dict[_Variant, Future[Any]] = {}
        self._requests = threading.local()
        # A bad file is an error now, but compiling waits for the first picture, which tells the variant.
        self._read_ahead = {role: self._read(role) for role in model.card.parts}
        # The bindings set themselves up on first use, and deadlock if two threads do that at once.
        given = openvino.opset13.parameter([1], np.uint8)
        nothing = self._core.compile_model(openvino.Model([given], [given]), "CPU", {"INFERENCE_NUM_THREADS": 1})
        nothing([np.zeros(1, np.uint8)])

    def run(self, role: str, held: list[Picture], window: Window | Strip) -> tuple[Array, Array]:
        variant, requests = self._variant(role, window.canvas), vars(self._requests).setdefault("by_variant", {})
        if variant not in requests:
            compiling = self._network(variant)
            for other in self._model.card.parts.keys() - {"finder"}:  # They will be needed next.
                self._network(self._variant(other, window.canvas))
            requests[variant] = compiling.result().create_infer_request()
        boxes, scores = requests[variant].infer([window.cut(*held)[None]], share_inputs=True).to_tuple()
        return boxes[0], scores[0]

    def _variant(self, role: str, canvas: Size) -> _Variant:
        """A fixed shape runs a fifth faster but takes a moment to compile, so only video frames get one."""
        fixed = role == "finder" and max(canvas) == self._model.card.video_side
        return _Variant(role, canvas if fixed else None, self.lanes if self.side_by_side else 1)

    def _network(self, variant: _Variant) -> Future[Any]:
        with self._lock:
            if variant not in self._compiled:
                self._compiled[variant] = self._compiler.submit(self._compile, *variant)
            return self._compiled[variant]

    def _read(self, role: str) -> Any:
        return self._core.read_model(self._model.file(role, role in self._model.card.int8 and not on_arm()))

    def _compile(self, role: str, canvas: Size | None, streams: int) -> Any:
        network = self._read_ahead.pop(role, None) or self._read(role)
        if canvas:
            network.reshape([1, canvas[1], canvas[0], 3])
        # Pinned threads would queue behind the camera's process instead of moving to a free core.
        settings = {"NUM_STREAMS": streams, "INFERENCE_NUM_THREADS": self._threads, "ENABLE_CPU_PINNING": False}
        return self._core.compile_model(network, "CPU", settings)
