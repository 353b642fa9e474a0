"""The utility's tower list, from CSV, KML, KMZ or GeoJSON."""

from insulator_inspect.geo.towers.places import Tower
from insulator_inspect.geo.towers.reader import read_towers

__all__ = ["Tower", "read_towers"]
