"""How detections become findings."""

from dataclasses import dataclass

from insulator_inspect.core.settings.base import SettingsGroup, setting


@dataclass(frozen=True)
class InspectionSettings(SettingsGroup):
    towers: str = setting("", "The utility's tower list: CSV, KML, KMZ or GeoJSON")
    tower_radius_m: float = setting(25.0, "How far from its tower's listed position a string may hang", (1, 200))
    string_length_m: float = setting(
        0.0, "A typical string's length, to judge distance by size; 0 learns it from triangulated ones", (0, 20)
    )

    calibration: str = setting("", "A ROS camera calibration file (YAML), used instead of the flight's own")
    field_of_view_deg: float = setting(
        0.0, "The horizontal field of view, used where there is no measured calibration; 0 is unknown", (0, 170)
    )
    mount_yaw_deg: float = setting(0.0, "A fixed camera's turn to the right of the vehicle's nose", (-360, 360))
    mount_pitch_deg: float = setting(0.0, "A fixed camera's tilt upwards; -90 looks straight down", (-180, 180))
    mount_roll_deg: float = setting(0.0, "A fixed camera's roll, right side down", (-180, 180))
    fixed_mount: bool = setting(False, "Trust the mount angles even if all are 0: the camera looks along the nose")
    time_offset_s: float = setting(
        0.0, "Added to each frame's stamp to put it on the clock of the poses", (-1e10, 1e10), live=True
    )
    position_std_m: float = setting(1.5, "Standard deviation of positions whose source states none", (0.001, 100))
    heading_std_deg: float = setting(3.0, "Standard deviation of headings whose source states none", (0.01, 45))

    looks_per_frame: int = setting(1, "Strings that get a close look in one video frame, at most", (1, 100), live=True)
    still_score: float = setting(
        0.0,
        "Lowest score at which one photo alone confirms a defect; 0 takes all that the model reports",
        (0, 1),
        live=True,
    )
    severity_critical: str = setting(
        "missing_disc>=3", "Defects that make a finding critical, as 'label>=count, ...'; 'any' counts all", live=True
    )
    severity_high: str = setting("missing_disc, broken>=2", "Defects that make its severity high", live=True)
    severity_medium: str = setting("broken, any>=3", "Defects that make it medium; the rest are low", live=True)
