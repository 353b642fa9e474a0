"""A photo's name, pose and calibration, carried in its message's `frame_id`.

DDS keeps no order between topics, and photos may share a stamp or lack one, so a photo that is played as a message
has to carry these itself.
"""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import Any

import numpy as np

from insulator_inspect.core.errors import ImageError
from insulator_inspect.core.frame import Frame
from insulator_inspect.core.telemetry import Calibration, CameraPose, Fix

MARK = "still "


def pack(frame: Frame) -> str:
    parts = [frame.source, frame.pose and asdict(frame.pose), frame.calibration and asdict(frame.calibration)]
    return MARK + json.dumps(parts, separators=(",", ":"), default=lambda array: array.tolist())


def unpack(frame_id: str) -> dict[str, Any]:
    """The fields of a still's `Frame`; none for a camera's own frame name."""
    if not frame_id.startswith(MARK):
        return {}
    try:
        source, pose, lens = json.loads(frame_id[len(MARK) :], object_hook=_restore)
        pose = pose and CameraPose(**pose | {"fix": Fix(**pose["fix"])})
        lens = lens and Calibration(**lens)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise ImageError("its frame_id marks a still but does not describe one") from error
    return {"source": str(source), "still": True, "pose": pose, "calibration": lens}


def _restore(fields: dict[str, Any]) -> dict[str, Any]:
    """JSON has made lists of the matrices and the tuples."""
    for name, value in fields.items():
        if isinstance(value, list):
            fields[name] = np.array(value, float).reshape(3, 3) if np.ndim(value) == 2 else tuple(value)
    return fields
