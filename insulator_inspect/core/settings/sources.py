"""Where frames and poses come from, live and in bags."""

from dataclasses import dataclass

from insulator_inspect.core.settings.base import SettingsGroup, setting


@dataclass(frozen=True)
class SourceSettings(SettingsGroup):
    image_topic: str = setting("", "The camera's Image or CompressedImage topic; empty finds it")
    camera_info_topic: str = setting("", "The camera's CameraInfo topic; empty takes the one beside the camera")
    position_topic: str = setting("", "A NavSatFix, GeoPoseStamped or PX4 position topic; empty finds it")
    attitude_topic: str = setting("", "An Imu, PoseStamped, Odometry or QuaternionStamped topic; empty finds it")
    gimbal_topic: str = setting("", "The gimbal's attitude topic; empty finds it, or else uses /tf")
    range_topic: str = setting("", "A Range topic that measures along the camera's axis; empty finds it")
    body_frame: str = setting("base_link", "The vehicle's frame in /tf, with or without its prefix")
    magnetic_declination_deg: float = setting(
        0.0, "Magnetic north, in degrees east of true north; corrects an Imu that is not an autopilot's", (-180, 180)
    )
    utc_offset_h: float = setting(
        0.0, "The camera clock's time zone, for photos and subtitles that name none", (-12, 14)
    )
