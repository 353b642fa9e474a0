"""MAVROS: standard messages in ROS conventions, but for the gimbal. RTK shows in the fix's covariance."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from insulator_inspect.core.telemetry import Gimbal
from insulator_inspect.flights.autopilots import mavlink, plain
from insulator_inspect.flights.autopilots.base import Autopilot, Context, Source
from insulator_inspect.flights.transforms import rotation_of


def _read_gimbal(message: Any, context: Context) -> Iterator[Gimbal]:
    return mavlink.gimbal(context.stamp_ns, rotation_of(message.q), message.flags)


MAVROS = Autopilot(
    "MAVROS",
    r".*(?=/global_position/)|.*/mavros(?=/)",
    (
        Source(("position",), "global_position/global", plain.NAV_SAT_FIX, plain.read_fix),
        Source(("position",), "global_position/raw/fix", plain.NAV_SAT_FIX, plain.read_fix),
        Source(("attitude",), "imu/data", plain.IMU, plain.read_imu),
        Source(("attitude",), "local_position/pose", plain.POSE, plain.read_pose),
        Source(("attitude",), "local_position/odom|global_position/local", "nav_msgs/msg/Odometry", plain.read_pose),
        Source(
            ("gimbal",),
            "gimbal_control/device/attitude_status",
            "mavros_msgs/msg/GimbalDeviceAttitudeStatus",
            _read_gimbal,
        ),
    ),
)
