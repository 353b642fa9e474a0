"""OpenVINO on the CPU, in INT8 where the model has it."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.detect.runtimes.base import Runtime
from insulator_inspect.detect.windows import Window

if TYPE_CHECKING:
    from insulator_inspect.detect.model import Model


def _import_openvino() -> Any:
    """Without its model converter, which we do not use and which reports every import to its maker."""
    converter = "openvino.tools.ovc"
    hidden = sys.modules.setdefault(converter, None) is None  # type: ignore[arg-type]
    try:
        import openvino
    finally:
        if hidden:
            del sys.modules[converter]
    return openvino


class OpenVino(Runtime):
    def __init__(self, model: Model, device: str, threads: int) -> None:
        self.name = f"openvino on {device}"
        core = _import_openvino().Core()
        # Pinned threads would queue behind the camera's process instead of moving to a free core.
        settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
        self._requests = {
            role: core.compile_model(model.file(role, role in model.card.int8), "CPU", settings).create_infer_request()
            for role in model.card.parts
        }

    def run(self, role: str, held: Picture, window: Window) -> tuple[Array, Array]:
        boxes, scores = self._requests[role].infer([window.cut(held)[None]], share_inputs=True).to_tuple()
        return boxes[0], scores[0]
