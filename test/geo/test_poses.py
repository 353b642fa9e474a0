import math

import numpy as np
import pytest

from insulator_inspect.core.settings import Settings
from insulator_inspect.core.telemetry import Attitude, Fix, Gimbal, Range
from insulator_inspect.core.units import SECOND_NS
from insulator_inspect.geo.poses import Moment, PoseHistory
from insulator_inspect.geo.rotations import from_compass_angles, from_euler
from insulator_inspect.geo.series import KEPT, Series

NOSE_EAST_AND_DOWN = from_compass_angles(0, -30, 90)
EAST, SOUTH, DOWN = [1, 0, 0], [0, -1, 0], [0, 0, -1]


def pose_at(seconds, *telemetry, **settings):
    history = PoseHistory(Settings(**settings))
    for sample in (Fix(0, 10, 179.9999, 100, "ellipsoid"), Fix(SECOND_NS, 10, -179.9999, 104, "ellipsoid"), *telemetry):
        history.add(sample)
    return history.at(Moment(round(seconds * SECOND_NS)))


@pytest.mark.parametrize(
    ("gimbal", "axis"),
    [
        (Gimbal(0, from_compass_angles(0, 0, 90), "enu"), EAST),
        (Gimbal(0, np.eye(3), "heading"), EAST),
        (Gimbal(0, from_euler(0, 0, -math.pi / 2), "heading"), SOUTH),
        (Gimbal(0, np.eye(3), "body"), [math.sqrt(3) / 2, 0, -0.5]),
        (Gimbal(-99 * SECOND_NS, from_euler(0, math.radians(60), 0), "body", static=True), DOWN),
    ],
)
def test_each_gimbal_reference_gives_the_cameras_axis(gimbal, axis):
    assert pose_at(0, Attitude(0, NOSE_EAST_AND_DOWN), gimbal).enu_from_camera[:, 2] == pytest.approx(axis)


@pytest.mark.parametrize(
    ("mount", "right_and_axis"),
    [
        ({"fixed_mount": True}, [SOUTH, EAST]),
        ({"mount_yaw_deg": 90}, [[-1, 0, 0], SOUTH]),
        ({"mount_pitch_deg": -90}, [SOUTH, DOWN]),
        ({"mount_roll_deg": 90}, [DOWN, EAST]),
    ],
)
def test_mount_angles_are_a_pilots_and_overrule_a_static_transform(mount, right_and_axis):
    pose = pose_at(0, Attitude(0, np.eye(3)), Gimbal(0, from_euler(1, 1, 1), "body", static=True), **mount)
    assert pose.enu_from_camera.T[::2] == pytest.approx(np.array(right_and_axis))
    assert not pose.note


def test_poses_are_interpolated_the_short_way_round():
    attitudes = Attitude(0, from_compass_angles(0, 0, 350)), Attitude(SECOND_NS, from_compass_angles(0, 0, 30))
    pose = pose_at(0.25, *attitudes, Range(SECOND_NS // 5, 21.0), fixed_mount=True)
    assert (pose.fix.longitude, pose.fix.height_m, pose.range_m) == pytest.approx((179.99995, 101, 21))
    assert pose.enu_from_camera[:, 2] == pytest.approx([0, 1, 0])


def test_the_cameras_offset_moves_with_the_body():
    mount = Gimbal(0, np.eye(3), "body", np.array([2.0, 0, 0]), static=True)
    assert pose_at(0, Attitude(0, NOSE_EAST_AND_DOWN), mount).fix.height_m == pytest.approx(99)


def test_a_gimbal_that_has_stopped_gives_no_direction():
    pose = pose_at(1, Attitude(SECOND_NS, np.eye(3)), Gimbal(-5 * SECOND_NS, np.eye(3), "heading"))
    assert pose.enu_from_camera is None
    assert "gimbal" in pose.note


def test_an_ageing_fix_is_vaguer_and_then_no_position():
    assert 1.5 < pose_at(1.2).fix.horizontal_std_m < 10 < pose_at(4).fix.horizontal_std_m
    assert pose_at(7) is None


def test_a_series_is_bounded_and_survives_a_stray_stamp():
    series = Series()
    for stamp in (*range(3 * KEPT), 10**18, 3 * KEPT):
        series.add(Range(stamp, 1.0))
    assert series.newest_ns == 3 * KEPT
    assert series.nearest(0, 1).stamp_ns > 2 * KEPT
