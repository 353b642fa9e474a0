"""PX4 over uXRCE-DDS: forward-right-down bodies in north-east-down, and heights above sea level."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from insulator_inspect.core.telemetry import Attitude, Fix, FixLost, Gimbal
from insulator_inspect.flights.autopilots import mavlink
from insulator_inspect.flights.autopilots.base import Autopilot, Context, Role, Source
from insulator_inspect.flights.measures import checked_fix
from insulator_inspect.flights.rotations import from_ned, from_quaternion

_EARTH_RADIUS_M = 6_371_000
_POSE_FRAME_NED = 1


def _read_global_position(message: Any, context: Context) -> Iterator[Fix | FixLost]:
    # The validity flags came with 1.16.
    if getattr(message, "lat_lon_valid", True):
        height_m = message.alt if getattr(message, "alt_valid", True) else None
        yield checked_fix(context.stamp_ns, message.lat, message.lon, height_m, "sea_level", message.eph, message.epv)
    else:
        yield FixLost(context.stamp_ns)


def _read_local_position(message: Any, context: Context) -> Iterator[Fix | FixLost]:
    """PX4's local map is an azimuthal equidistant projection of a sphere, not the tangent plane of WGS 84."""
    if not (message.xy_valid and message.xy_global and math.isfinite(message.x + message.y + message.ref_lat)):
        yield FixLost(context.stamp_ns)
        return
    arc = math.hypot(message.x, message.y) / _EARTH_RADIUS_M
    bearing, origin = math.atan2(message.y, message.x), math.radians(message.ref_lat)
    north, east, up = math.sin(arc) * math.cos(bearing), math.sin(arc) * math.sin(bearing), math.cos(arc)
    outwards, polewards = (
        up * math.cos(origin) - north * math.sin(origin),
        up * math.sin(origin) + north * math.cos(origin),
    )
    latitude = math.degrees(math.atan2(polewards, math.hypot(outwards, east)))
    longitude = (message.ref_lon + math.degrees(math.atan2(east, outwards)) + 180) % 360 - 180
    height_m = message.ref_alt - message.z if message.z_valid and message.z_global else None
    yield checked_fix(context.stamp_ns, latitude, longitude, height_m, "sea_level", message.eph, message.epv)


def _read_attitude(message: Any, context: Context) -> Iterator[Attitude]:
    # Odometry may be in a frame of arbitrary heading.
    rotation = from_quaternion(*message.q)
    if rotation is not None and getattr(message, "pose_frame", _POSE_FRAME_NED) == _POSE_FRAME_NED:
        yield Attitude(context.stamp_ns, from_ned(rotation))


def _read_gimbal(message: Any, context: Context) -> Iterator[Gimbal]:
    return mavlink.gimbal(context.stamp_ns, from_quaternion(*message.q), message.device_flags)


def _source(role: Role, name: str, read: Any) -> Source:
    return Source((role,), rf"(out/)?{name}(_v\d+)?(/out)?", f"px4_msgs/msg/{name.title().replace('_', '')}", read)


PX4 = Autopilot(
    "PX4",
    r".*/fmu(?=/)",
    (
        _source("position", "vehicle_global_position", _read_global_position),
        _source("position", "vehicle_local_position", _read_local_position),
        _source("attitude", "vehicle_attitude", _read_attitude),
        _source("attitude", "vehicle_odometry", _read_attitude),
        _source("gimbal", "gimbal_device_attitude_status", _read_gimbal),
    ),
)
