"""What the detector asks of a runtime."""

from __future__ import annotations

import platform
import re
from abc import ABC, abstractmethod
from typing import Any

from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.core.errors import ModelError
from insulator_inspect.detect.strips import Strip
from insulator_inspect.detect.windows import Window, halved


class Runtime(ABC):
    name: str
    """Says what runs where, as in "openvino on cpu"."""
    lanes = 1
    """How many pictures it gains from working on at once. Above 1, any thread may call `run`."""
    side_by_side = False
    """While set, pictures a second matter more than the time that one takes."""

    def hold(self, picture: Picture, halvings: int = 0) -> Any:
        """Put a picture where `run` wants it, once for all its windows, which will need up to that many `halvings`."""
        levels = [picture]
        for _ in range(halvings):
            levels.append(halved(levels[-1]))
        return levels

    @abstractmethod
    def run(self, role: str, held: Any, window: Window | Strip) -> tuple[Array, Array]:
        """One network's boxes (N x 4, in its input's pixels) and scores (N x labels), or the reader's cells."""

    def pixels(self, held: Any, strip: Strip) -> Picture:
        """What the reader is shown."""
        return strip.cut(*held)


def gpu_index(device: str) -> int | None:
    """The N of `cuda:N`, or None for the CPU and for `auto`."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
        raise ModelError(f"device must be auto, cpu or cuda[:N], not {device!r}")
    return int(device.partition(":")[2] or 0) if device.startswith("cuda") else None


def on_arm() -> bool:
    """There OpenVINO only simulates INT8, in floating point, which is slower than the plain model and less exact."""
    return platform.machine().lower().startswith(("aarch", "arm"))


def first_line(error: Exception) -> str:
    """Libraries explain themselves at length; a user gets one line."""
    return " ".join(str(error).split())[:300] or type(error).__name__
