import pytest
from sensor_msgs.msg import Image


def test_each_kind_of_silence_has_its_own_diagnosis(drone):
    inspector = drone.inspector(image_topic="camera/image_raw")

    def says(name, words):
        return lambda: words in drone.diagnoses().get(name, "")

    drone.until(says("camera", "no publisher"))
    drone.advertise("/camera/image_rwa", Image)
    drone.until(says("camera", f"set image_topic to {drone.namespace}/camera/image_rwa"))
    drone.advertise("/camera/image_raw", Image)
    drone.until(says("camera", "no frame arrives"))

    drone.fly(says("inspection", "no insulator"), drone.picture(string=False))
    assert "camera" not in drone.diagnoses()
    assert "no position topic" in drone.diagnoses()["position"]
    assert "no CameraInfo" in drone.diagnoses()["calibration"]
    drone.fly(lambda: "no position topic" in inspector.output)

    drone.fly(
        lambda: not {"inspection", "position", "calibration", "clocks"} & drone.diagnoses().keys(), telemetry=True
    )
    drone.until(
        says("clocks", "behind the poses"),
        lambda: (drone.send_telemetry(9), drone.publish("/camera/image_raw", drone.frame())),
    )
    drone.until(says("camera", "frames have stopped"))


def test_a_depth_topic_is_refused_by_name(drone):
    drone.advertise("/camera/depth/image_raw", Image)
    inspector = drone.start("inspector", {"RIG": "colours"}, image_topic="camera/depth/image_raw")
    assert inspector.wait(60) == 2
    assert "is a depth topic" in inspector.output


@pytest.mark.parametrize("named", [False, True])
def test_depth_under_a_cameras_name_is_given_up_at_its_first_picture(drone, named):
    depth = Image(width=2, height=2, step=4, encoding="16UC1", data=bytes(8))
    drone.advertise("/a_tof/image_raw", Image)
    drone.inspector(**{"image_topic": "a_tof/image_raw"} if named else {})

    def both():
        drone.publish("/a_tof/image_raw", depth)
        drone.publish("/camera/image_raw", drone.frame())

    drone.until(lambda: "is a depth topic" in drone.diagnoses().get("camera", "") if named else drone.detections, both)
    assert bool(drone.detections) != named


def test_a_hanging_detector_is_not_taken_for_a_dead_camera(drone):
    inspector = drone.inspector({"RIG": "colours", "DELAY_S": "600"})
    drone.fly(lambda: "one frame has taken" in drone.diagnoses().get("inspection", ""))
    assert "camera" not in drone.diagnoses()
    inspector.kill()


def test_a_pose_topic_of_the_wrong_type_is_named_and_stops_no_inspection(drone):
    drone.send_telemetry()
    drone.inspector(position_topic="mavros/imu/data")
    drone.until(lambda: "gives no position" in drone.diagnoses().get("position", ""))
    assert drone.show(telemetry=True).detections
