import json
import statistics
import sys
import time
from pathlib import Path

import pytest

from insulator_inspect.inspection.store import Store

PERIOD_S = 1 / 15


def ground_station(drone, radio, topic):
    script = Path(__file__).parents[1] / "ground_station.py"
    station = drone.run(
        *radio.on_the_ground, sys.executable, script, topic := f"{drone.namespace}/insulator_inspect/{topic}"
    )
    drone.until(lambda: drone.node.count_subscribers(topic))
    return station


def fly(drone, seconds):
    """A new defective string every two seconds. Returns each frame's time to its answer."""
    pictures = drone.picture(defect=True, size=(1280, 720)), drone.picture(string=False, size=(1280, 720))
    delays_ms = []
    for number in range(round(seconds / PERIOD_S)):
        if number % 30 == 0:  # Without poses, the same box in the same view would be the same string.
            pictures[0][:, 400:] = 20 + 4 * (len(drone.detections) // 30 % 55)
        frame = drone.frame(pictures[number % 30 >= 8])
        start = time.monotonic()
        drone.publish("/camera/image_raw", frame)
        drone.until(lambda frame=frame: drone.detections[-1].header == frame.header)
        delays_ms.append(1e3 * (time.monotonic() - start))
        time.sleep(max(0, start + PERIOD_S - time.monotonic()))
    return delays_ms


def test_the_ground_ends_with_every_finding(drone, radio, record_property):
    radio.set()
    drone.inspector()
    drone.show()
    station = ground_station(drone, radio, "alerts")
    delays_ms = []
    for loss, seconds in (0.2, 30), (1.0, 60), (0.2, 10):
        radio.set(loss)
        delays_ms += fly(drone, seconds)
    landed = time.monotonic()

    def revisions(alerts):
        return {alert["id"]: alert["properties"]["revision"] for alert in alerts}

    def is_level():
        heard = [json.loads(line) for line in station.output.splitlines(keepends=True) if line.endswith("}\n")]
        with Store(drone.folder) as store:
            return revisions(heard) == revisions(store.alerts()) and len(revisions(heard))

    count = drone.until(is_level)
    record_property(
        "20% of packets lost, with the link cut for a minute in between",
        f"the ground had all {count} findings at their latest revision {time.monotonic() - landed:.0f} s after the"
        f" last frame; all {len(delays_ms)} frames were answered, the slowest in {max(delays_ms):.0f} ms",
    )
    assert count > 40
    assert max(delays_ms) < 500


@pytest.mark.parametrize("topic", ["annotated/compressed", "annotated"])
def test_a_viewer_behind_a_slow_link_does_not_slow_detection(drone, radio, record_property, topic):
    radio.set(megabits=5)
    drone.inspector()
    drone.show()
    alone_ms = fly(drone, 10)
    viewer = ground_station(drone, radio, topic)
    watched_ms = fly(drone, 20)
    record_property(
        f"A viewer of `~/{topic}` behind 5 Mbit/s",
        f"median answer {statistics.median(watched_ms):.1f} ms and slowest {max(watched_ms):.0f} ms, against"
        f" {statistics.median(alone_ms):.1f} and {max(alone_ms):.0f} ms unwatched;"
        f" {len(viewer.output.splitlines())} pictures arrived in 20 s",
    )
    assert max(watched_ms) < 100
    assert statistics.median(watched_ms) < 1.5 * statistics.median(alone_ms)


def test_the_camera_may_be_on_another_host(drone, radio, record_property):
    radio.set()
    drone.inspector()
    parameters = ["-r", f"__ns:={drone.namespace}", "-p", "compressed:=true"]
    drone.run(*radio.on_the_ground, sys.executable, "-m", "insulator_inspect.ros", "player", "--ros-args", *parameters)
    drone.until(lambda: drone.counters().get("posed_frames", 0) >= 150)
    counters = drone.counters()
    record_property(
        "Camera and autopilot on another host, 720p JPEG over 100 Mbit/s",
        f"{counters['frames']} of {counters['received']} frames inspected, with poses",
    )
    assert counters["frames"] > 0.8 * counters["received"]
