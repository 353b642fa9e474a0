"""Each convention from numbers worked out by hand or by SciPy, never by the code under test."""

import math
from types import SimpleNamespace as Message

import numpy as np
import pyproj
import pytest
from scipy.spatial.transform import Rotation

from insulator_inspect.core.settings import Settings
from insulator_inspect.core.telemetry import Attitude, Fix, FixLost, Range
from insulator_inspect.flights.messages import TelemetryReader
from insulator_inspect.flights.rotations import from_quaternion, to_quaternion
from insulator_inspect.flights.topics import choose_topics
from insulator_inspect.geo.poses import Moment, PoseHistory

SECOND = 10**9
FIX, IMU, TF = "sensor_msgs/msg/NavSatFix", "sensor_msgs/msg/Imu", "tf2_msgs/msg/TFMessage"
QUATERNION, DJI = "geometry_msgs/msg/QuaternionStamped", "/wrapper/psdk_ros2/"
TYPES = {
    "/mavros/global_position/global": FIX,
    "/mavros/global_position/raw/fix": FIX,
    "/mavros/imu/data": IMU,
    "/mavros/gimbal_control/device/attitude_status": "mavros_msgs/msg/GimbalDeviceAttitudeStatus",
    "/fmu/out/vehicle_global_position": "px4_msgs/msg/VehicleGlobalPosition",
    "/fmu/out/vehicle_local_position_v1": "px4_msgs/msg/VehicleLocalPosition",
    "/fmu/out/vehicle_attitude": "px4_msgs/msg/VehicleAttitude",
    "/fmu/out/gimbal_device_attitude_status": "px4_msgs/msg/GimbalDeviceAttitudeStatus",
    "/ap/geopose/filtered": "geographic_msgs/msg/GeoPoseStamped",
    "/ap/navsat": FIX,
    DJI + "gps_position_fused": FIX,
    DJI + "rtk_position": FIX,
    DJI + "rtk_position_info": "std_msgs/msg/UInt8",
    DJI + "attitude": QUATERNION,
    DJI + "gimbal_angles": "geometry_msgs/msg/Vector3Stamped",
    "/fix": FIX,
    "/imu": IMU,
    "/odom": "nav_msgs/msg/Odometry",
    "/pose": "geometry_msgs/msg/PoseStamped",
    "/gimbal/attitude": QUATERNION,
    "/gimbal/range": "sensor_msgs/msg/Range",
    "/camera/image_raw": "sensor_msgs/msg/Image",
    "/tf": TF,
    "/tf_static": TF,
}
EAST, DOWN, SOUTH = (1, 0, 0), (0, 0, -1), (0, -1, 0)


def turn(yaw=0.0, pitch=0.0, roll=0.0):
    x, y, z, w = Rotation.from_euler("ZYX", [yaw, pitch, roll], degrees=True).as_quat()
    return Message(x=x, y=y, z=z, w=w)


def wxyz(**angles):
    quaternion = turn(**angles)
    return np.array([quaternion.w, quaternion.x, quaternion.y, quaternion.z], np.float32)


def read(*messages, **settings):
    """The telemetry of (topic, message) pairs, with just those topics present."""
    settings = Settings(**settings)
    reader = TelemetryReader(choose_topics({topic: TYPES[topic] for topic, _ in messages}, settings), settings)
    return [
        item
        for topic, message in messages
        for item in (reader.see_camera(message, SECOND) if "camera" in topic else reader.read(topic, message, SECOND))
    ]


def camera_axes(telemetry):
    """Right, down and forward of the picture, in east-north-up."""
    history = PoseHistory(Settings())
    for item in (Fix(SECOND, 47, 8, 500, "ellipsoid"), *telemetry):
        history.add(item)
    return history.at(Moment(SECOND)).enu_from_camera.T


@pytest.fixture
def imu(header):
    return lambda orientation, variances=(0, 0, 0), frame="base_link": Message(
        header=header(1, frame), orientation=orientation, orientation_covariance=np.diag(variances).ravel()
    )


@pytest.fixture
def tf(header):
    def make(parent, child, rotation, offset=(0, 0, 0)):
        transform = Message(translation=Message(**dict(zip("xyz", offset, strict=True))), rotation=rotation)
        return Message(transforms=[Message(header=header(1, parent), child_frame_id=child, transform=transform)])

    return make


