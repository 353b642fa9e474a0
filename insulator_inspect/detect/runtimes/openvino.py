"""OpenVINO on the CPU, in INT8 where the model has it."""

from __future__ import annotations

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.detect.runtimes.base import Runtime
from insulator_inspect.detect.windows import Size, Window, whole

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
    # A program that also converts models still can.
    vars(openvino).setdefault("convert_model", lambda *a, **k: import_module(converter).convert_model(*a, **k))
    return openvino


class OpenVino(Runtime):
    def __init__(self, model: Model, device: str, threads: int) -> None:
        self.name = f"openvino on {device}"
        self._model, self._core = model, _import_openvino().Core()
        # Pinned threads would queue behind the camera's process instead of moving to a free core.
        self._settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
        self._requests: dict[tuple[str, Size | None], Any] = {}
        for role in model.card.parts:
            self._request(role, whole((16, 9), model.card.video_side).canvas)

    def run(self, role: str, held: Picture, window: Window) -> tuple[Array, Array]:
        request = self._request(role, window.canvas)
        boxes, scores = request.infer([window.cut(held)[None]], share_inputs=True).to_tuple()
        return boxes[0], scores[0]

    def _request(self, role: str, canvas: Size) -> Any:
        """A fixed shape runs a fifth faster but takes a moment to compile, so only video frames get one."""
        card = self._model.card
        fixed = canvas if role == "finder" and max(canvas) == card.video_side else None
        if (role, fixed) not in self._requests:
            network = self._core.read_model(self._model.file(role, role in card.int8))
            if fixed:
                network.reshape([1, fixed[1], fixed[0], 3])
            self._requests[role, fixed] = self._core.compile_model(
                network, "CPU", self._settings
            ).create_infer_request()
        return self._requests[role, fixed]
