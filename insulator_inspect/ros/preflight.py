"""Listen to the drone for a few seconds, as the inspector would, and say what is missing."""

from __future__ import annotations

import time

from insulator_inspect.core.arrays import Picture
from insulator_inspect.core.frame import Frame, Skipped
from insulator_inspect.core.settings import Settings
from insulator_inspect.core.telemetry import Fix
from insulator_inspect.geo.poses import PoseHistory
from insulator_inspect.ros import checks
from insulator_inspect.ros.checks import Check, Level
from insulator_inspect.ros.entry import running_node
from insulator_inspect.ros.inputs import Inputs


def listen(settings: Settings, namespace: str, seconds: float) -> tuple[list[Check], Picture | None]:
    """The checks, and the last picture."""
    poses, picture, unreadable = PoseHistory(settings), None, None
    problems: dict[str, str] = {}
    with running_node("insulator_inspect_doctor", segment_mib=1, namespace=namespace) as node:
        inputs = Inputs(node, settings)
        end = time.monotonic() + seconds
        moments = []
        while time.monotonic() < end:
            for event in inputs.poll():
                if isinstance(event, Frame):
                    picture = event.image
                    moments += [] if event.pose else [poses.moment(event.stamp_ns)]
                elif isinstance(event, Skipped):
                    unreadable = event
                else:
                    poses.add(event)
        if moments and Fix in inputs.heard:
            # The middle frame has had time to get poses on both sides of it.
            poses.at(moments[len(moments) // 2])
            problems |= poses.problems
        if unreadable:
            problems["camera"] = f"{unreadable.source} cannot be read: {unreadable.reason}"
        elif inputs.dropped > checks.MOST_DROPPED * inputs.received:
            problems["camera"] = f"{inputs.dropped} of {inputs.received} frames were lost; {checks.profile_advice()}"
        found = {check.name: check for check in checks.input_checks(inputs, settings, problems)}
    if picture is None or Fix not in inputs.heard:
        found["clocks"] = Check("clocks", Level.WARN, "cannot be compared without both frames and positions")
    return list(found.values()), picture