def test_every_attitude_convention_gives_the_same_aircraft(header, imu):
    """Heading 30 degrees, nose up 10, right wing down 20."""
    enu = turn(yaw=60, pitch=-10, roll=20)
    pose = Message(position=Message(latitude=47, longitude=8, altitude=500), orientation=enu)
    conventions = {
        "/mavros/imu/data": imu(enu),
        "/fmu/out/vehicle_attitude": Message(timestamp=10**6, q=wxyz(yaw=30, pitch=10, roll=20)),
        "/ap/geopose/filtered": Message(header=header(), pose=pose),
        DJI + "attitude": Message(header=header(), quaternion=enu),
        "/imu": imu(turn(yaw=30, pitch=10, roll=20), frame="imu_ned"),
        "/pose": Message(header=header(), pose=pose),
        "/odom": Message(header=header(), pose=Message(pose=pose, covariance=np.zeros(36))),
    }
    for topic, message in conventions.items():
        attitude = read((topic, message))[-1]
        nose, left, _ = attitude.enu_from_body.T
        np.testing.assert_allclose(nose, (0.4924, 0.8529, 0.1736), atol=1e-4, err_msg=topic)
        assert left[2] == pytest.approx(0.3368, abs=1e-4), topic
        assert attitude.stamp_ns == SECOND


@pytest.mark.parametrize(("flags", "yaw"), [(64, 90), (32, 0), (16, 90), (0, 0), (32 + 16, 0), (64 + 12, 90)])
@pytest.mark.parametrize("pitch", [0, -30])
def test_heading_90_with_a_mavlink_gimbal_ahead_looks_east_however_the_aircraft_leans(header, imu, flags, yaw, pitch):
    mavros = read(
        ("/mavros/imu/data", imu(turn(pitch=15, roll=5))),
        ("/mavros/gimbal_control/device/attitude_status", Message(header=header(), flags=flags, q=turn(yaw, pitch))),
    )
    px4 = read(
        ("/fmu/out/vehicle_attitude", Message(timestamp=10**6, q=wxyz(yaw=90, pitch=-15, roll=5))),
        (
            "/fmu/out/gimbal_device_attitude_status",
            Message(timestamp=10**6, device_flags=flags, q=wxyz(yaw=yaw, pitch=pitch)),
        ),
    )
    for telemetry in (mavros, px4):
        right, _, forward = camera_axes(telemetry)
        np.testing.assert_allclose([right, forward], [SOUTH, (0.8660, 0, -0.5) if pitch else EAST], atol=1e-4)


def test_a_mavlink_gimbal_turns_clockwise_from_the_nose(header, imu):
    gimbal = Message(header=header(), flags=32, q=turn(yaw=90))
    telemetry = read(("/mavros/imu/data", imu(turn())), ("/mavros/gimbal_control/device/attitude_status", gimbal))
    np.testing.assert_allclose(camera_axes(telemetry)[2], SOUTH, atol=1e-9)


@pytest.mark.parametrize(("yaw", "pitch", "forward"), [(0, 0, EAST), (math.pi / 2, math.pi / 6, (0, 0.8660, -0.5))])
def test_a_dji_gimbal_turns_anticlockwise_from_east_and_pitches_down(header, yaw, pitch, forward):
    telemetry = read((DJI + "gimbal_angles", Message(header=header(), vector=Message(x=0, y=pitch, z=yaw))))
    np.testing.assert_allclose(camera_axes(telemetry)[2], forward, atol=1e-4)


@pytest.mark.parametrize(
    ("frame", "forward"), [("map", EAST), ("base_stabilized", (0, 1, 0)), ("base_link", (0, 0.8660, -0.5))]
)
def test_a_plain_gimbal_is_in_the_frame_that_it_names(header, imu, frame, forward):
    gimbal = Message(header=header(1, frame), quaternion=turn())
    telemetry = read(("/imu", imu(turn(yaw=90, pitch=30))), ("/gimbal/attitude", gimbal))
    np.testing.assert_allclose(camera_axes(telemetry)[2], forward, atol=1e-4)


@pytest.mark.parametrize("prefix", ["", "/", "uav1/", "psdk_"])
@pytest.mark.parametrize(
    ("frame", "rotation"),
    [("camera_optical", turn(-90, 0, -90)), ("camera", turn(-90, 0, -90)), ("camera_link", turn())],
)
def test_a_mount_comes_from_tf_whichever_frame_the_driver_names(header, imu, tf, prefix, frame, rotation):
    telemetry = read(
        ("/tf_static", tf(prefix + "base_link", "gimbal_base_link", turn(yaw=-90), (0.2, 0, 0))),
        ("/camera/image_raw", Message(header=header(1, frame))),
        ("/imu", imu(turn(yaw=90))),
        ("/tf_static", tf("gimbal_base_link", frame, rotation, (0.1, 0, -0.1))),
    )
    np.testing.assert_allclose(camera_axes(telemetry), [SOUTH, DOWN, EAST], atol=1e-9)
    np.testing.assert_allclose(telemetry[-1].offset_m, (0.2, -0.1, -0.1), atol=1e-9)
    assert telemetry[-1].static


