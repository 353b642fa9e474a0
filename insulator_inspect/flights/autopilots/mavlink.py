"""MAVLink's GIMBAL_DEVICE_ATTITUDE_STATUS, which MAVROS and PX4 both pass on unconverted."""

from __future__ import annotations

from collections.abc import Iterator

from insulator_inspect.core.arrays import Array
from insulator_inspect.core.telemetry import Gimbal
from insulator_inspect.flights.rotations import FRD_FROM_FLU, from_ned

_YAW_LOCK, _YAW_IN_VEHICLE_FRAME, _YAW_IN_EARTH_FRAME = 16, 32, 64


def gimbal(stamp_ns: int, rotation: Array | None, flags: int) -> Iterator[Gimbal]:
    """Roll and pitch are always from the horizon. Older gimbals tell their yaw's reference only by the lock flag."""
    if rotation is None:
        return
    if flags & _YAW_IN_EARTH_FRAME or (flags & _YAW_LOCK and not flags & _YAW_IN_VEHICLE_FRAME):
        yield Gimbal(stamp_ns, from_ned(rotation), "enu")
    else:
        yield Gimbal(stamp_ns, FRD_FROM_FLU @ rotation @ FRD_FROM_FLU, "heading")
