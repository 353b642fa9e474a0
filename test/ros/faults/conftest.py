"""`make faults`: long and rough trials, in network and mount namespaces of their own. Prints a table."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

GROUND = "ground"


class Radio(subprocess.Popen):
    def __init__(self):
        script = Path(__file__).with_name("radio.py")
        super().__init__([sys.executable, script, GROUND], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert self.stdout.readline() == "up\n"
        # With a /dev/shm of its own, as another computer would have.
        self.on_the_ground = [
            "ip",
            "netns",
            "exec",
            GROUND,
            "sh",
            "-c",
            'mount -t tmpfs tmpfs /dev/shm && exec "$@"',
            "-",
        ]

    def set(self, loss=0.0, megabits=100):
        print(loss, file=self.stdin, flush=True)
        shaping = f"tc qdisc replace dev air root tbf rate {megabits}mbit burst 64k latency 200ms"
        subprocess.run(shaping.split(), check=True)


@pytest.fixture(scope="session")
def radio():
    if os.environ.get("FAULTS_UNSHARED") != "1":
        pytest.exit("run these with `make faults`, which gives them namespaces of their own")
    for command in (
        "mount -t tmpfs tmpfs /run",
        "mount -t tmpfs tmpfs /dev/shm",
        "ip link set lo up",
        f"ip netns add {GROUND}",
    ):
        subprocess.run(command.split(), check=True)
    with Radio() as radio:
        yield radio


@pytest.fixture(scope="session")
def environment(radio, environment):
    """Nothing but the simulated ground station can be reached from here, so discovery may leave the host."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"
    return environment | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}


def pytest_terminal_summary(terminalreporter):
    reports = [report for outcome in ("passed", "failed") for report in terminalreporter.stats.get(outcome, [])]
    rows = [(*row, report.outcome) for report in reports for row in report.user_properties]
    if rows:
        for cells in ("Trial", "Result", "Verdict"), ("---",) * 3, *rows:
            terminalreporter.write_line(f"| {' | '.join(cells)} |")
