"""The real player, on a simulated line whose plan is in PLAN, with blank pictures."""

import json
import os
import sys
from functools import partial

from insulator_inspect.ros import entry
from insulator_inspect.sim import flight

if __name__ == "__main__":
    flight.SimulatedFlight = partial(flight.SimulatedFlight, render=False, **json.loads(os.environ["PLAN"]))
    sys.exit(entry.player())
