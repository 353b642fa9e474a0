"""Times as nanoseconds since 1970."""

from __future__ import annotations

from datetime import datetime, timedelta, timezone
from typing import Any

from insulator_inspect.core.units import SECOND_NS

_END_OF_ROS_TIME_NS = 2**31 * SECOND_NS
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def stamp_ns(message: Any) -> int:
    """The message's own stamp, or 0 if it has none. PX4 counts microseconds; Foxglove's video has no header."""
    stamp = message.header.stamp if hasattr(message, "header") else getattr(message, "timestamp", 0)
    if isinstance(stamp, int):
        return 1000 * int(getattr(message, "timestamp_sample", 0) or stamp)
    return int(stamp.sec * SECOND_NS + stamp.nanosec)


def frame_id(message: Any) -> str:
    return str(getattr(message, "header", message).frame_id)


def clock_ns(time: datetime, utc_offset_h: float = 0.0) -> int:
    """A time without a zone is in the given one, never this machine's: a flight reads the same everywhere."""
    if time.tzinfo is None:
        time = time.replace(tzinfo=timezone(timedelta(hours=utc_offset_h)))
    return ros_time_ns((time - _EPOCH) // timedelta(microseconds=1) * 1000)


def ros_time_ns(stamp: int) -> int:
    """A time that ROS cannot hold comes from a clock that was never set, and is 0."""
    return stamp if 0 < stamp < _END_OF_ROS_TIME_NS else 0
