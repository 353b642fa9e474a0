import random
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import pytest
from sensor_msgs.msg import Image

from insulator_inspect.core.frame import Frame
from insulator_inspect.core.telemetry import FixLost
from insulator_inspect.inspection.store import Store
from insulator_inspect.ros.transport import MIB, SHARED_MEMORY

KILLS = 100


def test_kills_lose_no_alert_and_no_shared_memory(drone, record_property):
    alerts, chance, used_mib = drone.alerts(), random.Random(0), []
    picture = drone.picture(defect=True)

    def photograph():
        drone.stamp_ns += 10**9
        for topic, message in drone.writer.messages(
            Frame(picture, drone.stamp_ns, f"{drone.stamp_ns}.jpg", still=True)
        ):
            drone.publish(topic, message)

    for _ in range(KILLS):
        inspector = drone.start("inspector", {"RIG": "colours"}, output_dir=drone.folder)
        # One kill in five comes during start-up; the others once new alerts flow.
        if chance.random() > 0.2:
            known = {alert["id"] for alert in alerts}
            drone.until(lambda known=known: alerts and alerts[-1]["id"] not in known, photograph)
        due = time.monotonic() + chance.uniform(0, 0.8)
        drone.until(lambda due=due: time.monotonic() > due, photograph)
        assert inspector.end(signal.SIGKILL) == -signal.SIGKILL, inspector.output
        used_mib.append(shutil.disk_usage(SHARED_MEMORY).used // MIB)
        if alerts:
            with Store(drone.folder) as store:
                stored = {alert["id"]: alert["properties"] for alert in store.alerts()}
            for alert in alerts:
                assert stored[alert["id"]]["revision"] >= alert["properties"]["revision"]
            assert all((drone.folder / about["evidence"]["crop"]).stat().st_size for about in stored.values())
            alerts[:] = {alert["id"]: alert for alert in alerts}.values()
    record_property(
        f"{KILLS} kills at random moments",
        f"the store opened each time, with all {len(alerts)} alerts sent and their evidence;"
        f" `/dev/shm` held {used_mib[0]} MiB after the first kill and at most {max(used_mib)}",
    )
    assert max(used_mib) < used_mib[0] + 64


def test_the_camera_vanishes_and_returns_at_another_size(drone, record_property):
    drone.inspector()
    drone.show(telemetry=True)
    drone.node.destroy_publisher(drone.publishers.pop("/camera/image_raw"))
    drone.until(lambda: "have stopped" in drone.diagnoses().get("camera", ""))
    diagnosis = drone.diagnoses()["camera"].partition(" on ")[0]
    drone.advertise("/camera/image_raw", Image)
    assert drone.show(drone.picture(size=(1280, 960)), telemetry=True).detections
    drone.fly(lambda: "camera" not in drone.diagnoses(), telemetry=True)
    record_property("The camera vanishes and returns at another size", f'"{diagnosis}", then detections again')


def test_gnss_drops_out(drone, record_property):
    drone.inspector()
    drone.fly(lambda: drone.counters().get("posed_frames"), telemetry=True)

    def without_fix():
        drone.publish(*drone.writer.messages(FixLost(drone.stamp_ns))[0])
        drone.publish("/camera/image_raw", drone.frame())

    drone.until(lambda: "no fix" in drone.diagnoses().get("position", ""), without_fix)
    diagnosis = drone.diagnoses()["position"]
    drone.fly(lambda: "position" not in drone.diagnoses(), telemetry=True)
    record_property("GNSS drops out", f'"{diagnosis}", then positions again')


def test_time_jumps_back(drone, record_property):
    inspector = drone.inspector()
    start_ns, picture = drone.stamp_ns, drone.picture(defect=True)
    drone.fly(lambda: drone.counters().get("frames", 0) > 50, picture, telemetry=True)
    drone.stamp_ns, frames = start_ns, drone.counters()["frames"]
    diagnosis = drone.fly(lambda: drone.diagnoses().get("time"), picture, telemetry=True)
    drone.fly(lambda: drone.counters()["frames"] > frames + 40, picture, telemetry=True)
    assert inspector.end() == 0
    record_property("Time jumps back", f'"{diagnosis}"; {len(drone.findings())} finding for one defect')
    assert len(drone.findings()) == 1


@pytest.fixture
def small_disk(drone):
    drone.folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", drone.folder], check=True)
    yield drone.folder
    subprocess.run(["umount", "--lazy", drone.folder], check=True)


def test_the_disk_fills(drone, small_disk, record_property):
    inspector = drone.inspector()
    alerts = drone.alerts()
    with suppress(OSError):
        (small_disk / "ballast").write_bytes(bytes(64 * MIB))
    drone.fly(lambda: alerts and "disk" in drone.diagnoses(), drone.picture(defect=True))
    (small_disk / "ballast").unlink()
    drone.fly(lambda: alerts[-1]["properties"]["evidence"], drone.picture(defect=True))
    assert inspector.end() == 0
    [finding] = drone.findings()
    assert (small_disk / finding["properties"]["evidence"]["crop"]).is_file()
    record_property("The disk fills", "diagnosed; the alert went out at once, and was stored when there was room again")
