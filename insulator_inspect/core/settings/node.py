"""What only the live nodes need."""

from dataclasses import dataclass

from insulator_inspect.core.settings.base import SettingsGroup, setting
from insulator_inspect.core.settings.sources import SourceSettings


@dataclass(frozen=True)
class NodeSettings(SettingsGroup):
    output_dir: str = setting("", "The inspection folder; an existing one is resumed; empty starts one in inspections/")
    annotated_side_px: int = setting(960, "The longer side of the annotated pictures", (160, 4096), live=True)
    annotated_rate_hz: float = setting(10.0, "Annotated pictures a second, at most", (0.1, 60), live=True)
    mavlink_address: str = setting("", "HOST[:PORT] to which alerts go as MAVLink text over UDP; empty sends none")
    mavlink_system_id: int = setting(1, "The vehicle's MAVLink system ID", (1, 255))
    mavlink_interval_s: float = setting(3.0, "The least time between two MAVLink texts", (0, 600))


@dataclass(frozen=True)
class PlayerSettings(SourceSettings):
    flight: str = setting("sim", "A bag, photo folder or video; `sim` flies the simulated line")
    seed: int = setting(0, "Which simulated line to fly", (0, 2**31))
    rate: float = setting(1.0, "Speed as a multiple of real time; 0 plays as fast as possible", (0, 1000))
    lockstep: bool = setting(False, "Wait for the inspector to answer each frame, so that none is dropped")
    compressed: bool = setting(False, "Publish JPEG frames instead of raw ones")
