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
        source, pose, lens = json.loads(frame_id[len(MARK) :])
        if pose:
            rotation = pose["enu_from_camera"] and _matrix(pose["enu_from_camera"])
            pose = CameraPose(
                **{**pose, "fix": Fix(**pose["fix"]), "enu_from_camera": rotation, "lag_m": tuple(pose["lag_m"])}
            )
        if lens:
            lens = Calibration(**{**lens, "matrix": _matrix(lens["matrix"]), "distortion": tuple(lens["distortion"])})
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise ImageError("its frame_id marks a still but does not describe one") from error
    return {"source": str(source), "still": True, "pose": pose, "calibration": lens}


def _matrix(rows: list[list[float]]) -> Any:
    return np.array(rows, float).reshape(3, 3)
