"""Standard messages that mean what their definitions and REP 103 say. The autopilots reuse these readers."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import Any, get_args

from insulator_inspect.core.telemetry import Attitude, Datum, Fix, FixLost, Gimbal, Range
from insulator_inspect.flights.autopilots.base import Autopilot, Context, Source
from insulator_inspect.flights.measures import checked_fix, deviation, positive
from insulator_inspect.flights.rotations import from_ned
from insulator_inspect.flights.transforms import rotation_of
from insulator_inspect.geo.rotations import from_euler

NAV_SAT_FIX = "sensor_msgs/msg/NavSatFix"
IMU = "sensor_msgs/msg/Imu"
POSE = "geometry_msgs/msg/PoseStamped"
QUATERNION = "geometry_msgs/msg/QuaternionStamped"
GEO_POSE = "geographic_msgs/msg/GeoPoseStamped"
RANGE = "sensor_msgs/msg/Range"

_UNKNOWN_DECLINATION_RAD = math.radians(5)


def read_fix(message: Any, context: Context, datum: Datum = "ellipsoid") -> Iterator[Fix | FixLost]:
    # Since Jazzy a status that was never set is -2, and only -1 says that there is no fix.
    if message.status.status == -1:
        yield FixLost(context.stamp_ns)
        return
    # NavSatFix has no field for a datum, so a played flight names any other than the ellipsoid as its frame.
    if message.header.frame_id in get_args(Datum):
        datum = message.header.frame_id
    position = message.latitude, message.longitude, message.altitude
    yield checked_fix(context.stamp_ns, *position, datum, *deviations(message))


def deviations(fix: Any) -> tuple[float | None, float | None]:
    """Horizontal and vertical, from a NavSatFix."""
    east, north, up = fix.position_covariance[::4]
    return deviation(max(east, north)), deviation(up)


def read_imu(message: Any, context: Context) -> Iterator[Attitude]:
    rotation = rotation_of(message.orientation)
    if rotation is None or message.orientation_covariance[0] == -1:
        return
    if message.header.frame_id.endswith("_ned"):
        rotation = from_ned(rotation)
    elif mount := context.transforms.in_body(message.header.frame_id):
        rotation = rotation @ mount.rotation.T
    yield Attitude(context.stamp_ns, rotation, _heading_std_rad(message.orientation_covariance[8]))


def read_pose(message: Any, context: Context) -> Iterator[Attitude]:
    """PoseStamped, PoseWithCovarianceStamped, Odometry or GeoPoseStamped."""
    pose, variance = (
        (message.pose.pose, message.pose.covariance[35]) if hasattr(message.pose, "pose") else (message.pose, 0)
    )
    if (rotation := rotation_of(pose.orientation)) is not None:
        rotation = from_ned(rotation) if message.header.frame_id.endswith("_ned") else rotation
        yield Attitude(context.stamp_ns, rotation, _heading_std_rad(variance))


def read_quaternion(message: Any, context: Context) -> Iterator[Attitude]:
    if (rotation := rotation_of(message.quaternion)) is not None:
        yield Attitude(context.stamp_ns, rotation)


def _read_compass_imu(message: Any, context: Context) -> Iterator[Attitude]:
    """By REP 145 a bare IMU's yaw is from magnetic north, an error that its covariance leaves out."""
    declination_rad = math.radians(context.settings.magnetic_declination_deg)
    for attitude in read_imu(message, context):
        std_rad = attitude.heading_std_rad
        if not declination_rad:
            std_rad = math.hypot(std_rad or 0, _UNKNOWN_DECLINATION_RAD)
        yield Attitude(context.stamp_ns, from_euler(0, 0, -declination_rad) @ attitude.enu_from_body, std_rad)


def _read_geo_pose(message: Any, context: Context) -> Iterator[Fix | FixLost | Attitude]:
    place = message.pose.position
    yield checked_fix(context.stamp_ns, place.latitude, place.longitude, place.altitude, "ellipsoid")
    yield from read_pose(message, context)


def _read_gimbal(message: Any, context: Context) -> Iterator[Gimbal]:
    """The gimbal's forward-left-up axes, in the frame that the header names."""
    if (rotation := rotation_of(message.quaternion)) is None:
        return
    if re.search(r"(map|odom|world|enu)$", message.header.frame_id):
        yield Gimbal(context.stamp_ns, rotation, "enu")
    else:
        level = message.header.frame_id.endswith(("stabilized", "footprint"))
        yield Gimbal(context.stamp_ns, rotation, "heading" if level else "body")


def _read_range(message: Any, context: Context) -> Iterator[Range]:
    """A reading at either limit, or beyond, means that nothing was hit (REP 117)."""
    if positive(message.range) and message.min_range < message.range < (message.max_range or math.inf):
        yield Range(context.stamp_ns, float(message.range))


def _heading_std_rad(variance: float) -> float | None:
    """MAVROS sends a placeholder of one radian unless it is configured."""
    return deviation(variance) if variance < 1 else None


# Wishes, fixed places and other sensors' poses have the same types as the vehicle's state.
_STATE = r"(?!.*(goal|target|setpoint|waypoint|cmd|command|desired|initial|origin|home|base_station|alerts))"
_VEHICLE = rf"{_STATE}(?!.*(gimbal|mount|cam|zed|oak|lidar|livox|ouster|marker|aruco|tag|slam|vision|visual|vio))"

PLAIN = Autopilot(
    "plain ROS",
    "",
    (
        Source(("position",), rf"{_STATE}.*", NAV_SAT_FIX, read_fix),
        Source(("position", "attitude"), rf"{_VEHICLE}.*", GEO_POSE, _read_geo_pose),
        Source(("attitude",), rf"{_VEHICLE}.*", IMU, _read_compass_imu),
        Source(("attitude",), rf"{_VEHICLE}.*", "nav_msgs/msg/Odometry", read_pose),
        Source(("attitude",), rf"{_VEHICLE}.*", "geometry_msgs/msg/PoseWithCovarianceStamped", read_pose),
        Source(("attitude",), rf"{_VEHICLE}.*", POSE, read_pose),
        Source(("attitude",), rf"{_VEHICLE}.*", QUATERNION, read_quaternion),
        Source(("gimbal",), rf"{_STATE}.*gimbal.*", QUATERNION, _read_gimbal),
        # Most rangefinders on a drone point at the ground.
        Source(("range",), r"(?!.*down).*(gimbal|camera|lrf).*", RANGE, _read_range),
    ),
)
