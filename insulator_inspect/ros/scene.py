"""The camera, its path and the findings in the local map frame, for RViz. Made only while someone listens."""

from __future__ import annotations

import math
import time
from typing import Any

from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion, Transform, TransformStamped, Vector3
from nav_msgs.msg import Path
from rclpy.node import Node
from rclpy.publisher import Publisher
from std_msgs.msg import ColorRGBA, Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from insulator_inspect.core.telemetry import CameraPose, Fix
from insulator_inspect.flights.rotations import to_quaternion
from insulator_inspect.geo.geodesy import LocalFrame
from insulator_inspect.inspection import Inspection
from insulator_inspect.inspection.store import Feature
from insulator_inspect.ros import messages
from insulator_inspect.ros.names import frame_name

MOST_PATH_POINTS = 1000
MARKERS_SHARE = 0.05
"""Of the time. The markers are sent whole, so with hundreds of findings they come less often."""
COLOURS = {"critical": (0.9, 0.1, 0.1), "high": (1.0, 0.5, 0.0), "medium": (1.0, 0.85, 0.1), "low": (0.4, 0.7, 1.0)}


class Scene:
    def __init__(self, node: Node, inspection: Inspection) -> None:
        self._inspection = inspection
        self._map = frame_name(node.get_namespace(), "map")
        self._camera = frame_name(node.get_namespace(), "camera")
        self._tf = node.create_publisher(TFMessage, "tf", 100)
        self._path = node.create_publisher(Path, "~/path", 1)
        self._markers = node.create_publisher(MarkerArray, "~/markers", 1)
        self._trail: list[PoseStamped] = []
        self._spacing_m = 1.0
        self._shown: dict[str, tuple[int, Any]] = {}
        self._markers_due = 0.0

    def publish_camera(self, stamp: Any) -> None:
        pose, origin = self._inspection.camera, self._inspection.origin
        if pose and origin and self._tf.get_subscription_count():
            header = Header(stamp=stamp, frame_id=self._map)
            link = TransformStamped(header=header, child_frame_id=self._camera, transform=_transform(pose, origin))
            self._tf.publish(TFMessage(transforms=[link]))

    def publish(self, alerts_sent: int) -> None:
        """Extend the path by the latest pose, and show it and the findings."""
        pose, origin = self._inspection.camera, self._inspection.origin
        if origin is None:
            return
        # A zero stamp makes RViz take the latest transform, whichever clock the camera uses.
        header = Header(frame_id=self._map)
        if pose:
            self._extend_trail(PoseStamped(header=header, pose=Pose(position=_point(pose.fix, origin))))
        if self._is_news(self._path, self._trail[-1:]):
            self._path.publish(Path(header=header, poses=self._trail))
        if (start := time.monotonic()) >= self._markers_due and self._is_news(self._markers, alerts_sent):
            markers = [Marker(header=header, action=Marker.DELETEALL)]
            for number, feature in enumerate(self._inspection.features()):
                if feature["geometry"]:
                    markers += _markers(feature, number, messages.place(feature, origin), header)
            self._markers.publish(MarkerArray(markers=markers))
            self._markers_due = start + (time.monotonic() - start) / MARKERS_SHARE

    def _is_news(self, publisher: Publisher[Any], state: Any) -> bool:
        """Whether someone listens, and the listeners or what there is to show have changed."""
        shown, listeners = self._shown.get(publisher.topic_name), publisher.get_subscription_count()
        self._shown[publisher.topic_name] = listeners, state
        return listeners > 0 and shown != (listeners, state)

    def _extend_trail(self, pose: PoseStamped) -> None:
        places = [
            (each.pose.position.x, each.pose.position.y, each.pose.position.z) for each in (*self._trail[-1:], pose)
        ]
        if len(places) == 1 or math.dist(*places) >= self._spacing_m:
            self._trail.append(pose)
        if len(self._trail) > MOST_PATH_POINTS:
            self._trail, self._spacing_m = self._trail[::2], self._spacing_m * 2


def _point(fix: Fix, origin: LocalFrame) -> Point:
    return messages.point(origin, fix.latitude, fix.longitude, fix.height_m, fix.datum)


def _transform(pose: CameraPose, origin: LocalFrame) -> Transform:
    place = _point(pose.fix, origin)
    transform = Transform(translation=Vector3(x=place.x, y=place.y, z=place.z))
    if pose.enu_from_camera is not None:
        w, x, y, z = to_quaternion(pose.enu_from_camera)
        transform.rotation = Quaternion(x=x, y=y, z=z, w=w)
    return transform


def _markers(feature: Feature, number: int, place: Point, header: Header) -> list[Marker]:
    about = feature["properties"]
    colour = dict(zip("rgb", COLOURS[about["severity"]], strict=True))
    across_m = 2.0 * (about["error_m"] or 0.1)
    above = Point(x=place.x, y=place.y, z=place.z + 1.2)
    text = " ".join(filter(None, [about["tower"], *about["defects"]]))
    return [
        Marker(
            header=header,
            ns=name,
            id=number,
            type=kind,
            pose=Pose(position=position),
            scale=Vector3(x=width_m, y=width_m, z=height_m),
            color=ColorRGBA(**colour, a=opacity),
            text=text,
        )
        for name, kind, position, width_m, height_m, opacity in (
            ("findings", Marker.SPHERE, place, 0.8, 0.8, 1.0),
            ("errors", Marker.CYLINDER, place, across_m, 0.05, 0.25),
            ("labels", Marker.TEXT_VIEW_FACING, above, 0.3, 0.8, 1.0),
        )
    ]
