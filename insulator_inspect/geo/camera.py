"""From pixels to directions."""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from insulator_inspect.core.arrays import Array
from insulator_inspect.core.errors import GeoError
from insulator_inspect.core.settings.inspection import InspectionSettings
from insulator_inspect.core.telemetry import Calibration

FISHEYE_MODELS = ("equidistant", "fisheye")
COEFFICIENT_COUNTS = {
    **dict.fromkeys(("plumb_bob", "rational_polynomial", ""), (4, 5, 8, 12, 14)),
    **dict.fromkeys(FISHEYE_MODELS, (4,)),
}
MAX_FILE_BYTES = 100_000


def flaw(calibration: Calibration) -> str:
    """Why a calibration cannot be used, or nothing."""
    matrix, distortion, model = calibration.matrix, calibration.distortion, calibration.distortion_model
    if not (np.isfinite(matrix).all() and min(matrix[0, 0], matrix[1, 1], calibration.width, calibration.height) > 0):
        return "it has no focal length or no picture size"
    if any(distortion) and not (len(distortion) in COEFFICIENT_COUNTS.get(model, ()) and np.isfinite(distortion).all()):
        return f"its distortion ({model}, {len(distortion)} coefficients) is not supported"
    return ""


def read_calibration(path: str | Path) -> Calibration:
    """Read the YAML that ROS's `camera_calibration` writes."""
    import yaml

    path = Path(path).expanduser()
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise GeoError(f"{path} is too large to be a camera calibration")
        # BaseLoader leaves every value text, so `1e-5` is read like any other number.
        fields = yaml.load(path.read_bytes(), yaml.BaseLoader)
        calibration = Calibration(
            int(fields["image_width"]),
            int(fields["image_height"]),
            np.reshape([float(value) for value in fields["camera_matrix"]["data"]], (3, 3)),
            tuple(map(float, fields.get("distortion_coefficients", {}).get("data", ()))),
            fields.get("distortion_model", "plumb_bob").lower(),
        )
    except KeyError as error:
        raise GeoError(f"{path} is not a ROS camera calibration: it has no {error}") from error
    except (OSError, yaml.YAMLError, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise GeoError(f"cannot read {path} as a ROS camera calibration: {' '.join(str(error).split())}") from error
    if cause := flaw(calibration):
        raise GeoError(f"{path} cannot be used: {cause}")
    return calibration


def resized(calibration: Calibration, width: int, height: int) -> Calibration:
    """The same lens for pictures of another size. Another shape is guessed to be a central crop."""
    old, new = np.array([calibration.width, calibration.height]), np.array([width, height])
    if (old == new).all():
        return calibration
    scale = new.max() / old.max()
    matrix = calibration.matrix * [[scale], [scale], [1]]
    margin = (new - old * scale) / 2
    matrix[:2, 2] += margin
    reshaped = bool(abs(margin).max() > 0.01 * new.max())
    return replace(calibration, width=width, height=height, matrix=matrix, estimated=calibration.estimated or reshaped)


def directions(calibration: Calibration, pixels: Array) -> Array:
    """A unit vector in the optical frame for each pixel."""
    matrix, points = calibration.matrix, pixels.astype(float)
    if calibration.distortion_model in FISHEYE_MODELS:
        distortion = np.array((*calibration.distortion, 0.0, 0.0, 0.0, 0.0)[:4])
        flat = cv2.fisheye.undistortPoints(points[:, None], matrix, distortion).reshape(-1, 2)
    elif any(calibration.distortion):
        flat = cv2.undistortPoints(points[:, None], matrix, np.array(calibration.distortion)).reshape(-1, 2)
    else:
        flat = (points - matrix[:2, 2]) / matrix.diagonal()[:2]
    vectors = np.ones((len(flat), 3))
    vectors[:, :2] = flat
    return np.asarray(vectors / np.sqrt((vectors * vectors).sum(axis=1, keepdims=True)))


class Lens:
    """Chooses a frame's calibration: the user's file, a measured one, the field of view, then a nominal one."""

    def __init__(self, settings: InspectionSettings) -> None:
        self._file = read_calibration(settings.calibration) if settings.calibration else None
        self._field_of_view_rad = math.radians(settings.field_of_view_deg)
        self.reported: Calibration | None = None
        """The latest one in the flight's telemetry."""
        self.problem = ""

    def calibration(self, width: int, height: int, own: Calibration | None = None) -> Calibration | None:
        offered = self._file or own or self.reported
        cause = flaw(offered) if offered else "the flight gives none"
        self.problem = ""
        if offered and not cause and not (offered.estimated and self._field_of_view_rad):
            return resized(offered, width, height)
        if self._field_of_view_rad:
            focal = width / 2 / math.tan(self._field_of_view_rad / 2)
            matrix = np.array([[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]])
            return Calibration(width, height, matrix, estimated=True)
        self.problem = f"no camera calibration ({cause}): set calibration or field_of_view_deg"
        return None
