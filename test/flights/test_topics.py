from types import SimpleNamespace as Message

import numpy as np
import pytest

from insulator_inspect.core.errors import FlightError
from insulator_inspect.core.settings import Settings
from insulator_inspect.flights.cameras import calibration_of
from insulator_inspect.flights.topics import choose_topics, similar

IMAGE, JPEG, INFO, FIX, IMU = (
    f"sensor_msgs/msg/{name}" for name in ("Image", "CompressedImage", "CameraInfo", "NavSatFix", "Imu")
)
POSE = "geometry_msgs/msg/PoseStamped"
REALSENSE = {
    "/camera/aligned_depth_to_color/image_raw": IMAGE,
    "/camera/color/camera_info": INFO,
    "/camera/color/image_raw": IMAGE,
    "/camera/color/image_raw/compressed": JPEG,
    "/camera/color/image_raw/compressedDepth": JPEG,
    "/camera/depth/camera_info": INFO,
    "/camera/depth/image_rect_raw": IMAGE,
    "/camera/imu": IMU,
    "/camera/infra1/image_rect_raw": IMAGE,
}


def drone(name):
    mavros = {f"/{name}/mavros/global_position/global": FIX, f"/{name}/mavros/imu/data": IMU}
    return mavros | {f"/{name}/camera/image_raw": IMAGE}


def test_the_colour_camera_is_chosen_and_the_choice_is_stated():
    topics = choose_topics(REALSENSE, Settings())
    assert (topics.camera, topics.telemetry) == ("/camera/color/image_raw", {"/camera/color/camera_info": INFO})
    assert topics.notes == (
        "using the camera /camera/color/image_raw; set image_topic for /camera/infra1/image_rect_raw",
    )


@pytest.mark.parametrize("asked", ["/camera/color/image_raw/compressed", "camera/color/image_raw"])
def test_a_compressed_camera_finds_its_calibration(asked):
    types = {topic: kind for topic, kind in REALSENSE.items() if topic != "/camera/color/image_raw"}
    topics = choose_topics(types, Settings(image_topic=asked))
    assert (topics.camera, topics.camera_info) == ("/camera/color/image_raw/compressed", "/camera/color/camera_info")


def test_another_cameras_calibration_is_not_borrowed():
    assert choose_topics(REALSENSE, Settings(image_topic="/camera/infra1/image_rect_raw")).camera_info is None


def test_depth_is_never_chosen_and_is_refused_by_name():
    assert choose_topics({"/camera/depth/image_rect_raw": IMAGE}, Settings()).camera is None
    assert choose_topics({"/tof": IMAGE}, Settings(), samples={"/tof": Message(encoding="32FC1")}).camera is None
    with pytest.raises(FlightError, match="/camera/depth/image_rect_raw is a depth topic"):
        choose_topics(REALSENSE, Settings(image_topic="/camera/depth/image_rect_raw"))


@pytest.mark.parametrize("topic", ["/depth_camera/color/image_raw", "/depthai/image"])
def test_a_depth_cameras_colour_picture_is_a_camera(topic):
    assert choose_topics({topic: IMAGE}, Settings()).camera == topic


def test_an_inspectors_own_outputs_are_not_inputs():
    topics = choose_topics({"/insulator_inspect/annotated": IMAGE, "/insulator_inspect/alerts/fix": FIX}, Settings())
    assert (topics.camera, topics.telemetry, topics.autopilot) == (None, {}, None)


def test_a_misspelt_topic_has_suggestions():
    assert similar("/camera/colour/image_raw", REALSENSE)[0] == "/camera/color/image_raw"


def test_two_drones_never_mix():
    types = drone("uav1") | drone("uav2") | {"/uav1/gimbal/attitude": "geometry_msgs/msg/QuaternionStamped"}
    for topics in (
        choose_topics(types, Settings(), "/uav2"),
        choose_topics(types, Settings(image_topic="/uav2/camera/image_raw")),
    ):
        assert {topics.camera, *topics.telemetry} == set(drone("uav2"))
    assert choose_topics(types, Settings(), "/uav3").telemetry == {}


def test_goals_home_points_and_a_cameras_own_imu_are_not_the_vehicle():
    types = REALSENSE | {
        "/goal_pose": POSE,
        "/home/fix": FIX,
        "/gps/fix": FIX,
        "/imu/data": IMU,
        "/sonar": "sensor_msgs/msg/Range",
    }
    topics = choose_topics(types, Settings())
    assert [topics.of(role) for role in ("position", "attitude", "range")] == [["/gps/fix"], ["/imu/data"], []]


def test_a_standard_topic_fills_in_for_what_the_autopilot_lacks():
    topics = choose_topics({"/mavros/imu/data": IMU, "/ublox/fix": FIX, "/imu": IMU}, Settings())
    assert (topics.autopilot, list(topics.telemetry)) == ("MAVROS", ["/mavros/imu/data", "/ublox/fix"])


def test_a_named_topic_is_the_only_one_in_its_role_and_must_fit_it():
    types = drone("uav") | {"/rtk/fix": FIX}
    assert choose_topics(types, Settings(position_topic="/rtk/fix")).of("position") == ["/rtk/fix"]
    topics = choose_topics(types, Settings(attitude_topic="/rtk/fix", camera_info_topic="/rtk/fix"))
    assert (topics.of("attitude"), topics.camera_info) == ([], None)
    assert topics.refusals == {
        "attitude": f"attitude_topic /rtk/fix is of type {FIX}, which gives no attitude",
        "calibration": f"camera_info_topic /rtk/fix is of type {FIX}, not CameraInfo",
    }


def camera_info(**changes):
    fields = {"width": 1000, "height": 800, "binning_x": 0, "binning_y": 0, "distortion_model": "plumb_bob"}
    fields |= {
        "k": [900, 0, 500, 0, 900, 400, 0, 0, 1],
        "d": [0.1, 0, 0, 0, 0],
        "p": [850, 0, 510, 0, 0, 850, 410, 0, 0, 0, 1, 0],
    }
    return Message(**fields | {"roi": Message(x_offset=0, y_offset=0, width=0, height=0)} | changes)


def test_a_calibration_follows_the_region_and_binning():
    region = Message(x_offset=100, y_offset=200, width=600, height=400)
    calibration = calibration_of(camera_info(roi=region, binning_x=2, binning_y=2), rectified=False)
    assert (calibration.width, calibration.height, calibration.distortion[0]) == (300, 200, 0.1)
    np.testing.assert_array_equal(calibration.matrix, [[450, 0, 200], [0, 450, 100], [0, 0, 1]])


def test_a_rectified_picture_is_not_undistorted_twice():
    calibration = calibration_of(camera_info(), rectified=True)
    assert (calibration.matrix[0].tolist(), calibration.distortion) == ([850, 0, 510], ())


def test_an_uncalibrated_camera_gives_no_calibration():
    assert calibration_of(camera_info(k=[0] * 9), rectified=False) is None
