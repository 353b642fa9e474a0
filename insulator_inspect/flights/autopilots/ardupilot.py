"""ArduPilot's own DDS client: ROS conventions, but heights above sea level whatever the message type says."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from insulator_inspect.core.telemetry import Attitude, Fix, FixLost
from insulator_inspect.flights.autopilots import plain
from insulator_inspect.flights.autopilots.base import Autopilot, Context, Source
from insulator_inspect.flights.measures import checked_fix

_RECEIVER = "navsat(/navsat0)?"


def _read_geo_pose(message: Any, context: Context) -> Iterator[Fix | FixLost | Attitude]:
    """The filtered pose states no accuracy and goes on when GNSS is lost; the receiver's topic tells both."""
    place, receiver = message.pose.position, context.latest.get(_RECEIVER)
    if receiver is not None and receiver.status.status == -1:
        yield FixLost(context.stamp_ns)
    else:
        deviations = (None, None) if receiver is None else plain.deviations(receiver)
        yield checked_fix(context.stamp_ns, place.latitude, place.longitude, place.altitude, "sea_level", *deviations)
    yield from _read_pose(message, context)


def _read_pose(message: Any, context: Context) -> Iterator[Attitude]:
    """An unknown attitude is sent as the exact identity."""
    quaternion = message.pose.orientation
    if quaternion.x or quaternion.y or quaternion.z:
        yield from plain.read_pose(message, context)


ARDUPILOT = Autopilot(
    "ArduPilot",
    r".*/ap(/v\d+)?(?=/)",
    (
        Source(("position", "attitude"), "geopose/filtered", plain.GEO_POSE, _read_geo_pose),
        Source(("position",), _RECEIVER, plain.NAV_SAT_FIX, partial(plain.read_fix, datum="sea_level")),
        Source(("attitude",), "pose/filtered", plain.POSE, _read_pose),
    ),
)
