"""The launch files under the real `ros2 launch`, wherever it and this package are in the sourced workspace."""

import os
import re
import signal

import cv2
import pytest

pytest.importorskip("launch_ros")
pytest.importorskip("ros2launch")

from insulator_inspect.inspection.store import Store
from insulator_inspect.sim.flight import SimulatedFlight


def launch(drone, name, *arguments):
    command = ["ros2", "launch", "insulator_inspect", f"{name}.launch.py", f"namespace:={drone.namespace}"]
    return drone.run(*command, *arguments)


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


def test_sim_names_the_tower_of_each_planted_defect(drone):
    process = launch(drone, "sim", "rate:=0", f"output_dir:={drone.folder}")
    assert process.wait(600) == 0
    planted = sorted(string.tower for string in SimulatedFlight().truth if string.defects)
    assert sorted(finding["properties"]["tower"] for finding in drone.findings()) == planted


@pytest.mark.parametrize(
    ("name", "argument"),
    [("detect", "model:=absent.onnx"), ("detect", "params_file:=absent.yaml"), ("replay", "bag:=absent.mcap")],
)
def test_a_launch_that_cannot_work_ends_with_a_failure(drone, name, argument):
    process = launch(drone, name, argument)
    assert process.wait(60) == 1
    assert argument.partition(":=")[2] in process.output
