import json
import math
import signal
import socket
from array import array

import av
import numpy as np
import pytest
from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image

from insulator_inspect.flights.images import decode_image
from insulator_inspect.inspection.store import Store
from insulator_inspect.ros.subscriptions import latched

CAMERA = "/camera/image_raw"


def boxes(answer):
    return [
        (each.results[0].hypothesis.class_id, box.center.position.x, box.center.position.y, box.size_x, box.size_y)
        for each in answer.detections
        for box in [each.bbox]
    ]


def test_each_frame_is_answered_under_its_own_header_whatever_its_size(drone):
    drone.inspector()
    for size in (1280, 720), (720, 1280):
        answer = drone.show(drone.picture(size=size))
        assert boxes(answer) == [("insulator", 330, 250, 60, 300)]
        assert answer.header.frame_id == "lens"
        assert answer.detections[0].header == answer.header
        assert answer.detections[0].id.isdigit()
    assert boxes(drone.show(drone.picture(string=False))) == []


def test_the_camera_may_restart_with_the_other_reliability(drone):
    drone.advertise(CAMERA, Image, qos_profile_sensor_data)
    drone.inspector()
    assert drone.show(drone.picture(size=(1920, 1080))).detections
    for qos in 10, qos_profile_sensor_data:
        drone.advertise(CAMERA, Image, qos)
        assert drone.show().detections


def test_a_defect_in_many_frames_is_one_alert_on_every_topic(drone):
    with socket.socket(type=socket.SOCK_DGRAM) as station:
        station.bind(("127.0.0.1", 0))
        station.settimeout(30)
        inspector = drone.inspector(mavlink_address=f"127.0.0.1:{station.getsockname()[1]}")
        alerts = drone.alerts()
        topics = {
            name: drone.listen(f"insulator_inspect/{name}", type_name, qos)
            for name, type_name, qos in [
                ("alerts/all", "std_msgs/msg/String", latched(1)),
                ("alerts/fix", "sensor_msgs/msg/NavSatFix", latched(10)),
                ("findings", "vision_msgs/msg/Detection3DArray", latched(1)),
                ("annotated", "sensor_msgs/msg/Image", 1),
                ("annotated/compressed", "sensor_msgs/msg/CompressedImage", 1),
                ("markers", "visualization_msgs/msg/MarkerArray", 1),
                ("path", "nav_msgs/msg/Path", 1),
            ]
        }
        transforms = drone.listen("tf", "tf2_msgs/msg/TFMessage")
        drone.fly(lambda: transforms and drone.counters().get("posed_frames"), telemetry=True)
        drone.fly(
            lambda: all(topics.values()) and topics["findings"][-1].detections and topics["markers"][-1].markers[1:],
            drone.picture(defect=True),
            telemetry=True,
        )
        assert b"missing" in station.recv(300).lower()
    assert inspector.end() == 0

    [finding] = drone.findings()
    drone.until(lambda: json.loads(topics["alerts/all"][-1].data)["features"] == alerts[-1:])
    assert {alert["id"] for alert in alerts} == {finding["id"]}
    assert finding["properties"]["defects"] == ["missing_disc"]
    assert (drone.folder / finding["properties"]["evidence"]["crop"]).is_file()
    assert inspector.output.count("ALERT") == 1

    longitude, latitude = alerts[0]["geometry"]["coordinates"][:2]
    assert (topics["alerts/fix"][0].latitude, topics["alerts/fix"][0].longitude) == (latitude, longitude)
    [located] = topics["findings"][-1].detections
    assert located.id == finding["id"]
    place = located.bbox.center.position
    assert 0 <= place.x < 30 and abs(place.y) < 1  # The drone faces east.
    assert located.results[0].pose.covariance[0] > 0
    assert math.dist(*[(p.x, p.y, p.z) for p in (place, topics["markers"][-1].markers[1].pose.position)]) < 1

    [link] = transforms[-1].transforms
    prefix = drone.namespace[1:]
    assert (link.header.frame_id, link.child_frame_id) == (f"{prefix}/inspection_map", f"{prefix}/inspection_camera")
    turn = link.transform.rotation
    assert np.multiply([turn.x, turn.y, turn.z, turn.w], np.sign(turn.w)) == pytest.approx([-0.5, 0.5, -0.5, 0.5])
    assert topics["path"][-1].header.frame_id == topics["findings"][-1].header.frame_id == link.header.frame_id
    for name in "annotated", "annotated/compressed":
        assert decode_image(topics[name][-1]).shape == (480, 640, 3)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_in_mid_frame_ends_cleanly_with_everything_stored(drone, number):
    inspector = drone.inspector({"RIG": "colours", "DELAY_S": "0.1"})
    alerts = drone.alerts()
    drone.fly(lambda: alerts, drone.picture(defect=True), jpeg=True)
    inspector.send_signal(number)
    assert inspector.end(number) == 0
    assert "Traceback" not in inspector.output
    [finding] = drone.findings()
    assert finding["geometry"] is None
    assert "position" in finding["properties"]["location_note"]
    assert (drone.folder / "report.html").is_file()


