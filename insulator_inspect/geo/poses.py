"""Where the camera was, and where it looked, at a frame's stamp."""

from __future__ import annotations

import math
import threading
from dataclasses import dataclass, replace

import numpy as np

from insulator_inspect.core.arrays import Array
from insulator_inspect.core.settings.inspection import InspectionSettings
from insulator_inspect.core.telemetry import Attitude, CameraPose, Fix, FixLost, Gimbal, Range, Telemetry
from insulator_inspect.core.units import SECOND_NS
from insulator_inspect.geo import rotations
from insulator_inspect.geo.geodesy import LocalFrame
from insulator_inspect.geo.series import Series

GAP_S = 1.5
"""The longest gap that is interpolated: some receivers and gimbals report once a second."""
HOLD_S = 0.25
"""How long a lone sample stands for the present."""
STALE_S = 5.0
"""How long the last fix still serves as a rough position."""
SPEED_M_S = 10.0
"""What a vehicle is taken to fly at while it cannot be followed."""

TIMING_STD_S = 0.02
ARRIVAL_STD_S = 0.2
"""The timing of a frame that is paired with the poses that arrived with it."""
LATENCY_S = 0.5
"""Frames and poses that arrive together differ this much in their stamps, even on one clock."""
APART_S = 2.0
OTHER_CLOCK_S = 60.0
"""No camera is this late, so a larger difference can only be another clock."""
UNSTAMPED_STEP_NS = SECOND_NS // 30

UNKNOWN_MOUNT_STD_RAD = math.radians(15)
NO_DIRECTION = "the flight gives no camera direction: it takes an attitude topic or gimbal angles"


@dataclass(frozen=True)
class Moment:
    """When a frame was taken, on the clock of the poses."""

    stamp_ns: int
    std_s: float = TIMING_STD_S


