"""`python -m insulator_inspect.ros inspector|player [ROS arguments]`, where the scripts are not on PATH."""

import sys

from insulator_inspect.ros import entry

if __name__ == "__main__":
    if sys.argv[1:2] not in (["inspector"], ["player"]):
        sys.exit(f"usage: {__doc__}")
    sys.exit(getattr(entry, sys.argv.pop(1))())
