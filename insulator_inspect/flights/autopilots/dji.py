"""DJI's Payload SDK, through the `psdk_ros2` wrapper."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

from insulator_inspect.core.telemetry import Fix, FixLost, Gimbal
from insulator_inspect.flights.autopilots import plain
from insulator_inspect.flights.autopilots.base import Autopilot, Context, Source
from insulator_inspect.flights.measures import checked_fix, rtk_is_solved
from insulator_inspect.geo.rotations import from_euler

_RTK_STATE = "rtk_position_info"
_RTK_FIXED = 50
# The wrapper gives no covariance. These allow for the distance from the antenna to the camera.
_FIXED_STD_M, _FLOAT_STD_M = 0.1, 0.5


def _read_rtk(message: Any, context: Context) -> Iterator[Fix | FixLost]:
    """The topic runs on without a solution, and the fused position is then the better one."""
    state = context.latest.get(_RTK_STATE)
    if state is not None and not rtk_is_solved(state.data):
        yield FixLost(context.stamp_ns)
        return
    std_m = None if state is None else _FIXED_STD_M if state.data == _RTK_FIXED else _FLOAT_STD_M
    yield checked_fix(
        context.stamp_ns, message.latitude, message.longitude, message.altitude, "sea_level", std_m, std_m
    )


def _read_gimbal(message: Any, context: Context) -> Iterator[Gimbal]:
    """Radians about forward-left-up axes, with yaw anticlockwise from east, whatever frame the header names."""
    angles = message.vector.x, message.vector.y, message.vector.z
    if all(map(math.isfinite, angles)):
        yield Gimbal(context.stamp_ns, from_euler(*angles), "enu")


DJI = Autopilot(
    "DJI PSDK",
    r".*/psdk_ros2(?=/)",
    (
        Source((), _RTK_STATE, "std_msgs/msg/UInt8"),
        Source(("position",), "rtk_position", plain.NAV_SAT_FIX, _read_rtk),
        Source(("position",), "gps_position_fused", plain.NAV_SAT_FIX, plain.read_fix),
        Source(("position",), "gps_position", plain.NAV_SAT_FIX, partial(plain.read_fix, datum="unknown")),
        Source(("attitude",), "attitude", plain.QUATERNION, plain.read_quaternion),
        Source(("attitude",), "imu", plain.IMU, plain.read_imu),
        Source(("gimbal",), "gimbal_angles", "geometry_msgs/msg/Vector3Stamped", _read_gimbal),
    ),
)
