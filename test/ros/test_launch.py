"""The launch files under the real `ros2 launch`, wherever it is installed."""

import os
import re
import shlex
import signal
import socket
import sys
from pathlib import Path

import cv2
import pytest

pytest.importorskip("launch_ros")
pytest.importorskip("ros2launch")

from insulator_inspect.inspection.store import Store
from insulator_inspect.ros.transport import shipped_profile
from insulator_inspect.sim.flight import SimulatedFlight

ROS2 = [sys.executable, "-c", "import sys, ros2cli.cli; sys.exit(ros2cli.cli.main())"]
# `make env` installs the package in the virtual environment, which nothing has sourced.
PREFIXES = os.pathsep.join(filter(None, [os.environ.get("AMENT_PREFIX_PATH"), sys.prefix]))


def launch(drone, name, *arguments):
    arguments = "insulator_inspect", f"{name}.launch.py", f"namespace:={drone.namespace}", *arguments
    return drone.run(*ROS2, "launch", *arguments, AMENT_PREFIX_PATH=PREFIXES)


def test_the_launches_in_the_manual_fly(drone, examples):
    (drone.cwd / "towers.csv").write_text("name,latitude,longitude\nT1,47.0,8.0\n")
    lines = [words for page in ("flying.md", "ground-stations.md") for words in examples(page, "ros2 launch")]
    assert [words[2:4] for words in lines] == [["insulator_inspect", "detect.launch.py"]] * 2
    with socket.socket(type=socket.SOCK_DGRAM) as station:
        station.bind(("127.0.0.1", 0))
        given = dict(word.split(":=") for words in lines for word in words[4:])
        assert given.keys() == {"towers", "rviz", "mavlink_address"}
        # RViz needs a screen, and the manual's address is not ours to send to.
        given |= {"rviz": "false", "mavlink_address": f"127.0.0.1:{station.getsockname()[1]}"}
        process = launch(drone, "detect", f"output_dir:={drone.folder}", *map(":=".join, given.items()))
        drone.show()
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 0
    with Store(drone.folder) as store:
        assert [tower.name for tower in store.towers()] == ["T1"]


def test_the_manuals_exports_name_the_shipped_profile(drone):
    pytest.importorskip("ros2pkg")
    manual = (Path(__file__).parents[2] / "docs" / "flying.md").read_text("utf-8")
    [lines] = re.findall(r"```sh\n(profile=.*?)```", manual, re.DOTALL)
    script = f'ros2() {{ {shlex.join(ROS2)} "$@"; }}\n{lines}'
    script += 'cat "$FASTRTPS_DEFAULT_PROFILES_FILE" "$FASTDDS_DEFAULT_PROFILES_FILE"'
    process = drone.run("bash", "-c", script, AMENT_PREFIX_PATH=PREFIXES)
    assert (process.wait(60), process.output) == (0, 2 * shipped_profile().read_text())


def test_detect_restarts_a_killed_inspector_into_the_same_inspection(drone):
    process = launch(drone, "detect", "threads:=1", "min_score:=1")
    drone.show()
    os.kill(int(re.search(r"pid \[(\d+)\]", process.output)[1]), signal.SIGKILL)
    drone.until(lambda: process.output.count("Inspecting into") == 2)
    drone.show()
    os.killpg(process.pid, signal.SIGINT)  # As Ctrl-C does.
    assert process.wait(60) == 0
    assert "Traceback" not in process.output
    [folder] = (drone.cwd / "inspections" / drone.namespace[1:]).iterdir()
    assert (folder / "report.html").is_file()


def test_replay_loses_no_frame_and_ends_with_the_flight(drone):
    (drone.cwd / "photos").mkdir()
    for number in range(5):
        cv2.imwrite(str(drone.cwd / "photos" / f"{number}.jpg"), drone.picture())
    process = launch(drone, "replay", "bag:=photos", "output_dir:=2027")
    assert process.wait(120) == 0
    with Store(drone.cwd / "2027") as store:
        assert store.summary().frames == 5
    assert (drone.cwd / "2027" / "report.html").is_file()


def test_sim_flies_the_whole_line_with_its_towers(drone):
    process = launch(drone, "sim", "rate:=0", "seed:=1", f"output_dir:={drone.folder}")
    assert process.wait(600) == 0
    flight = SimulatedFlight(1)
    with Store(drone.folder) as store:
        assert store.summary().frames == flight.frame_count
        assert [tower.name for tower in store.towers() if tower.state != "unseen"] == [t.name for t in flight.towers]


@pytest.mark.parametrize(
    ("name", "argument"),
    [("detect", "model:=absent.onnx"), ("detect", "params_file:=absent.yaml"), ("replay", "bag:=absent.mcap")],
)
def test_a_launch_that_cannot_work_ends_with_a_failure(drone, name, argument):
    process = launch(drone, name, argument)
    assert process.wait(60) == 1
    assert argument.partition(":=")[2] in process.output
