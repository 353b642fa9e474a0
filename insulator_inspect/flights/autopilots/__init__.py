"""Each autopilot's topics and conventions, written once for live topics and bags."""

from insulator_inspect.flights.autopilots.ardupilot import ARDUPILOT
from insulator_inspect.flights.autopilots.dji import DJI
from insulator_inspect.flights.autopilots.mavros import MAVROS
from insulator_inspect.flights.autopilots.plain import PLAIN
from insulator_inspect.flights.autopilots.px4 import PX4

AUTOPILOTS = (PX4, ARDUPILOT, DJI, MAVROS)

__all__ = ["AUTOPILOTS", "PLAIN"]
