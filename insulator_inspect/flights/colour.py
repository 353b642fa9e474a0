"""Decoded video frames as BGR."""

from __future__ import annotations

from typing import Any

from insulator_inspect.core.arrays import Picture


def to_bgr(frame: Any) -> Picture:
    return frame.to_ndarray(format="bgr24")