class PoseHistory:
    """Telemetry goes in on any thread; a frame's `moment` is noted as it arrives, and its pose asked for later."""

    def __init__(self, settings: InspectionSettings) -> None:
        self.settings = settings
        self.problems: dict[str, str] = {}
        """What was wrong with the latest frame's pose, and what to do about it."""
        self._lock = threading.Lock()
        self._fixes: Series[Fix | FixLost] = Series()
        self._attitudes: Series[Attitude] = Series()
        self._gimbals: Series[Gimbal] = Series()
        self._ranges: Series[Range] = Series()
        self._last_fix: Fix | None = None
        self._last_aim = 0, np.eye(3)
        self._newest_ns = 0
        self._previous = -1, 0, 0
        angles = settings.mount_roll_deg, settings.mount_pitch_deg, settings.mount_yaw_deg
        self._set_mount = Gimbal(0, rotations.from_compass_angles(*angles[:2], angles[2] + 90), "body", static=True)
        self._mount = self._set_mount if settings.fixed_mount or any(angles) else None

    def add(self, telemetry: Telemetry) -> None:
        with self._lock:
            match telemetry:
                case Fix() | FixLost():
                    self._fixes.add(telemetry)
                    self._last_fix = telemetry if isinstance(telemetry, Fix) else self._last_fix
                case Attitude():
                    self._attitudes.add(telemetry)
                case Gimbal(static=False):
                    self._gimbals.add(telemetry)
                case Gimbal() if self._mount is not self._set_mount:
                    self._mount = telemetry
                case Range():
                    self._ranges.add(telemetry)
            self._newest_ns = max(series.newest_ns or 0 for series in (self._fixes, self._attitudes))

    def moment(self, stamp_ns: int) -> Moment:
        """Judge a frame's stamp against the poses that have arrived by now."""
        newest_ns, shifted_ns = self._newest_ns, stamp_ns + round(self.settings.time_offset_s * SECOND_NS)
        previous_newest_ns, previous_ns, idle_ns = self._previous
        step_ns = max(stamp_ns - previous_ns, 0) if stamp_ns else UNSTAMPED_STEP_NS
        idle_ns = idle_ns + step_ns if newest_ns == previous_newest_ns else 0
        self._previous = newest_ns, stamp_ns, idle_ns
        if self._fixes.newest_ns is None:
            return Moment(shifted_ns)

        # Counting the time since the last pose came tells poses that have stopped from a clock that is ahead.
        arrival_ns = newest_ns + idle_ns
        ahead_s = (shifted_ns - arrival_ns) / SECOND_NS
        if not stamp_ns:
            self._note(clocks="frames are stamped zero and take the pose that arrives with them: stamp them at capture")
            return Moment(arrival_ns, ARRIVAL_STD_S)
        if abs(ahead_s) <= APART_S:
            self._note(clocks="")
            return Moment(shifted_ns, TIMING_STD_S + max(abs(ahead_s) - LATENCY_S, 0))
        self._note(
            clocks=f"frames are stamped {abs(ahead_s):.0f} s {'ahead of' if ahead_s > 0 else 'behind'} the poses: "
            f"synchronise the clocks, or set time_offset_s to {self.settings.time_offset_s - ahead_s:.0f}"
        )
        # Seconds behind may be a wrong clock or a slow link, and the two need different poses.
        return Moment(arrival_ns, ARRIVAL_STD_S + (-ahead_s / 2 if -OTHER_CLOCK_S < ahead_s < 0 else 0))

    def has_passed(self, moment: Moment) -> bool:
        """Whether waiting for more telemetry would change nothing."""
        newest = (series.newest_ns for series in (self._fixes, self._attitudes, self._gimbals))
        return not any(stamp is not None and 0 < moment.stamp_ns - stamp < GAP_S * SECOND_NS for stamp in newest)

    def at(self, moment: Moment) -> CameraPose | None:
        with self._lock:
            pose = self._position(moment)
            if pose is None or pose.note:
                return pose
            if moment.std_s > APART_S / 2:
                spread_m = max(math.hypot(*pose.lag_m), moment.std_s * SPEED_M_S / 2)
                return CameraPose(self._loosened(pose.fix, spread_m), note=self.problems.get("clocks", "clocks differ"))
            pose = self._aimed(pose, moment)
            self._note(attitude=pose.note)
            distance = self._ranges.nearest(moment.stamp_ns, HOLD_S)
            return replace(pose, range_m=distance.range_m) if distance else pose

    def _position(self, moment: Moment) -> CameraPose | None:
        stamp_ns = moment.stamp_ns
        first, second, share = self._fixes.around(stamp_ns, GAP_S, HOLD_S) or (None, None, 0.0)
        if isinstance(first, Fix) and isinstance(second, Fix):
            mixed = "the height datum changes in flight; heights of different datums are kept apart"
            self._note(position="", **({"datum": mixed} if first.datum != second.datum else {}))
            fix = _between(first, second, share, stamp_ns)
            if first is second:
                fix = self._loosened(fix, abs(stamp_ns - first.stamp_ns) / SECOND_NS * SPEED_M_S / 2)
            return CameraPose(fix, lag_m=tuple((self._velocity(stamp_ns) * moment.std_s).tolist()))
        if self._fixes.newest_ns is None:
            problem = "the flight gives no position: it takes a GNSS topic, tagged photos or subtitles"
        elif isinstance(self._fixes.nearest(stamp_ns, GAP_S), FixLost):
            problem = "the GNSS receiver has no fix"
        else:
            problem = "positions have stopped arriving"
        self._note(position=problem)
        last = self._last_fix
        if last is None or (age_s := abs(stamp_ns - last.stamp_ns) / SECOND_NS) > STALE_S:
            return None
        return CameraPose(self._loosened(last, age_s * SPEED_M_S / 2), note=problem)

    def _velocity(self, stamp_ns: int) -> Array:
        """East, north and up over the last second, which is long enough for the receiver's noise not to matter."""
        old, new = (self._fixes.nearest(stamp, GAP_S) for stamp in (stamp_ns - SECOND_NS, stamp_ns))
        if not (isinstance(old, Fix) and isinstance(new, Fix)) or old is new:
            return np.zeros(3)
        moved = LocalFrame(old.latitude, old.longitude).enu(new.latitude, new.longitude)
        return moved * SECOND_NS / (new.stamp_ns - old.stamp_ns)

    def _loosened(self, fix: Fix, by_m: float) -> Fix:
        return replace(fix, horizontal_std_m=math.hypot(fix.horizontal_std_m or self.settings.position_std_m, by_m))

    def _aimed(self, pose: CameraPose, moment: Moment) -> CameraPose:
        stamp_ns = moment.stamp_ns
        gimbal, turn_std, note = self._mount, 0.0, ""
        if self._gimbals.newest_ns is not None:
            if not (gimbals := self._gimbals.around(stamp_ns, GAP_S, HOLD_S)):
                return replace(pose, note="gimbal angles have stopped arriving")
            first, second, share = gimbals
            gimbal = first if share < 0.5 else second
            if first.reference == second.reference:
                rotation, turn_std = _turned(first.rotation, second.rotation, share, second.stamp_ns - first.stamp_ns)
                gimbal = replace(gimbal, rotation=rotation)
        elif gimbal is None:
            gimbal, turn_std = self._set_mount, UNKNOWN_MOUNT_STD_RAD
            note = "the camera is only assumed to look along the nose: set fixed_mount or the mount angles"

        rotation, heading_std, fix = gimbal.rotation, None, pose.fix
        if attitudes := self._attitudes.around(stamp_ns, GAP_S, HOLD_S):
            old, new, share = attitudes
            enu_from_body, body_std = _turned(old.enu_from_body, new.enu_from_body, share, new.stamp_ns - old.stamp_ns)
            heading_std = new.heading_std_rad
            if gimbal.reference != "enu":
                rotation = (enu_from_body if gimbal.reference == "body" else rotations.level(enu_from_body)) @ rotation
                turn_std = math.hypot(turn_std, body_std)
            if gimbal.offset_m is not None and gimbal.offset_m.any():
                fix = _moved(fix, enu_from_body @ gimbal.offset_m)
        elif gimbal.reference != "enu":
            never = self._attitudes.newest_ns is None
            return replace(pose, note=NO_DIRECTION if never else "attitudes have stopped arriving")
        heading_std = math.hypot(heading_std or math.radians(self.settings.heading_std_deg), turn_std)
        (previous_ns, previous), self._last_aim = self._last_aim, (stamp_ns, rotation)
        step_s = (stamp_ns - previous_ns) / SECOND_NS
        lag_rad = rotations.turn(previous, rotation) * (moment.std_s / step_s if 0.02 < step_s < GAP_S else 0)
        enu_from_camera = rotation @ rotations.FLU_FROM_OPTICAL
        return CameraPose(fix, enu_from_camera, heading_std, None, turn_std, pose.lag_m, tuple(lag_rad.tolist()), note)

    def _note(self, **problems: str) -> None:
        # Replaced whole, so that another thread may read it at any time.
        self.problems = {key: text for key, text in (self.problems | problems).items() if text}


