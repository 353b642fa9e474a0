"""How detections become findings."""

from dataclasses import dataclass

from insulator_inspect.core.settings.base import SettingsGroup, setting


@dataclass(frozen=True)
class InspectionSettings(SettingsGroup):
    towers: str = setting("", "The utility's tower list: CSV, KML, KMZ or GeoJSON")
    looks_per_frame: int = setting(1, "Strings that get a close look in one video frame, at most", (1, 100), live=True)
