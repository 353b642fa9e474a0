"""JPEG, PNG and TIFF bytes as pictures, for files and messages alike."""

from __future__ import annotations

import struct
import warnings
from contextlib import suppress
from io import BytesIO
from typing import IO, TYPE_CHECKING, Any

import cv2
import numpy as np

from insulator_inspect.core.arrays import Array, Picture
from insulator_inspect.core.errors import ImageError

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

MAX_PIXELS = 160_000_000
"""Above the 150 megapixels of the largest cameras that drones carry."""

_READS_INTO_NUMPY = (cv2.getVersionMajor(), cv2.getVersionMinor()) >= (4, 12)
_FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}
"""By EXIF orientation, after any transposition."""
_EXIF_IFD, _GPS_IFD = 0x8769, 0x8825
_END_OF_JPEG = b"\xff\xd9"

# Pillow warns from 89 megapixels up, and about odd tags; the limit that counts is ours.
warnings.filterwarnings("ignore", module=r"PIL\.")


def check_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise ImageError(
            f"a picture of {width}x{height} is outside the limits of 1 pixel to {MAX_PIXELS // 10**6} megapixels"
        )


def read_header(file: IO[bytes]) -> ImageFile:
    """Size and tags, without decoding."""
    from PIL import Image

    try:
        header = Image.open(file, formats=("JPEG", "PNG", "TIFF", "BMP", "WEBP"))
    except Image.DecompressionBombError as error:
        raise ImageError(f"the picture is over the limit of {MAX_PIXELS // 10**6} megapixels") from error
    except (OSError, ValueError) as error:
        raise ImageError("not a JPEG, PNG, TIFF, BMP or WebP picture, or cut off near its start") from error
    check_size(*header.size)
    return header


def read_exif(header: ImageFile) -> dict[str, Any]:
    """Tags by name, as far as they can be read."""
    from PIL import ExifTags, Image

    tags: dict[str, Any] = {}
    with suppress(OSError, ValueError, TypeError, LookupError, SyntaxError, OverflowError, struct.error):
        exif = Image.Image.getexif(header)  # PNG's own method decodes the whole picture to look behind it.
        for names, ifd in ((ExifTags.TAGS, None), (ExifTags.GPSTAGS, _GPS_IFD), (ExifTags.TAGS, _EXIF_IFD)):
            entries = exif if ifd is None else exif.get_ifd(ifd)
            tags |= {names[key]: entries[key] for key in entries if key in names and names[key] != "MakerNote"}
    return tags


def decode_picture(data: bytes, path: str = "") -> Picture:
    """Upright BGR. Naming the file that holds `data` saves a copy, a third of a large photo's time."""
    header = read_header(BytesIO(data))
    segments = getattr(header, "applist", None)
    # OpenCV may fill the missing part of a cut JPEG with grey. A thumbnail in the tags has an end marker of its own.
    if segments is not None and data.rfind(_END_OF_JPEG, sum(4 + len(body) for _, body in segments)) < 0:
        raise ImageError("the JPEG is cut off")
    # OpenCV turns a TIFF upright, but older releases miss the orientation of many other files.
    orientation = read_exif(header).get("Orientation") if "exif" in header.info else None
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH | (cv2.IMREAD_IGNORE_ORIENTATION if orientation else 0)
    if _READS_INTO_NUMPY and path and path.isascii():
        pixels = cv2.imread(path, None, flags)
    else:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if pixels is None:
        raise ImageError("the picture is damaged or cut off")
    if orientation in (5, 6, 7, 8):
        pixels = cv2.transpose(pixels)
    if orientation in _FLIPS:
        pixels = cv2.flip(pixels, _FLIPS[orientation])
    return to_8_bits(pixels)


def to_8_bits(pixels: Array) -> Array:
    """Sensors of 10 to 14 bits fill 16-bit words from the bottom, and would be black if scaled as 16."""
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype != np.uint16:
        raise ImageError(f"pixels of type {pixels.dtype} are measurements, not a camera's picture")
    brightest = int(pixels.max())
    white = next(2**bits - 1 for bits in (8, 10, 12, 14, 16) if brightest < 2**bits)
    return cv2.convertScaleAbs(pixels, alpha=255 / white)
