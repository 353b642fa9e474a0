"""Events as the standard messages that a MAVROS drone would send, for topics and bags alike."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.core.frame import Event, Frame
from insulator_inspect.core.telemetry import Attitude, Calibration, Fix, FixLost, Gimbal, Range
from insulator_inspect.core.units import SECOND_NS
from insulator_inspect.flights import stills
from insulator_inspect.flights.autopilots.plain import IMU, NAV_SAT_FIX, QUATERNION, RANGE
from insulator_inspect.flights.cameras import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE
from insulator_inspect.flights.images import encode_jpeg
from insulator_inspect.flights.messages import GIMBAL_FRAME
from insulator_inspect.flights.rotations import to_quaternion
from insulator_inspect.flights.stamps import ros_time_ns
from insulator_inspect.flights.topics import TF_MESSAGE
from insulator_inspect.geo.rotations import FLU_FROM_OPTICAL

_CAMERA_INFO = "/camera/camera_info"
_POSITION = "/mavros/global_position/global"
_ATTITUDE = "/mavros/imu/data"
_GIMBAL = "/gimbal/attitude"
_RANGE = "/gimbal/range"
_TF_STATIC = "/tf_static"

_BODY_FRAME, _CAMERA_FRAME = "base_link", "camera_optical"
_REFERENCE_FRAMES = {"enu": "map", "heading": "base_stabilized", "body": _BODY_FRAME}


class MessageWriter:
    """`constructor` gives the class for a type name, and `sequence` what it takes in a field of variable length."""

    def __init__(
        self, constructor: Callable[[str], Any], sequence: Callable[[Array], Any] = np.asarray, compressed: bool = False
    ) -> None:
        self.camera = "/camera/image_raw" + "/compressed" * compressed
        self.topics = {
            self.camera: COMPRESSED_IMAGE if compressed else IMAGE,
            _CAMERA_INFO: CAMERA_INFO,
            _POSITION: NAV_SAT_FIX,
            _ATTITUDE: IMU,
            _GIMBAL: QUATERNION,
            _RANGE: RANGE,
            _TF_STATIC: TF_MESSAGE,
        }
        self._constructor, self._sequence, self._compressed = constructor, sequence, compressed
        self._calibration: Calibration | None = None
        self._offset_m: Array | None = None

    def messages(self, event: Event) -> list[tuple[str, Any]]:
        match event:
            case Frame():
                return self._frame(event)
            case Calibration():
                self._calibration = event  # Sent with every frame, as cameras do.
            case Fix() | FixLost():
                return [(_POSITION, self._fix(event))]
            case Attitude():
                return [(_ATTITUDE, self._imu(event))]
            case Gimbal():
                return self._gimbal(event)
            case Range():
                limits = {"radiation_type": 1, "field_of_view": 0.0, "min_range": 0.0, "max_range": 1e4}
                header = self.header(event.stamp_ns, GIMBAL_FRAME)
                return [(_RANGE, self._constructor(RANGE)(header=header, range=float(event.range_m), **limits))]
        return []

    def header(self, stamp_ns: int, frame_id: str) -> Any:
        seconds, nanoseconds = divmod(ros_time_ns(int(stamp_ns)), SECOND_NS)
        stamp = self._constructor("builtin_interfaces/msg/Time")(sec=seconds, nanosec=nanoseconds)
        return self._constructor("std_msgs/msg/Header")(stamp=stamp, frame_id=frame_id)

    def image(self, picture: Picture, header: Any) -> Any:
        height, width = picture.shape[:2]
        layout = {"height": height, "width": width, "encoding": "bgr8", "is_bigendian": 0, "step": 3 * width}
        return self._constructor(IMAGE)(header=header, data=self._sequence(picture.ravel()), **layout)

    def jpeg(self, picture: Picture, header: Any, quality: int = 90) -> Any:
        data = self._sequence(encode_jpeg(picture, quality))
        return self._constructor(COMPRESSED_IMAGE)(header=header, format="bgr8; jpeg compressed bgr8", data=data)

    def _frame(self, frame: Frame) -> list[tuple[str, Any]]:
        header = self.header(frame.stamp_ns, stills.pack(frame) if frame.still else _CAMERA_FRAME)
        picture = self.jpeg(frame.image, header) if self._compressed else self.image(frame.image, header)
        calibration = None if frame.still else frame.calibration or self._calibration
        info = [(_CAMERA_INFO, self._camera_info(calibration, header))] if calibration else []
        return [*info, (self.camera, picture)]

    def _camera_info(self, calibration: Calibration, header: Any) -> Any:
        matrix = np.asarray(calibration.matrix, float)
        region = self._constructor("sensor_msgs/msg/RegionOfInterest")
        return self._constructor(CAMERA_INFO)(
            header=header,
            height=int(calibration.height),
            width=int(calibration.width),
            distortion_model=calibration.distortion_model,
            d=self._sequence(np.array(calibration.distortion, float)),
            k=matrix.flatten(),
            r=np.eye(3).flatten(),
            p=np.column_stack([matrix, np.zeros(3)]).flatten(),
            binning_x=0,
            binning_y=0,
            roi=region(x_offset=0, y_offset=0, height=0, width=0, do_rectify=False),
        )

    def _fix(self, event: Fix | FixLost) -> Any:
        fix = event if isinstance(event, Fix) else Fix(event.stamp_ns, math.nan, math.nan, None, "ellipsoid")
        horizontal, vertical = fix.horizontal_std_m or 0.0, fix.vertical_std_m or 0.0
        return self._constructor(NAV_SAT_FIX)(
            header=self.header(fix.stamp_ns, _BODY_FRAME if fix.datum == "ellipsoid" else fix.datum),
            status=self._constructor("sensor_msgs/msg/NavSatStatus")(status=0 if fix is event else -1, service=1),
            latitude=float(fix.latitude),
            longitude=float(fix.longitude),
            altitude=math.nan if fix.height_m is None else float(fix.height_m),
            position_covariance=np.diag(np.square([horizontal, horizontal, vertical], dtype=float)).flatten(),
            position_covariance_type=2 if horizontal else 0,
        )

    def _imu(self, attitude: Attitude) -> Any:
        return self._constructor(IMU)(
            header=self.header(attitude.stamp_ns, _BODY_FRAME),
            orientation=self._quaternion(attitude.enu_from_body),
            orientation_covariance=np.diag([0.0, 0.0, (attitude.heading_std_rad or 0.0) ** 2]).flatten(),
            angular_velocity=self._vector(np.zeros(3)),
            angular_velocity_covariance=np.diag([-1.0, 0, 0]).flatten(),
            linear_acceleration=self._vector(np.zeros(3)),
            linear_acceleration_covariance=np.diag([-1.0, 0, 0]).flatten(),
        )

    def _gimbal(self, gimbal: Gimbal) -> list[tuple[str, Any]]:
        offset_m = np.zeros(3) if gimbal.offset_m is None else gimbal.offset_m
        if gimbal.static and gimbal.reference == "body":
            return [self._mount(gimbal.stamp_ns, _CAMERA_FRAME, gimbal.rotation @ FLU_FROM_OPTICAL, offset_m)]
        messages = []
        if gimbal.offset_m is not None and (
            self._offset_m is None or not np.allclose(offset_m, self._offset_m, atol=0.01)
        ):
            self._offset_m = offset_m
            messages.append(self._mount(gimbal.stamp_ns, GIMBAL_FRAME, np.eye(3), offset_m))
        header = self.header(gimbal.stamp_ns, _REFERENCE_FRAMES[gimbal.reference])
        attitude = self._constructor(QUATERNION)(header=header, quaternion=self._quaternion(gimbal.rotation))
        return [*messages, (_GIMBAL, attitude)]

    def _mount(self, stamp_ns: int, frame: str, rotation: Array, offset_m: Array) -> tuple[str, Any]:
        transform = self._constructor("geometry_msgs/msg/Transform")
        stamped = self._constructor("geometry_msgs/msg/TransformStamped")(
            header=self.header(stamp_ns, _BODY_FRAME),
            child_frame_id=frame,
            transform=transform(translation=self._vector(offset_m), rotation=self._quaternion(rotation)),
        )
        return _TF_STATIC, self._constructor(TF_MESSAGE)(transforms=[stamped])

    def _vector(self, vector: Array) -> Any:
        x, y, z = map(float, vector)
        return self._constructor("geometry_msgs/msg/Vector3")(x=x, y=y, z=z)

    def _quaternion(self, rotation: Array) -> Any:
        w, x, y, z = to_quaternion(rotation)
        return self._constructor("geometry_msgs/msg/Quaternion")(x=x, y=y, z=z, w=w)
