"""Image and CompressedImage messages as BGR pictures, converted as `cv_bridge` converts them.

Messages are duck-typed: those of rclpy and of rosbags both serve.
"""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np

from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.core.errors import ImageError
from insulator_inspect.flights.pictures import check_size, decode_picture, to_8_bits

# Channels, and the conversion to BGR. OpenCV names a Bayer pattern from its second row and column, ROS from its first.
_LAYOUTS = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
_ENCODINGS = {
    **{f"{name}{8 * size}": (size, *layout) for name, layout in _LAYOUTS.items() for size in (1, 2)},
    **{f"8uc{_LAYOUTS[name][0]}": (1, *_LAYOUTS[name]) for name in ("mono", "bgr", "bgra")},
    **dict.fromkeys(("uyvy", "yuv422"), (1, 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), (1, 2, cv2.COLOR_YUV2BGR_YUY2)),
    "nv12": (1, 1, cv2.COLOR_YUV2BGR_NV12),
    "nv21": (1, 1, cv2.COLOR_YUV2BGR_NV21),
}
_CODECS = {
    "h264": "h264",
    "x264": "h264",
    "h.264": "h264",
    "h265": "hevc",
    "x265": "hevc",
    "h.265": "hevc",
    "hevc": "hevc",
}


def encoding_of(message: Any) -> str:
    return str(message.format if hasattr(message, "format") else message.encoding).strip().lower()


def codec_of(message: Any) -> str | None:
    """The video codec, if the message is a piece of a stream rather than a picture."""
    encoding = encoding_of(message)
    return next((codec for name, codec in _CODECS.items() if name in encoding), None)


def is_stream(message: Any) -> bool:
    return codec_of(message) is not None


def is_depth(message: Any) -> bool:
    encoding = encoding_of(message)
    return encoding.startswith(("16uc1", "32fc1", "64fc1")) or "compresseddepth" in encoding


def decode_image(message: Any) -> Picture:
    """A `bgr8` picture is a view of the message's own bytes."""
    encoding = encoding_of(message)
    if is_depth(message):
        raise ImageError(f"{encoding} is a depth picture; choose the colour camera with image_topic")
    try:
        if hasattr(message, "format") or encoding in ("jpeg", "jpg", "mjpeg", "mjpg", "png"):
            return _decode_compressed(bytes(message.data), encoding)
        return _decode_raw(message, encoding)
    except cv2.error as error:
        raise ImageError(f"OpenCV cannot convert this {encoding} picture: {error.err}") from error


def encode_jpeg(picture: Picture, quality: int = 90) -> Array:
    return cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].ravel()


def _decode_compressed(data: bytes, description: str) -> Picture:
    picture = decode_picture(data)
    # image_transport compresses a Bayer mosaic as a grey picture, and names the pattern before the semicolon.
    source = description.partition(";")[0]
    if source.startswith("bayer") and source in _ENCODINGS and np.array_equal(picture[..., 0], picture[..., 2]):
        return _convert(picture[..., 0], source)
    return picture


def _decode_raw(message: Any, encoding: str) -> Picture:
    if encoding not in _ENCODINGS:
        raise ImageError(f"the encoding {message.encoding!r} is not supported")
    size, channels, _ = _ENCODINGS[encoding]
    width, rows, step = message.width, message.height, message.step
    check_size(width, rows)
    if width % 2 and (channels == 2 or encoding.startswith("nv")):
        raise ImageError(f"{encoding} needs an even width, not {width}")
    data = np.frombuffer(message.data, np.uint8)
    # Colour follows in half as many rows again. Some drivers count those in the height.
    if encoding.startswith("nv") and (len(data) != rows * step or rows % 3):
        rows += rows // 2
        if step == width * 3 // 2 and len(data) == rows * width:
            step = width
    if step < width * channels * size:
        raise ImageError(f"step {step} is too small for {width} pixels of {encoding}")
    if len(data) < rows * step:
        raise ImageError(f"{len(data)} bytes are too few for {rows} rows of step {step}")
    kind = np.dtype(f"{'>' if message.is_bigendian else '<'}u{size}")
    pixels = np.ndarray((rows, width, channels), kind, data, strides=(step, channels * size, size))
    return _convert(to_8_bits(pixels.astype(f"u{size}", copy=False)), encoding)


def _convert(pixels: Array, encoding: str) -> Picture:
    conversion = _ENCODINGS[encoding][2]
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)
