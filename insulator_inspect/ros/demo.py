"""`make demo`: the simulated line through the real nodes, for a machine without `ros2 launch`."""

from __future__ import annotations

import os
import random
import subprocess
import sys
import time

from insulator_inspect.ros.names import default_folder
from insulator_inspect.sim.bag import write_towers
from insulator_inspect.sim.flight import SimulatedFlight


def main() -> int:
    flight, folder = SimulatedFlight(), default_folder("demo")
    folder.mkdir(parents=True)
    write_towers(flight, folder / "towers.csv")
    planted = [string for string in flight.truth if string.defects]
    print(f"Flying past {len(flight.truth)} simulated strings. These {len(planted)} have planted defects:")
    for string in planted:
        place = f"{string.latitude:.6f}, {string.longitude:.6f}"
        print(f"  {' and '.join(string.defects)} on tower {string.tower} at {place}", flush=True)

    # A domain of its own on this machine alone: the made-up positions must reach no real robot.
    os.environ.update(
        ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST",
        ROS_DOMAIN_ID=str(random.randint(50, 100)),
        RCUTILS_CONSOLE_OUTPUT_FORMAT="{message}",
        RCUTILS_LOGGING_USE_STDOUT="1",
        RCUTILS_LOGGING_BUFFERED_STREAM="0",
    )
    os.environ.pop("ROS_STATIC_PEERS", None)
    with (
        _start("inspector", f"output_dir:={folder}", f"towers:={folder / 'towers.csv'}") as inspector,
        _start("player", "lockstep:=true", "rate:=0") as player,
    ):
        try:
            while player.poll() is None and inspector.poll() is None:
                time.sleep(0.1)
        except KeyboardInterrupt:
            print("Stopping")
        finally:
            player.terminate()
            inspector.terminate()
    return inspector.returncode or player.returncode


def _start(executable: str, *parameters: str) -> subprocess.Popen[bytes]:
    flags = [word for parameter in parameters for word in ("-p", parameter)]
    return subprocess.Popen([sys.executable, "-m", __package__, executable, "--ros-args", *flags])


if __name__ == "__main__":
    sys.exit(main())
