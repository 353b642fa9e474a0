"""The launch files under the real `ros2 launch`, wherever it is installed."""

import os
import re
import signal
import sys

import cv2
import pytest

pytest.importorskip("launch_ros")
pytest.importorskip("ros2launch")

from insulator_inspect.inspection.store import Store
from insulator_inspect.sim.flight import SimulatedFlight


def launch(drone, name, *arguments):
    ros2 = [sys.executable, "-c", "import sys, ros2cli.cli; sys.exit(ros2cli.cli.main())"]
    arguments = "insulator_inspect", f"{name}.launch.py", f"namespace:={drone.namespace}", *arguments
    # `make env` installs the package in the virtual environment, which nothing has sourced.
    prefixes = os.pathsep.join(filter(None, [os.environ.get("AMENT_PREFIX_PATH"), sys.prefix]))
    return drone.run(*ros2, "launch", *arguments, AMENT_PREFIX_PATH=prefixes)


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
