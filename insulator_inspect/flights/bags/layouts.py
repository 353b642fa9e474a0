"""Fields of the autopilots' and cameras' own message types, for Humble's SQLite bags, which hold no definitions.

PX4 changes layouts under the same name. Those of 1.14, 1.15 and 1.16 to 1.17 differ in size, which tells them apart.
"""

_PX4_STAMPS = "uint64 timestamp timestamp_sample"
_GLOBAL = f"{_PX4_STAMPS}; float64 lat lon; float32 alt alt_ellipsoid"
_GLOBAL_END = "float32 eph epv terrain_alt; bool terrain_alt_valid dead_reckoning"
_LOCAL = (
    f"{_PX4_STAMPS}; bool xy_valid z_valid v_xy_valid v_z_valid; float32 x y z; float32[2] delta_xy;"
    "uint8 xy_reset_counter; float32 delta_z; uint8 z_reset_counter; float32 vx vy vz z_deriv; float32[2] delta_vxy;"
    "uint8 vxy_reset_counter; float32 delta_vz; uint8 vz_reset_counter; float32 ax ay az heading"
)
_HEADING = "float32 delta_heading; uint8 heading_reset_counter; bool heading_good_for_control"
_HEADING_1_15 = f"float32 heading_var unaided_heading; {_HEADING}; float32 tilt_var"
_ORIGIN = "bool xy_global z_global; uint64 ref_timestamp; float64 ref_lat ref_lon; float32 ref_alt"
_BOTTOM = "float32 dist_bottom; bool dist_bottom_valid"
_BOTTOM_1_16 = (
    "bool dist_bottom_valid; float32 dist_bottom dist_bottom_var delta_dist_bottom; uint8 dist_bottom_reset_counter"
)
_LOCAL_END = (
    "uint8 dist_bottom_sensor_bitfield; float32 eph epv evh evv; bool dead_reckoning; float32 vxy_max vz_max hagl_min"
)
_RATES = "float32 angular_velocity_x angular_velocity_y angular_velocity_z; uint32 failure_flags"
_GIMBAL = f"uint64 timestamp; uint8 target_system target_component; uint16 device_flags; float32[4] q; {_RATES}"

_LAYOUTS = {
    "px4_msgs/msg/VehicleGlobalPosition": (
        f"{_GLOBAL}; float32 delta_alt; uint8 lat_lon_reset_counter alt_reset_counter; {_GLOBAL_END}",
        f"{_GLOBAL}; bool lat_lon_valid alt_valid; float32 delta_alt delta_terrain;"
        f"uint8 lat_lon_reset_counter alt_reset_counter terrain_reset_counter; {_GLOBAL_END}",
    ),
    "px4_msgs/msg/VehicleLocalPosition": (
        f"{_LOCAL}; {_HEADING}; {_ORIGIN}; {_BOTTOM}; {_LOCAL_END} hagl_max",
        f"{_LOCAL}; {_HEADING_1_15}; {_ORIGIN}; {_BOTTOM}; {_LOCAL_END} hagl_max",
        f"{_LOCAL}; {_HEADING_1_15}; {_ORIGIN}; {_BOTTOM_1_16}; {_LOCAL_END} hagl_max_z hagl_max_xy",
    ),
    "px4_msgs/msg/VehicleAttitude": (f"{_PX4_STAMPS}; float32[4] q delta_q_reset; uint8 quat_reset_counter",),
    "px4_msgs/msg/VehicleOdometry": (
        f"{_PX4_STAMPS}; uint8 pose_frame; float32[3] position; float32[4] q; uint8 velocity_frame;"
        "float32[3] velocity angular_velocity position_variance orientation_variance velocity_variance;"
        "uint8 reset_counter; int8 quality",
    ),
    "px4_msgs/msg/GimbalDeviceAttitudeStatus": (
        f"{_GIMBAL}; bool received_from_mavlink",
        f"{_GIMBAL}; float32 delta_yaw delta_yaw_velocity; uint8 gimbal_device_id; bool received_from_mavlink",
    ),
    "mavros_msgs/msg/GimbalDeviceAttitudeStatus": (
        f"std_msgs/Header header; uint8 target_system target_component; uint16 flags;"
        f"geometry_msgs/Quaternion q; {_RATES}",
    ),
    "geographic_msgs/msg/GeoPoseStamped": (
        "std_msgs/Header header; GeoPose pose;"
        "MSG: geographic_msgs/GeoPose; GeoPoint position; geometry_msgs/Quaternion orientation;"
        "MSG: geographic_msgs/GeoPoint; float64 latitude longitude altitude",
    ),
    "foxglove_msgs/msg/CompressedVideo": (
        "builtin_interfaces/Time timestamp; string frame_id; uint8[] data; string format",
    ),
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket": (
        "std_msgs/Header header; int32 width height; string encoding; uint64 pts; uint8 flags;"
        "bool is_bigendian; uint8[] data",
    ),
}


def known_definitions(type_name: str) -> list[str]:
    """In the syntax of a `.msg` file."""
    definitions = []
    for layout in _LAYOUTS.get(type_name, ()):
        lines = [f"{kind} {name}" for kind, *names in map(str.split, layout.split(";")) for name in names]
        definitions.append("\n".join(lines).replace("MSG:", f"{'=' * 80}\nMSG:"))
    return definitions
