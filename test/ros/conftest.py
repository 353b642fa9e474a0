"""A test plays the camera, the autopilot and the ground station; the nodes run in processes of their own."""

import itertools
import json
import os
import random
import re
import shlex
import signal
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from insulator_inspect.core.telemetry import Attitude, Calibration, Fix

collect_ignore_glob = [] if find_spec("rclpy") else ["test_*.py"]

ROOT = Path(__file__).resolve().parents[2]
PATIENCE_S = 60
SECOND = 10**9
_numbers = itertools.count()


@pytest.fixture(scope="session")
def environment():
    """For this process and its children: a domain of their own, on this machine alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROS_DOMAIN_ID", str(random.randint(1, 100)))
        patch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
        if os.environ.get("ROS_DISTRO") == "humble":
            patch.setenv("ROS_LOCALHOST_ONLY", "1")
        patch.delenv("ROS_STATIC_PEERS", raising=False)
        patch.setenv("ROS_PYTHON_CHECK_FIELDS", "1")
        patch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
        yield dict(os.environ)


@pytest.fixture(scope="session")
def node(environment):
    from insulator_inspect.ros.entry import running_node

    with running_node("test", segment_mib=64) as node:
        yield node


@pytest.fixture
def new_drone(node, environment, tmp_path):
    drones = []

    def make():
        drones.append(Drone(node, environment, tmp_path))
        return drones[-1]

    yield make
    for drone in drones:
        drone.close()


@pytest.fixture
def drone(new_drone):
    return new_drone()


@pytest.fixture(scope="session")
def examples():
    def examples(page, start):
        """The words of each line of shell in a page of the manual that starts so."""
        blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL)
        return [shlex.split(line) for block in blocks for line in block.splitlines() if line.startswith(start)]

    return examples


class Process(subprocess.Popen):
    def __init__(self, command, log, **options):
        self._log = log
        with log.open("w") as file:
            super().__init__(list(map(str, command)), stdout=file, stderr=file, start_new_session=True, **options)

    @property
    def output(self):
        return self._log.read_text()

    def end(self, number=signal.SIGINT):
        self.send_signal(number)
        return self.wait(PATIENCE_S)


class Drone:
    """Everything of one test, in a ROS namespace of its own."""

    def __init__(self, node, environment, folder):
        from insulator_inspect.ros.messages import message_writer

        self.node, self.environment, self.cwd = node, environment, folder
        self.namespace = f"/drone_{os.getpid()}_{next(_numbers)}"
        self.folder = folder / "inspection"
        self.writer = message_writer()
        self.stamp_ns = 1_800_000_000 * SECOND
        self.processes, self.publishers, self.subscriptions = [], {}, []
        self.detections = self.listen("insulator_inspect/detections", "vision_msgs/msg/Detection2DArray")
        self._diagnostics = self.listen("diagnostics", "diagnostic_msgs/msg/DiagnosticArray")

    def run(self, *command, **variables):
        log = self.cwd / f"{next(_numbers)}.log"
        self.processes.append(Process(command, log, cwd=self.cwd, env=self.environment | variables))
        return self.processes[-1]

    def start(self, executable, variables=None, *arguments, **parameters):
        rigged = variables and "RIG" in variables
        program = (
            [Path(__file__).with_name("rigged_inspector.py")] if rigged else ["-m", "insulator_inspect.ros", executable]
        )
        flags = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
        arguments = ["--ros-args", "-r", f"__ns:={self.namespace}", *arguments, *flags]
        return self.run(sys.executable, *program, *arguments, **variables or {})

    def inspector(self, variables=None, **parameters):
        """With the colour detector unless `variables` say otherwise. Returns once it runs."""
        variables = {"RIG": "colours"} if variables is None else variables
        process = self.start("inspector", variables, **{"output_dir": self.folder} | parameters)
        self.until(lambda: "Inspecting into" in process.output)
        return process

    def listen(self, topic, type_name, qos=1000):
        from insulator_inspect.ros.subscriptions import message_class

        heard = []
        name = f"{self.namespace}/{topic}"
        self.subscriptions.append(
            self.node.create_subscription(message_class(type_name), name, lambda m: heard.append(m), qos)
        )
        return heard

    def alerts(self):
        """A list that fills with the alerts, earlier ones included."""
        from std_msgs.msg import String

        from insulator_inspect.ros.subscriptions import latched

        heard = []
        topic = f"{self.namespace}/insulator_inspect/alerts"
        self.subscriptions.append(
            self.node.create_subscription(String, topic, lambda m: heard.append(json.loads(m.data)), latched(10_000))
        )
        return heard

    def advertise(self, topic, kind, qos=10):
        if topic in self.publishers:
            self.node.destroy_publisher(self.publishers[topic])
        self.publishers[topic] = self.node.create_publisher(kind, self.namespace + topic, qos)

    def publish(self, topic, message):
        if topic not in self.publishers:
            self.advertise(topic, type(message))
        self.publishers[topic].publish(message)

    @staticmethod
    def picture(string=True, defect=False, size=(640, 480)):
        picture = np.random.default_rng(0).integers(100, 140, (size[1], size[0], 3), np.uint8)
        if string:
            picture[100:400, 300:360] = 0, 255, 0
        if defect:
            picture[200:240, 310:350] = 0, 0, 255
        return picture

    def frame(self, picture=None, jpeg=False):
        self.stamp_ns += SECOND // 10
        convert = self.writer.jpeg if jpeg else self.writer.image
        return convert(self.picture() if picture is None else picture, self.writer.header(self.stamp_ns, "lens"))

    def send_telemetry(self, offset_s=0):
        from insulator_inspect.core.frame import Frame

        stamp_ns = self.stamp_ns + SECOND // 10 + offset_s * SECOND
        lens = Calibration(640, 480, np.array([[600, 0, 320], [0, 600, 240], [0, 0, 1.0]]))
        info = self.writer.messages(Frame(np.zeros((1, 1, 3), np.uint8), stamp_ns, "", calibration=lens))[:1]
        events = Fix(stamp_ns, 47.0, 8.0, 500.0, "ellipsoid", 0.02, 0.03), Attitude(stamp_ns, np.eye(3))
        for topic, message in [*info, *(pair for event in events for pair in self.writer.messages(event))]:
            self.publish(topic, message)

    def fly(self, done, picture=None, telemetry=False, jpeg=False):
        """Publish frames until `done()`."""

        def step():
            if telemetry:
                self.send_telemetry()
            self.publish("/camera/image_raw" + "/compressed" * jpeg, self.frame(picture, jpeg))

        return self.until(done, step)

    def show(self, picture=None, **options):
        """The answer to a new frame."""
        start_ns = self.stamp_ns

        def answer():
            stamp = self.detections and self.detections[-1].header.stamp
            return stamp and stamp.sec * SECOND + stamp.nanosec > start_ns and self.detections[-1]

        return self.fly(answer, picture, **options)

    def until(self, done, step=None, period_s=0.05):
        import rclpy

        deadline, due = time.monotonic() + PATIENCE_S, 0
        while not (result := done()):
            if time.monotonic() > deadline:
                state = [process.output for process in self.processes] + [str(self.diagnoses())]
                pytest.fail("waited in vain\n" + "\n".join(state))
            if step and time.monotonic() > due:
                due = time.monotonic() + period_s
                step()
            rclpy.spin_once(self.node, timeout_sec=0.01)
        return result

    def diagnoses(self):
        """The latest problems, by name."""
        statuses = self._diagnostics[-1].status if self._diagnostics else []
        return {status.name.partition(": ")[2]: status.message for status in statuses if status.level != b"\0"}

    def counters(self):
        return {pair.key: int(pair.value) for report in self._diagnostics[-1:] for pair in report.status[0].values}

    def call(self, service, kind, **fields):
        client = self.node.create_client(kind, f"{self.namespace}/insulator_inspect/{service}")
        self.until(client.service_is_ready)
        # A first request can overtake the discovery of its reply topic.
        futures = []
        self.until(
            lambda: any(f.done() for f in futures), lambda: futures.append(client.call_async(kind.Request(**fields))), 2
        )
        self.node.destroy_client(client)
        return next(future.result() for future in futures if future.done())

    def findings(self, folder=None):
        return json.loads(((folder or self.folder) / "findings.geojson").read_text())["features"]

    def close(self):
        for process in self.processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGINT)
                try:
                    process.wait(20)
                except subprocess.TimeoutExpired:
                    os.killpg(process.pid, signal.SIGKILL)
                    process.wait()
        for publisher in self.publishers.values():
            self.node.destroy_publisher(publisher)
        for subscription in self.subscriptions:
            self.node.destroy_subscription(subscription)
