"""Find insulators and their defects in drone pictures, and say where they are."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from insulator_inspect.detect import Detector
    from insulator_inspect.inspection import Inspection

__version__ = "0.1.0"
__all__ = ["Detector", "Inspection"]

_HOMES = {"Detector": "detect", "Inspection": "inspection"}


def __getattr__(name: str) -> Any:
    # Lazy, so that a command pays only for the libraries that it uses.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
