"""Anything flown, as frames and poses: bags, photos, video and the conventions of autopilots."""

from insulator_inspect.flights.flight import Flight, FlightInfo
from insulator_inspect.flights.opening import open_flight

__all__ = ["Flight", "FlightInfo", "open_flight"]
