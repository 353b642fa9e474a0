"""`python -m insulator_inspect.ros inspector|player [ROS arguments]`, where the scripts are not on PATH."""

import sys

from insulator_inspect.ros import entry

if __name__ == "__main__":
    sys.exit({"inspector": entry.inspector, "player": entry.player}[sys.argv.pop(1)]())
