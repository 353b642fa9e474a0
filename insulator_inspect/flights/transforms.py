"""Where sensors sit on the vehicle, from `/tf` and `/tf_static`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from insulator_inspect.core.arrays import Array
from insulator_inspect.flights.rotations import from_quaternion
from insulator_inspect.geo.rotations import FLU_FROM_OPTICAL


def rotation_of(quaternion: Any) -> Array | None:
    return from_quaternion(quaternion.w, quaternion.x, quaternion.y, quaternion.z)


@dataclass(frozen=True, eq=False)
class Mount:
    """A frame's place in the body frame."""

    rotation: Array
    offset_m: Array
    links: frozenset[str]
    """The child frames of the transforms that lead there."""
    static: bool


class TransformTree:
    """The latest transform of each frame. Interpolation is left to whoever keeps the poses that follow from it."""

    def __init__(self, body_frame: str) -> None:
        self._body = body_frame.lstrip("/")
        self._links: dict[str, tuple[str, Any, bool]] = {}

    def update(self, message: Any, static: bool) -> dict[str, Any]:
        """Take a TFMessage, and return its transforms by child frame."""
        changed = {stamped.child_frame_id.lstrip("/"): stamped for stamped in message.transforms}
        for child, stamped in changed.items():
            self._links[child] = (stamped.header.frame_id.lstrip("/"), stamped.transform, static)
        return changed

    def in_body(self, frame: str) -> Mount | None:
        """None unless the frame hangs from the body frame."""
        frame = frame.lstrip("/")
        chain: dict[str, tuple[Any, bool]] = {}
        while not self._is_body(frame):
            if frame not in self._links or frame in chain:
                return None
            parent, transform, static = self._links[frame]
            chain[frame] = transform, static
            frame = parent
        if not chain:
            return None
        rotation, offset_m = np.eye(3), np.zeros(3)
        for transform, _ in chain.values():
            step, shift = rotation_of(transform.rotation), transform.translation
            if step is None:
                return None
            rotation, offset_m = step @ rotation, step @ offset_m + (shift.x, shift.y, shift.z)
        if not np.isfinite(offset_m).all():
            return None
        return Mount(rotation, offset_m, frozenset(chain), all(static for _, static in chain.values()))

    def _is_body(self, frame: str) -> bool:
        """`uav1/base_link` and `psdk_base_link` are bodies; `gimbal_base_link` is only a part of one."""
        if not frame.endswith(self._body):
            return False
        return frame == self._body or frame not in self._links or not self._has_body_above(frame)

    def _has_body_above(self, frame: str) -> bool:
        for _ in self._links:
            frame = self._links[frame][0]
            if frame.endswith(self._body) or frame not in self._links:
                break
        return frame.endswith(self._body)


def forward_left_up(frame: str, body_from_frame: Array) -> Array:
    """A picture's frame ought to be optical, but many drivers name the camera's link instead.

    Read as optical, such a link would look straight up or lie on its side, which no inspection camera does.
    """
    level_and_not_up = abs(body_from_frame[2, 0]) < 0.3 and body_from_frame[2, 2] < 0.9
    return body_from_frame @ FLU_FROM_OPTICAL.T if "optical" in frame or level_and_not_up else body_from_frame