def test_a_gimbal_in_tf_moves_and_other_transforms_are_ignored(header, tf):
    gimbals = read(
        ("/camera/image_raw", Message(header=header(1, "camera_link"))),
        ("/tf_static", tf("gimbal", "camera_link", turn())),
        ("/tf", tf("base_link", "gimbal", turn())),
        ("/tf", tf("map", "base_link", turn(yaw=45))),
        ("/tf", tf("base_link", "gimbal", turn(pitch=90))),
    )
    np.testing.assert_allclose([gimbal.rotation[:, 0] for gimbal in gimbals], [(1, 0, 0), DOWN], atol=1e-9)
    assert {(gimbal.stamp_ns, gimbal.static, gimbal.reference) for gimbal in gimbals} == {(SECOND, False, "body")}


def test_a_loop_in_tf_gives_no_mount(header, tf):
    loop = [
        ("/tf", tf(parent, child, turn()))
        for parent, child in (("a", "b_base_link"), ("b_base_link", "a"), ("c", "d"), ("d", "c"))
    ]
    assert read(("/camera/image_raw", Message(header=header(1, "c"))), *loop) == []


def test_an_imu_mounted_sideways_is_turned_into_the_body(imu, tf):
    (attitude,) = read(("/tf_static", tf("base_link", "imu", turn(yaw=90))), ("/imu", imu(turn(yaw=90), frame="imu")))
    np.testing.assert_allclose(attitude.enu_from_body, np.eye(3), atol=1e-9)


def test_a_bare_imu_is_doubted_until_the_declination_is_set(imu):
    magnetic_north = "/imu", imu(turn(yaw=90), (0, 0, 0.01**2))
    assert read(magnetic_north)[0].heading_std_rad > math.radians(5)
    (attitude,) = read(magnetic_north, magnetic_declination_deg=30.0)
    np.testing.assert_allclose(attitude.enu_from_body[:, 0], (0.5, 0.8660, 0), atol=1e-4)
    assert attitude.heading_std_rad == pytest.approx(0.01)


def test_what_says_that_it_is_unknown_is_not_used(header, imu):
    assert read(("/imu", imu(turn(), (-1, 0, 0))), ("/imu", imu(Message(x=0, y=0, z=0, w=0)))) == []
    assert read(("/mavros/imu/data", imu(turn(), (1, 1, 1))))[0].heading_std_rad is None
    unknown = Message(position=Message(latitude=0, longitude=0, altitude=0), orientation=Message(x=0, y=0, z=0, w=1))
    assert read(("/ap/geopose/filtered", Message(header=header(), pose=unknown))) == [FixLost(SECOND)]


@pytest.mark.parametrize(
    ("topic", "datum"),
    [
        ("/fix", "ellipsoid"),
        ("/mavros/global_position/global", "ellipsoid"),
        ("/ap/navsat", "sea_level"),
        (DJI + "gps_position_fused", "ellipsoid"),
    ],
)
def test_the_source_tells_the_height_datum(nav_sat_fix, topic, datum):
    assert read((topic, nav_sat_fix(variances=(1, 4, 9)))) == [Fix(SECOND, 47, 8, 500, datum, 2, 3)]


@pytest.mark.parametrize("fields", [{"status": -1}, {"latitude": math.nan}, {"latitude": 0, "longitude": 0}])
def test_a_lost_fix_is_said(nav_sat_fix, fields):
    assert read(("/fix", nav_sat_fix(**fields))) == [FixLost(SECOND)]


def test_px4_positions_are_above_sea_level_with_deviations():
    fields = {"timestamp": 2 * 10**6, "timestamp_sample": 10**6, "eph": 0.5, "epv": 0.75}
    place = {"lat": 47, "lon": 8, "alt": 450, "alt_ellipsoid": 500}
    topic = "/fmu/out/vehicle_global_position"
    assert read((topic, Message(**fields, **place))) == [Fix(SECOND, 47, 8, 450, "sea_level", 0.5, 0.75)]
    assert read((topic, Message(**fields, **place, lat_lon_valid=False))) == [FixLost(SECOND)]

    valid = dict.fromkeys(("xy_valid", "xy_global", "z_valid", "z_global"), True)
    local = Message(**fields, **valid, x=3000, y=-4000, z=-30, ref_lat=47, ref_lon=8, ref_alt=450)
    (fix,) = read(("/fmu/out/vehicle_local_position_v1", local))
    longitude, latitude = pyproj.Proj(proj="aeqd", lat_0=47, lon_0=8, R=6_371_000)(-4000, 3000, inverse=True)
    assert (fix.latitude, fix.longitude, fix.height_m) == pytest.approx((latitude, longitude, 480), abs=1e-7)


