"""Which topic is the camera, and what its CameraInfo says."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from insulator_inspect.core.errors import FlightError
from insulator_inspect.core.telemetry import Calibration
from insulator_inspect.flights.images import encoding_of, is_depth

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
PICTURE_TYPES = (
    IMAGE,
    COMPRESSED_IMAGE,
    "foxglove_msgs/msg/CompressedVideo",
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket",
)

_DEPTH = re.compile(r"(?<![a-z])depth(?!ai)(?!.*/(color|colour|rgb))|disparity|compresseddepth", re.IGNORECASE)
_OUR_OWN = re.compile(r"/annotated(/|$)")
_UNLIKELY = re.compile(
    r"thermal|infra|(?<![a-z])ir(?![a-z])|fpv|debug|mask|overlay|preview|thumb|perception|detect|segment|nav_?cam|down"
)
_LIKELY = re.compile(r"colou?r|rgb|main|gimbal|zoom|inspect")
_RECTIFIED = re.compile(r"(?<![a-z])rect(ified)?(?![a-z])")


def rank_cameras(types: Mapping[str, str], samples: Mapping[str, Any]) -> list[str]:
    """Topics that may be the inspection camera, best first. A message of each, where known, says more than its name."""

    def demerits(topic: str) -> tuple[Any, ...]:
        name, sample = topic.lower(), samples.get(topic)
        grey = bool(re.search("mono|gr[ae]y|8uc1", name if sample is None else encoding_of(sample)))
        return (
            bool(_UNLIKELY.search(name)),
            grey,
            not _LIKELY.search(name),
            is_rectified(name),
            PICTURE_TYPES.index(types[topic]),
            name,
        )

    pictures = (topic for topic, kind in types.items() if kind in PICTURE_TYPES and not _OUR_OWN.search(topic))
    return sorted((topic for topic in pictures if not _is_depth(topic, samples)), key=demerits)


def named_camera(topic: str, types: Mapping[str, str], samples: Mapping[str, Any]) -> str:
    """The topic that the user asked for or, as image_transport would, its compressed form."""
    if topic not in types and f"{topic}/compressed" in types:
        topic += "/compressed"
    if _is_depth(topic, samples):
        raise FlightError(f"{topic} is a depth topic; set image_topic to a colour or grey camera")
    if types.get(topic, IMAGE) not in PICTURE_TYPES:
        raise FlightError(f"{topic} is of type {types[topic]}; image_topic takes an Image or CompressedImage topic")
    return topic


def camera_info_beside(camera: str, types: Mapping[str, str]) -> str | None:
    """Never another camera's: it has to be in the picture topic's own namespace, or in the one above a transport's."""
    base = re.sub(r"/(compressed|ffmpeg|foxglove|h26[45])$", "", camera)
    folder = base.rpartition("/")[0]
    names = (f"{base}/camera_info", f"{folder}/camera_info", f"{base}_info", f"{camera}/camera_info")
    return next((name for name in names if types.get(name) == CAMERA_INFO), None)


def is_rectified(topic: str) -> bool:
    return bool(_RECTIFIED.search(topic))


def calibration_of(message: Any, rectified: bool) -> Calibration | None:
    """For the pictures as published, after any region of interest and binning; None for an uncalibrated camera."""
    # ROS 1 has these fields in capitals.
    d, k, p = (np.array(getattr(message, name if hasattr(message, name) else name.upper()), float) for name in "dkp")
    matrix = p.reshape(3, 4)[:, :3].copy() if rectified and p[0] else k.reshape(3, 3)
    roi, bins = message.roi, (max(message.binning_x, 1), max(message.binning_y, 1))
    width, height = (roi.width or message.width) // bins[0], (roi.height or message.height) // bins[1]
    if not (
        np.isfinite(matrix).all() and np.isfinite(d).all() and min(matrix[0, 0], matrix[1, 1]) > 1 and width and height
    ):
        return None
    matrix[:2, 2] -= roi.x_offset, roi.y_offset
    matrix[:2] /= np.array(bins)[:, None]
    return Calibration(
        width, height, matrix, () if rectified else tuple(d.tolist()), message.distortion_model or "plumb_bob"
    )


def _is_depth(topic: str, samples: Mapping[str, Any]) -> bool:
    sample = samples.get(topic)
    if sample is None:
        return bool(_DEPTH.search(topic))
    return is_depth(sample) or (bool(_DEPTH.search(topic)) and not re.search("rgb|bgr|yuv|bayer", encoding_of(sample)))
