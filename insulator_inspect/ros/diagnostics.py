"""The inspector's state on `/diagnostics`, and each change of it in the log."""

from __future__ import annotations

import logging
import re
import time
from collections import deque
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from insulator_inspect.inspection import Inspection
from insulator_inspect.ros import checks
from insulator_inspect.ros.checks import Check, Level
from insulator_inspect.ros.inputs import Inputs

log = logging.getLogger(__name__)

WINDOW = 6
"""Reports over which rates are taken."""
FRAMES_WITHOUT_STRINGS = 10
STUCK_S = 5.0


class _Totals(NamedTuple):
    time_s: float
    received: float
    dropped: float
    frames: float
    busy_s: float


class Diagnostics:
    def __init__(self, node: Node, inputs: Inputs, inspection: Inspection) -> None:
        self._node = node
        self._inputs = inputs
        self._inspection = inspection
        self._publisher = node.create_publisher(DiagnosticArray, "diagnostics", 10)
        self._start = time.monotonic()
        self._totals = deque([_Totals(self._start, 0, 0, 0, 0)], WINDOW)
        self._logged: dict[str, str] = {}

    def publish(self, busy_s: float, others: list[Check]) -> None:
        status, inputs = self._inspection.status(), self._inputs
        counters = {**status.counters, "received": inputs.received, "dropped": inputs.dropped}
        self._totals.append(_Totals(time.monotonic(), inputs.received, inputs.dropped, counters["frames"], busy_s))
        # A problem that the pipeline names comes later, and so replaces the general check of that name.
        found = {
            check.name: check
            for check in (
                self._inspecting(counters),
                self._speed(),
                checks.disk(self._inspection.folder),
                checks.shared_memory(),
                *checks.input_checks(inputs, self._inspection.settings, status.problems),
                *others,
            )
        }
        array = DiagnosticArray(status=[self._status(check) for check in found.values()])
        array.header.stamp = self._node.get_clock().now().to_msg()
        array.status[0].values = [KeyValue(key=name, value=str(count)) for name, count in counters.items()]
        self._publisher.publish(array)
        if time.monotonic() - self._start > checks.SILENCE_S:
            self._log_changes(found)

    def _status(self, check: Check) -> DiagnosticStatus:
        return DiagnosticStatus(
            level=bytes([check.level]),
            name=f"{self._node.get_name()}: {check.name}",
            message=check.message,
            hardware_id=self._node.get_fully_qualified_name(),
        )

    def _inspecting(self, counters: dict[str, int]) -> Check:
        if (stuck_s := time.monotonic() - self._inputs.polled) > STUCK_S:
            return Check("inspection", Level.ERROR, f"one frame has taken {stuck_s:.0f} s; check the runtime and disk")
        if self._inputs.paused:
            return Check("inspection", Level.WARN, "paused; call the pause service with data: false to resume")
        if counters["frames"] >= FRAMES_WITHOUT_STRINGS and not counters["strings"]:
            advice = "point the camera at the line, fly closer, or look at the annotated topic"
            return Check("inspection", Level.WARN, f"no insulator in {counters['frames']} frames; {advice}")
        return Check("inspection", Level.OK, f"{counters['findings']} findings in {counters['frames']} frames")

    def _speed(self) -> Check:
        recent = _Totals(*(new - old for new, old in zip(self._totals[-1], self._totals[0], strict=True)))
        runtime = self._inspection.detector.runtime
        if not recent.frames:
            return Check("speed", Level.OK, f"idle, with {runtime}")
        frame_s = recent.busy_s / recent.frames
        state = f"{recent.frames / recent.time_s:.1f} frames a second, {frame_s * 1e3:.0f} ms each with {runtime}"
        is_busy = recent.busy_s > recent.time_s / 2
        if recent.dropped > checks.MOST_DROPPED * recent.received:
            advice = "use a faster backend or device, or a slower camera" if is_busy else checks.profile_advice()
            return Check("speed", Level.WARN, f"{recent.dropped / recent.received:.0%} dropped; {state}; {advice}")
        if is_busy and frame_s > checks.SLOW_FRAME_S:
            return Check("speed", Level.WARN, f"slow: {state}; `insulator-inspect doctor --backends` compares runtimes")
        return Check("speed", Level.OK, state)

    def _log_changes(self, found: dict[str, Check]) -> None:
        # Figures change from second to second while the problem stays the same.
        problems = {name: re.sub(r"[\d.]+", "", check.message) for name, check in found.items() if check.level}
        for name, problem in problems.items():
            if problem != self._logged.get(name):
                level = logging.ERROR if found[name].level == Level.ERROR else logging.WARNING
                log.log(level, "%s: %s", name, found[name].message)
        for name in self._logged.keys() - problems.keys():
            log.info("%s: fine again", name)
        self._logged = problems