def test_ardupilots_filtered_pose_takes_the_receivers_accuracy_and_state(header, nav_sat_fix):
    pose = Message(position=Message(latitude=47.5, longitude=8, altitude=450), orientation=turn(yaw=10))
    filtered = "/ap/geopose/filtered", Message(header=header(), pose=pose)
    telemetry = read(
        filtered,
        ("/ap/navsat", nav_sat_fix(variances=(4, 4, 9))),
        filtered,
        ("/ap/navsat", nav_sat_fix(status=-1)),
        filtered,
    )
    positions = [item for item in telemetry if not isinstance(item, Attitude)]
    assert positions == [
        Fix(SECOND, 47.5, 8, 450, "sea_level"),
        Fix(SECOND, 47.5, 8, 450, "sea_level", 2, 3),
        FixLost(SECOND),
    ]


def test_djis_rtk_is_used_only_while_it_has_a_solution(nav_sat_fix):
    def second(number, state):
        return (
            (DJI + "rtk_position_info", Message(data=state)),
            (DJI + "rtk_position", nav_sat_fix(number, altitude=450)),
            (DJI + "gps_position_fused", nav_sat_fix(number)),
        )

    fixes = read(*second(1, 50), *second(2, 34), *second(3, 16), *second(4, 0), *second(5, 50))
    assert [(fix.datum, fix.horizontal_std_m) for fix in fixes if isinstance(fix, Fix)] == [
        ("sea_level", 0.1),
        ("sea_level", 0.5),
        ("ellipsoid", None),
        ("ellipsoid", None),
        ("sea_level", 0.1),
    ]
    assert fixes.count(FixLost(4 * SECOND)) == 0


def test_a_lesser_topic_is_used_only_while_the_better_is_silent(nav_sat_fix):
    best, lesser = "/mavros/global_position/global", "/mavros/global_position/raw/fix"
    script = [(lesser, 1), (best, 2), (lesser, 3), (lesser, 6), (best, 7), (lesser, 8)]
    fixes = read(*((topic, nav_sat_fix(second)) for topic, second in script))
    assert [fix.stamp_ns // SECOND for fix in fixes] == [1, 2, 6, 7]


def test_stamps_since_boot_are_put_on_the_cameras_clock(header):
    now_ns, topic = 1_700_000_000 * SECOND, "/fmu/out/vehicle_attitude"
    reader = TelemetryReader(choose_topics({topic: TYPES[topic]}, Settings()), Settings())
    reader.see_camera(Message(header=header(1_700_000_000)), now_ns)
    stamps = [
        reader.read(topic, Message(timestamp=us, q=wxyz()), now_ns)[0].stamp_ns for us in (now_ns // 1000 - 5, 10**6)
    ]
    assert stamps == [now_ns - 5000, now_ns]
    assert topic in next(iter(reader.problems))
    # A bag played a year later is on one clock, though that is not the clock of arrival.
    reader.see_camera(Message(header=header(1)), now_ns)
    assert reader.read(topic, Message(timestamp=10**6, q=wxyz()), now_ns)[0].stamp_ns == SECOND


def test_a_range_counts_only_within_its_limits(header):
    readings = (
        Message(header=header(), range=metres, min_range=3, max_range=100)
        for metres in (1, 20, 100, math.inf, math.nan)
    )
    assert read(*(("/gimbal/range", reading) for reading in readings)) == [Range(SECOND, 20)]


def test_quaternions_agree_with_scipy():
    half_turns = Rotation.from_rotvec(np.pi * np.eye(3)).as_quat()
    for quaternion in (*np.random.default_rng(0).normal(size=(200, 4)), *half_turns):
        rotation = Rotation.from_quat(quaternion)
        scalar_first = np.roll(rotation.as_quat(), 1)
        np.testing.assert_allclose(from_quaternion(*scalar_first), rotation.as_matrix(), atol=1e-12)
        assert abs(scalar_first @ to_quaternion(rotation.as_matrix())) == pytest.approx(1)
