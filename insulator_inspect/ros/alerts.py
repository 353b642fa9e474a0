"""Findings on their way to ground control."""

from __future__ import annotations

import json
import logging
import threading
import time
from contextlib import suppress

from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import NavSatFix
from std_msgs.msg import Header, String
from vision_msgs.msg import Detection3D, Detection3DArray

from insulator_inspect.core.settings.node import NodeSettings
from insulator_inspect.geo.geodesy import LocalFrame
from insulator_inspect.ground import StatusTextSender
from insulator_inspect.inspection.store import Feature
from insulator_inspect.ros import messages
from insulator_inspect.ros.names import frame_name
from insulator_inspect.ros.subscriptions import latched

log = logging.getLogger(__name__)

HISTORY = 10_000
"""Alerts kept for a late subscriber. With KEEP_ALL, a cut link would block the publisher in the end."""
SNAPSHOT_BYTES_PER_S = 50_000
"""The snapshot comes less often as it grows, so that it never fills a radio link."""


class Alerts:
    def __init__(self, node: Node, settings: NodeSettings, stored: int = 0) -> None:
        """A resumed inspection first offers its `stored` alerts again, which the pilot has already heard."""
        self.mavlink = StatusTextSender(
            settings.mavlink_address, settings.mavlink_system_id, settings.mavlink_interval_s
        )
        self._repeats_left = stored
        self._node = node
        self._map = frame_name(node.get_namespace(), "map")
        self._alerts = node.create_publisher(String, "~/alerts", latched(HISTORY))
        self._fixes = node.create_publisher(NavSatFix, "~/alerts/fix", latched(HISTORY))
        self._all = node.create_publisher(String, "~/alerts/all", latched(1))
        self._findings = node.create_publisher(Detection3DArray, "~/findings", latched(1))
        self._lock = threading.Lock()
        self._changed: dict[str, Feature] = {}
        self._texts: dict[str, str] = {}
        self._located: dict[str, Detection3D] = {}
        self._next_snapshot = 0.0

    def announce(self, feature: Feature) -> None:
        self._alerts.publish(String(data=json.dumps(feature)))
        if feature["geometry"] and feature["properties"]["status"] == "active":
            self._fixes.publish(messages.alert_fix(feature, self._header(feature["id"])))
        with self._lock:
            self._changed[feature["id"]] = feature
        if self._repeats_left:
            self._repeats_left -= 1
        else:
            self.mavlink.send(feature)
            if feature["properties"]["revision"] == 1 or feature["properties"]["status"] != "active":
                log.info("%s", _describe(feature))

    def publish_snapshot(self, origin: LocalFrame | None) -> None:
        """All active findings, if they changed and the last snapshot is old enough."""
        if self._next_snapshot and (not self._changed or time.monotonic() < self._next_snapshot):
            return
        with self._lock:
            changed, self._changed = self._changed, {}
        header = self._header(self._map)
        for name, feature in changed.items():
            self._texts.pop(name, None)
            self._located.pop(name, None)
            if feature["properties"]["status"] == "active":
                self._texts[name] = json.dumps(feature)
                if origin and feature["geometry"]:
                    self._located[name] = messages.finding(feature, origin, header)
        text = f'{{"type": "FeatureCollection", "features": [{", ".join(self._texts.values())}]}}'
        self._all.publish(String(data=text))
        self._findings.publish(Detection3DArray(header=header, detections=list(self._located.values())))
        self._next_snapshot = time.monotonic() + len(text) / SNAPSHOT_BYTES_PER_S

    def close(self, origin: LocalFrame | None) -> None:
        self._next_snapshot = 0.0
        self.publish_snapshot(origin)
        self.mavlink.close()
        for publisher in (self._alerts, self._all):
            with suppress(NotImplementedError):  # Not every middleware can wait.
                publisher.wait_for_all_acked(Duration(seconds=1))

    def _header(self, frame: str) -> Header:
        return Header(stamp=self._node.get_clock().now().to_msg(), frame_id=frame)


def _describe(feature: Feature) -> str:
    about = feature["properties"]
    if about["status"] != "active":
        return f"{feature['id']} {about['status']}" + (f" into {about['merged_into']}" if about["merged_into"] else "")
    place = f"no position ({about['location_note']})"
    if feature["geometry"]:
        longitude, latitude = feature["geometry"]["coordinates"][:2]
        place = f"{latitude:.6f}, {longitude:.6f}" + (f" +-{about['error_m']:.1f} m" if about["error_m"] else "")
    tower = f" on tower {about['tower']}" if about["tower"] else ""
    defects = " and ".join(about["defects"])
    return f"ALERT {feature['id']}: {defects} ({about['severity']}, score {about['score']:.2f}){tower} at {place}"
