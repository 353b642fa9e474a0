"""Inspect the simulated line. The launch ends with the flight."""

import atexit
from pathlib import Path
from tempfile import TemporaryDirectory

from launch.actions import DeclareLaunchArgument

from insulator_inspect.ros import launching
from insulator_inspect.sim.bag import write_towers
from insulator_inspect.sim.flight import SimulatedFlight


def generate_launch_description():
    scratch = TemporaryDirectory(prefix="simulated-line-")
    atexit.register(scratch.cleanup)

    def nodes(context):
        towers = Path(scratch.name, "towers.csv")
        write_towers(SimulatedFlight(int(context.launch_configurations["seed"])), towers)
        return launching.playback(context, "sim", towers=context.launch_configurations["towers"] or str(towers))

    return launching.describe(
        nodes,
        DeclareLaunchArgument("seed", default_value="0", description="Which simulated line to fly"),
        DeclareLaunchArgument("rate", default_value="1", description="Times real time; 0 is as fast as possible"),
    )
