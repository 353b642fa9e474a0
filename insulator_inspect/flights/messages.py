"""The messages of every topic but the camera, as telemetry."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from insulator_inspect.core.settings.sources import SourceSettings
from insulator_inspect.core.telemetry import Attitude, Calibration, Fix, FixLost, Gimbal, Range, Telemetry
from insulator_inspect.core.units import SECOND_NS
from insulator_inspect.flights.autopilots.base import Context, Measurement, Role
from insulator_inspect.flights.cameras import calibration_of, is_rectified
from insulator_inspect.flights.stamps import frame_id, stamp_ns
from insulator_inspect.flights.topics import Topics
from insulator_inspect.flights.transforms import Mount, TransformTree, forward_left_up

GIMBAL_FRAME = "gimbal_link"
"""Gives the camera's offset where the transforms do not reach the camera's own frame."""

_ROLES: dict[type, Role] = {
    Fix: "position",
    FixLost: "position",
    Attitude: "attitude",
    Gimbal: "gimbal",
    Range: "range",
}
_SILENCE_NS = 3 * SECOND_NS
_OTHER_EPOCH_NS = 86_400 * SECOND_NS


class TelemetryReader:
    """In each role the best topic that speaks is used, and the others only while it is silent."""

    def __init__(self, topics: Topics, settings: SourceSettings) -> None:
        self.problems: dict[str, None] = {}
        """An ordered set of diagnoses."""
        self._settings = settings
        self._transforms = TransformTree(settings.body_frame)
        self._latest: dict[str, Any] = {}
        self._camera_frame = ""
        self._camera_on_arrival_clock = False
        self._calibration: Calibration | None = None
        self._mount: Mount | None = None
        self._has_gimbal_topic = False
        self.retarget(topics)

    def retarget(self, topics: Topics) -> None:
        self._topics = topics
        self._speaking: dict[Role, tuple[int, int]] = {}

    def see_camera(self, message: Any, received_ns: int) -> list[Telemetry]:
        """Learn the camera's frame and clock from one of its messages."""
        stamp = stamp_ns(message)
        self._camera_on_arrival_clock = abs(stamp - received_ns) < _SILENCE_NS
        if frame_id(message) == self._camera_frame:
            return []
        self._camera_frame = frame_id(message)
        return self._remount(None, stamp, received_ns)

    def read(self, topic: str, message: Any, received_ns: int) -> list[Telemetry]:
        if topic == self._topics.camera_info:
            return self._read_camera_info(topic, message)
        if topic in self._topics.transforms:
            changed = self._transforms.update(message, static=topic.endswith("_static"))
            return self._remount(changed, 0, received_ns)
        found: list[Telemetry] = []
        for rank, route in enumerate(self._topics.routes):
            if route.topic != topic:
                continue
            self._latest[route.source.name] = message
            if not route.roles:
                continue
            stamp = self._on_camera_clock(topic, stamp_ns(message), received_ns)
            for item in route.source.read(message, Context(stamp, self._latest, self._transforms, self._settings)):
                if _ROLES[type(item)] in route.roles and self._is_best(item, rank):
                    found.append(self._with_offset(item) if isinstance(item, Gimbal) else item)
        return found

    def _is_best(self, item: Measurement, rank: int) -> bool:
        role = _ROLES[type(item)]
        best, last_ns = self._speaking.get(role, (rank, item.stamp_ns))
        contested = best != rank and abs(item.stamp_ns - last_ns) < _SILENCE_NS
        # A receiver without a fix neither silences nor interrupts one that has it.
        if isinstance(item, FixLost):
            if not contested:
                self._speaking.pop(role, None)
            return not contested
        if contested and best < rank:
            return False
        self._speaking[role] = rank, item.stamp_ns
        return True

    def _on_camera_clock(self, topic: str, stamp: int, received_ns: int) -> int:
        """Arrival stands in for stamps that are zero or count from boot, provided that it is on the camera's clock."""
        if self._camera_on_arrival_clock and (not stamp or abs(stamp - received_ns) > _OTHER_EPOCH_NS):
            problem = f"{topic} has stamps that are not on the camera's clock; their time of arrival is used"
            self.problems[problem] = None
            return received_ns
        return stamp

    def _read_camera_info(self, topic: str, message: Any) -> list[Telemetry]:
        new, old = calibration_of(message, is_rectified(self._topics.camera or "")), self._calibration
        if new is None:
            self.problems[f"{topic} is from an uncalibrated camera; calibrate it, or set a field of view"] = None
            return []
        if (
            old
            and (old.width, old.height, old.distortion) == (new.width, new.height, new.distortion)
            and np.array_equal(old.matrix, new.matrix)
        ):
            return []
        self._calibration = new
        return [new]

    def _remount(self, changed: dict[str, Any] | None, stamp: int, received_ns: int) -> list[Telemetry]:
        """The camera's place on the body after `changed` transforms, or after its frame became known."""
        old = self._mount
        if old and changed is not None and old.links.isdisjoint(changed):
            return []
        self._mount = mount = self._transforms.in_body(self._camera_frame)
        if mount is None or self._has_gimbal_topic:
            return []
        if changed:
            stamp = max((stamp_ns(changed[link]) for link in mount.links & changed.keys()), default=0)
        if not mount.static:
            stamp = self._on_camera_clock("/tf", stamp, received_ns)
        return [
            Gimbal(stamp, forward_left_up(self._camera_frame, mount.rotation), "body", mount.offset_m, mount.static)
        ]

    def _with_offset(self, gimbal: Gimbal) -> Gimbal:
        self._has_gimbal_topic = True
        mount = self._mount or self._transforms.in_body(GIMBAL_FRAME)
        return replace(gimbal, offset_m=mount.offset_m) if mount else gimbal
