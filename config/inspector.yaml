# Every parameter of the inspector, at its default. Copy this file, change what you need, and launch with
# params_file:=YOURS. A launch argument of the same name overrides the file.
/**:
  ros__parameters:
    # A shipped model's name, or an ONNX file written by `export`.
    model: "default"

    # The runtime; auto takes the fastest that loads (auto, onnxruntime, tensorrt, openvino, torch).
    backend: "auto"

    # auto, cpu or cuda[:N].
    device: "auto"

    # CPU threads for inference; 0 uses every core (0 to 1024).
    threads: 0

    # Lowest score reported, for every label; 0 keeps the model's own thresholds (0 to 1). May be changed in flight.
    min_score: 0.0

    # The camera's Image or CompressedImage topic; empty finds it.
    image_topic: ""

    # The camera's CameraInfo topic; empty takes the one beside the camera.
    camera_info_topic: ""

    # A NavSatFix, GeoPoseStamped or PX4 position topic; empty finds it.
    position_topic: ""

    # An Imu, PoseStamped, Odometry or QuaternionStamped topic; empty finds it.
    attitude_topic: ""

    # The gimbal's attitude topic; empty finds it, or else uses /tf.
    gimbal_topic: ""

    # A Range topic that measures along the camera's axis; empty finds it.
    range_topic: ""

    # The vehicle's frame in /tf, with or without its prefix.
    body_frame: "base_link"

    # Magnetic north, in degrees east of true north; corrects an Imu that is not an autopilot's (-180 to 180).
    magnetic_declination_deg: 0.0

    # The camera clock's time zone, for photos and subtitles that name none (-12 to 14).
    utc_offset_h: 0.0

    # The utility's tower list: CSV, KML, KMZ or GeoJSON.
    towers: ""

    # How far from its tower's listed position a string may hang (1 to 200).
    tower_radius_m: 25.0

    # A typical string's length, to judge distance by size; 0 learns it from triangulated ones (0 to 20).
    string_length_m: 0.0

    # A ROS camera calibration file (YAML), used instead of the flight's own.
    calibration: ""

    # The horizontal field of view, used where there is no measured calibration; 0 is unknown (0 to 170).
    field_of_view_deg: 0.0

    # A fixed camera's turn to the right of the vehicle's nose (-360 to 360).
    mount_yaw_deg: 0.0

    # A fixed camera's tilt upwards; -90 looks straight down (-180 to 180).
    mount_pitch_deg: 0.0

    # A fixed camera's roll, right side down (-180 to 180).
    mount_roll_deg: 0.0

    # Trust the mount angles even if all are 0: the camera looks along the nose.
    fixed_mount: false

    # Added to each frame's stamp to put it on the clock of the poses (-1e+10 to 1e+10). May be changed in flight.
    time_offset_s: 0.0

    # Standard deviation of positions whose source states none (0.001 to 100).
    position_std_m: 1.5

    # Standard deviation of headings whose source states none (0.01 to 45).
    heading_std_deg: 3.0

    # Strings that get a close look in one video frame, at most (1 to 100). May be changed in flight.
    looks_per_frame: 1

    # Lowest score at which one photo alone confirms a defect; 0 takes all that the model reports (0 to 1). May be
    # changed in flight.
    still_score: 0.0

    # Defects that make a finding critical, as 'label>=count, ...'; 'any' counts all. May be changed in flight.
    severity_critical: "missing_disc>=3"

    # Defects that make its severity high. May be changed in flight.
    severity_high: "missing_disc, broken>=2"

    # Defects that make it medium; the rest are low. May be changed in flight.
    severity_medium: "broken, any>=3"

    # The inspection folder; an existing one is resumed; empty starts one in inspections/.
    output_dir: ""

    # The longer side of the annotated pictures (160 to 4096). May be changed in flight.
    annotated_side_px: 960

    # Annotated pictures a second, at most (0.1 to 60). May be changed in flight.
    annotated_rate_hz: 10.0

    # HOST[:PORT] to which alerts go as MAVLink text over UDP; empty sends none.
    mavlink_address: ""

    # The vehicle's MAVLink system ID (1 to 255).
    mavlink_system_id: 1

    # The least time between two MAVLink texts (0 to 600).
    mavlink_interval_s: 3.0
