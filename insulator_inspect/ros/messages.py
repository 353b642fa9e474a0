"""Results as standard ROS messages."""

from __future__ import annotations

import array
from typing import Any

from geometry_msgs.msg import Point
from sensor_msgs.msg import NavSatFix, NavSatStatus
from std_msgs.msg import Header
from vision_msgs.msg import Detection2D, Detection2DArray, Detection3D, ObjectHypothesisWithPose

from insulator_inspect.core.arrays import Array
from insulator_inspect.core.detections import Detections
from insulator_inspect.core.units import LINE_95, PLANE_95
from insulator_inspect.flights.publishing import MessageWriter
from insulator_inspect.geo.geodesy import LocalFrame
from insulator_inspect.inspection.store import Feature
from insulator_inspect.ros.subscriptions import message_class

_UNKNOWN_STD_M = 1000.0
_STRING_SIZE_M = 1.0


def message_writer(compressed: bool = False) -> MessageWriter:
    return MessageWriter(message_class, _sequence, compressed)


def _sequence(values: Array) -> array.array[Any]:
    # Older releases check any other sequence element by element.
    sequence = array.array(values.dtype.char)
    sequence.frombytes(values.ravel().data.cast("B"))
    return sequence


class DetectionMessages:
    """Fills the same messages again for each frame: making one costs more than serialising it."""

    def __init__(self) -> None:
        self._array = Detection2DArray()
        self._rows: list[Detection2D] = []

    def fill(self, detections: Detections, header: Header) -> Detection2DArray:
        while len(self._rows) < len(detections):
            self._rows.append(Detection2D(results=[ObjectHypothesisWithPose()]))
        rows = self._rows[: len(detections)]
        columns = detections.boxes.tolist(), detections.labels, detections.scores.tolist(), detections.tracks.tolist()
        for row, (x0, y0, x1, y1), label, score, track in zip(rows, *columns, strict=True):
            row.header = header
            row.id = "" if track < 0 else str(track)
            box, hypothesis = row.bbox, row.results[0].hypothesis
            box.center.position.x, box.center.position.y = (x0 + x1) / 2, (y0 + y1) / 2
            box.size_x, box.size_y = x1 - x0, y1 - y0
            hypothesis.class_id, hypothesis.score = str(label), score
        self._array.header, self._array.detections = header, rows
        return self._array


def point(origin: LocalFrame, latitude: float, longitude: float, height_m: float | None, datum: str) -> Point:
    """A height on another datum than the origin's says nothing about the difference, and is left out."""
    x, y, z = origin.enu(latitude, longitude, height_m if datum == origin.datum else None).tolist()
    return Point(x=x, y=y, z=z)


def place(feature: Feature, origin: LocalFrame) -> Point:
    (longitude, latitude, *_), about = feature["geometry"]["coordinates"], feature["properties"]
    return point(origin, latitude, longitude, about["height_m"], about["height_datum"])


def alert_fix(feature: Feature, header: Header) -> NavSatFix:
    longitude, latitude, *height = map(float, feature["geometry"]["coordinates"])
    fix = NavSatFix(
        header=header,
        status=NavSatStatus(status=NavSatStatus.STATUS_FIX),
        latitude=latitude,
        longitude=longitude,
        altitude=height[0] if height else float("nan"),
        position_covariance_type=NavSatFix.COVARIANCE_TYPE_APPROXIMATED,
    )
    fix.position_covariance[[0, 4, 8]] = _variances(feature)
    return fix


def finding(feature: Feature, origin: LocalFrame, header: Header) -> Detection3D:
    position = place(feature, origin)
    detection = Detection3D(header=header, id=feature["id"])
    detection.bbox.center.position = position
    detection.bbox.size.x = detection.bbox.size.y = detection.bbox.size.z = _STRING_SIZE_M
    for label in feature["properties"]["defects"]:
        result = ObjectHypothesisWithPose()
        result.hypothesis.class_id, result.hypothesis.score = label, float(feature["properties"]["score"])
        result.pose.pose.position = position
        result.pose.covariance[[0, 7, 14]] = _variances(feature)
        detection.results.append(result)
    return detection


def _variances(feature: Feature) -> list[float]:
    """East, north and up."""
    radius_m, vertical_m = feature["properties"]["error_m"], feature["properties"]["vertical_error_m"]
    level = _UNKNOWN_STD_M if radius_m is None else radius_m / PLANE_95
    up = _UNKNOWN_STD_M if vertical_m is None else vertical_m / LINE_95
    return [level**2, level**2, up**2]
