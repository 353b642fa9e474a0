import sys

import pytest
import yaml
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from std_srvs.srv import SetBool

from insulator_inspect.core.settings import Settings
from insulator_inspect.ros.subscriptions import message_class


def change(drone, name, value):
    return drone.call(
        "set_parameters", SetParameters, parameters=[Parameter(name, value=value).to_parameter_msg()]
    ).results[0]


def test_parameters_are_described_checked_and_applied_in_flight(drone):
    inspector = drone.inspector(min_scor=0.5, time_offset_s=0)
    assert "did you mean min_score?" in drone.until(lambda: drone.diagnoses().get("parameters"))
    assert "min_scor is not a parameter" in inspector.output
    described = drone.call("describe_parameters", DescribeParameters, names=list(Settings.specs())).descriptors
    assert [each.description for each in described] == [spec.help for spec in Settings.specs().values()]

    for name, value in (
        ("min_score", 1.5),
        ("min_score", 2),
        ("min_score", "high"),
        ("model", "other"),
        ("severity_high", ">>"),
    ):
        assert not change(drone, name, value).successful
    assert drone.show().detections
    assert change(drone, "min_score", 1).successful
    assert not drone.show().detections


def test_a_parameter_out_of_range_stops_the_start(drone):
    inspector = drone.start("inspector", min_score=7.0)
    assert inspector.wait(60) == 2
    assert inspector.output == "error: min_score must be from 0 to 1, not 7.0\n"


def test_nothing_is_inspected_while_paused(drone):
    drone.inspector()
    drone.show()
    assert drone.call("pause", SetBool, data=True).success
    drone.until(lambda: "paused" in drone.diagnoses().get("inspection", ""))
    before = drone.counters()
    drone.fly(lambda: drone.counters()["received"] > before["received"] + 5)
    assert drone.counters()["frames"] == before["frames"]
    drone.call("pause", SetBool, data=False)
    assert drone.show().detections


def test_the_calls_in_the_manual_are_accepted(drone, examples):
    """Made as `ros2 service call` and `ros2 param set` make them; the wheels have neither."""
    [[*_, service, type_name, request]] = examples("topics.md", "ros2 service call /insulator_inspect/")
    [[*_, name, value]] = examples("topics.md", "ros2 param set /insulator_inspect ")
    drone.inspector()
    answer = drone.call(service.rpartition("/")[2], message_class(type_name), **yaml.safe_load(request))
    assert (answer.success, answer.message) == (True, "paused")
    assert change(drone, name, yaml.safe_load(value)).successful


@pytest.mark.parametrize(
    "command",
    [
        ["insulator_inspect.ros", "inspector", "--ros-args", "--params-file", "absent.yaml"],
        ["insulator_inspect.ros", "player", "--ros-args", "--misspelt"],
        ["insulator_inspect", "doctor", "--namespace", "drone-1"],
    ],
)
def test_what_ros_itself_refuses_is_named_without_a_traceback(drone, command):
    process = drone.run(sys.executable, "-m", *command)
    assert process.wait(60) != 0
    assert "Traceback" not in process.output
    assert process.output.splitlines()[-1].startswith("error: ")
    assert command[-1] in process.output.splitlines()[-1]