def test_after_a_kill_the_same_folder_resumes_and_offers_its_alerts_again(drone):
    inspector = drone.inspector()
    alerts = drone.alerts()
    drone.fly(lambda: alerts, drone.picture(defect=True))
    inspector.end(signal.SIGKILL)
    with Store(drone.folder) as store:
        assert [finding["id"] for finding in store.findings()] == [alerts[0]["id"]]
    resumed = drone.inspector()
    late = drone.alerts()
    assert drone.until(lambda: late)[0]["id"] == alerts[0]["id"]
    drone.show(drone.picture(string=False))
    assert "ALERT" not in resumed.output


def test_an_exception_in_the_detector_ends_the_process_with_a_failure(drone):
    inspector = drone.inspector()
    drone.fly(lambda: inspector.poll() is not None, np.full((48, 64, 3), 255, np.uint8))
    assert inspector.returncode == 1
    assert "the rigged detector threw" in inspector.output


def test_a_corrupt_model_is_one_line_and_no_reason_to_restart(drone):
    (drone.cwd / "junk.onnx").write_bytes(b"junk")
    inspector = drone.start("inspector", model="junk.onnx")
    assert inspector.wait(60) == 2
    [line] = inspector.output.splitlines()
    assert "junk.onnx" in line


def test_a_slow_detector_works_on_the_newest_frame_and_counts_the_rest(drone):
    drone.inspector({"RIG": "colours", "DELAY_S": "0.2"})
    drone.show()
    answered = len(drone.detections)
    burst = [drone.frame() for _ in range(30)]
    for frame in burst:
        drone.publish(CAMERA, frame)
    drone.until(lambda: drone.detections[-1].header == burst[-1].header)
    assert len(drone.detections) - answered < 10
    drone.fly(lambda: "dropped" in drone.diagnoses().get("speed", ""))
    assert drone.counters()["dropped"] > 0


def test_a_bad_frame_is_counted_and_the_next_is_processed(drone):
    drone.inspector()
    drone.show()
    bad = drone.frame()
    bad.data = bad.data[:-1]
    drone.publish(CAMERA, bad)
    drone.until(lambda: drone.counters().get("skipped") == 1)
    assert drone.show().detections


def test_h264_in_images_of_size_zero_is_inspected(drone):
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt = 640, 480, "yuv420p"
    encoder.options = {"tune": "zerolatency", "g": "5", "crf": "10"}

    def send():
        [packet] = encoder.encode(av.VideoFrame.from_ndarray(drone.picture(), "bgr24"))
        drone.publish(CAMERA, Image(header=drone.frame().header, encoding="h264", data=array("B", bytes(packet))))

    drone.inspector()
    drone.until(lambda: len(drone.detections) > 10, send)
    assert boxes(drone.detections[-1])[0][1:] == pytest.approx((330, 250, 60, 300), abs=2)


def test_under_a_bags_clock_alerts_carry_its_time(drone):
    drone.inspector(use_sim_time=True)
    fixes = drone.listen("insulator_inspect/alerts/fix", "sensor_msgs/msg/NavSatFix", latched(10))
    drone.publishers["clock"] = clock = drone.node.create_publisher(Clock, "/clock", 1)
    drone.stamp_ns = 1000 * 10**9
    drone.until(clock.get_subscription_count)

    def play(defect):
        drone.send_telemetry()
        frame = drone.frame(drone.picture(defect=defect))
        clock.publish(Clock(clock=frame.header.stamp))
        drone.publish(CAMERA, frame)

    drone.until(lambda: drone.counters().get("posed_frames"), lambda: play(False))
    drone.until(lambda: fixes, lambda: play(True))
    assert 1000 <= fixes[0].header.stamp.sec <= drone.stamp_ns / 1e9


def test_two_drones_share_no_topic_folder_or_finding(new_drone):
    drones = new_drone(), new_drone()
    inspectors = [drone.start("inspector", {"RIG": "colours"}) for drone in drones]
    alerts = [drone.alerts() for drone in drones]
    drones[0].fly(lambda: alerts[0], drones[0].picture(defect=True))
    assert not drones[1].detections
    drones[1].fly(lambda: alerts[1], drones[1].picture(defect=True))
    graph = drones[0].node.get_publisher_names_and_types_by_node
    topics = [{topic for topic, _ in graph("insulator_inspect", drone.namespace)} for drone in drones]
    assert topics[0] & topics[1] <= {"/rosout", "/parameter_events"}
    assert alerts[0][0]["id"] != alerts[1][0]["id"]
    for drone, inspector, heard in zip(drones, inspectors, alerts, strict=True):
        assert inspector.end() == 0
        [folder] = (drone.cwd / "inspections" / drone.namespace[1:]).iterdir()
        assert [finding["id"] for finding in drone.findings(folder)] == [heard[0]["id"]]