def _turned(first: Array, second: Array, share: float, gap_ns: int) -> tuple[Array, float]:
    """The rotation in between, and its doubt: between slow samples a turn may have come early or late."""
    rotation, angle = rotations.between(first, second, share)
    return rotation, angle * share * (1 - share) if gap_ns > HOLD_S * SECOND_NS else 0.0


def _between(first: Fix, second: Fix, share: float, stamp_ns: int) -> Fix:
    nearer = first if share < 0.5 else second
    eastwards = (second.longitude - first.longitude + 180) % 360 - 180
    height_m = nearer.height_m
    if first.datum == second.datum and first.height_m is not None and second.height_m is not None:
        height_m = first.height_m + share * (second.height_m - first.height_m)
    worse = max(first, second, key=lambda fix: fix.horizontal_std_m or math.inf)
    latitude, longitude = (
        first.latitude + share * (second.latitude - first.latitude),
        first.longitude + share * eastwards,
    )
    longitude = (longitude + 180) % 360 - 180
    return Fix(stamp_ns, latitude, longitude, height_m, nearer.datum, worse.horizontal_std_m, worse.vertical_std_m)


def _moved(fix: Fix, enu_m: Array) -> Fix:
    latitude, longitude, height_m = LocalFrame(fix.latitude, fix.longitude, fix.height_m or 0).geodetic(enu_m)
    return replace(fix, latitude=latitude, longitude=longitude, height_m=None if fix.height_m is None else height_m)
