"""Find the camera and the vehicle on the ROS graph, and turn their messages into events."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Iterator
from typing import Any

from rclpy.node import Node

from insulator_inspect.core.errors import FlightError
from insulator_inspect.core.frame import Event, Frame
from insulator_inspect.core.settings import Settings
from insulator_inspect.core.telemetry import Attitude, Gimbal, Telemetry
from insulator_inspect.flights.frames import FrameReader, is_still
from insulator_inspect.flights.images import is_depth, is_stream
from insulator_inspect.flights.messages import TelemetryReader
from insulator_inspect.flights.stamps import frame_id
from insulator_inspect.flights.topics import choose_topics
from insulator_inspect.ros.subscriptions import Arrival, Subscriptions, Wanted, message_class

log = logging.getLogger(__name__)

# Raw frames are large, so the middleware drops the old ones unread. Packets of a video stream must all be kept.
RAW_DEPTH, PACKET_DEPTH, TELEMETRY_DEPTH = 2, 60, 1000
# A look at the graph takes a millisecond or two, so it is rare once frames flow and the graph has settled.
SEARCH_PERIOD_S, RESCAN_PERIOD_S, SETTLING_S = 0.04, 1.0, 1.0


class Inputs:
    """One thread calls `poll`; any thread may read the public attributes."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self.published: dict[str, str] = {}
        """The type of each topic that has a publisher."""
        self.topics = choose_topics({}, settings, node.get_namespace())
        self.telemetry = TelemetryReader(self.topics, settings)
        self.camera_error = ""
        self.missing_packages: set[str] = set()
        self.paused = False
        self.frame_id = ""
        """Of the latest frame given out."""
        self.decoding_began = 0.0
        """For that frame, by `time.monotonic`."""
        self.size = (0, 0)
        self.received = 0
        self.dropped = 0
        self.heard: dict[type, float] = {}
        """When each kind of event last came, by `time.monotonic`."""
        self.polled = time.monotonic()
        """When `poll` last looked. Silence is measured up to then, or a slow frame would pass for a dead camera."""
        self._node = node
        self._settings = settings
        self._subscriptions = Subscriptions(node)
        self._frames = FrameReader("")
        self._newest: tuple[Any, Frame | None] | None = None
        self._camera_in_use: dict[str, str] = {}
        self._depth_samples: dict[str, Any] = {}
        self._sequence = 0
        self._is_stream = False
        self._scanned = self._graph_changed = 0.0

    def poll(self) -> Iterator[Event]:
        """Wait briefly; give all telemetry and stills that came, and then the newest video frame."""
        for arrival in self._subscriptions.take(SEARCH_PERIOD_S if self._scanned else 0):
            if arrival.topic == self.topics.camera:
                yield from self._camera(arrival)
            else:
                yield from self._noted(self.telemetry.read(arrival.topic, arrival.message, self._received_ns(arrival)))
        self.polled = time.monotonic()
        if self._newest and not self.paused:
            (message, decoded), self._newest = self._newest, None
            yield from self._given(message, decoded)
        now = time.monotonic()
        is_steady = now - self.heard.get(Frame, -math.inf) < SETTLING_S < now - self._graph_changed
        if now - self._scanned >= (RESCAN_PERIOD_S if is_steady else SEARCH_PERIOD_S):
            self._scanned = now
            self._scan()

    def _camera(self, arrival: Arrival) -> Iterator[Event]:
        message = arrival.message
        if is_depth(message):  # Its name did not tell, so the camera is chosen again.
            self._depth_samples[arrival.topic] = message
            self.published, self._scanned = {}, 0.0
            return
        lost = max(0, arrival.sequence - self._sequence - 1) if arrival.sequence and self._sequence else 0
        self._sequence = arrival.sequence or 0
        self.received += 1 + lost
        self.dropped += lost
        self.heard[Frame] = time.monotonic()
        yield from self._noted(self.telemetry.see_camera(message, self._received_ns(arrival)))
        if is_stream(message):
            if not self._is_stream:
                self._is_stream, self._scanned = True, 0.0
            for event in self._frames.read(message):
                if isinstance(event, Frame):
                    self._hold(message, event)
                else:
                    yield event
        elif is_still(message) and not self.paused:
            yield from self._given(message, None)
        else:
            self._hold(message, None)

    def _hold(self, message: Any, decoded: Frame | None) -> None:
        self.dropped += self._newest is not None and not self.paused
        self._newest = message, decoded

    def _given(self, message: Any, decoded: Frame | None) -> Iterator[Event]:
        self.frame_id, self.decoding_began = frame_id(message), time.monotonic()
        for event in [decoded] if decoded else self._frames.read(message):
            if isinstance(event, Frame):
                self.size = event.image.shape[1], event.image.shape[0]
                self._noted(_carried_by(event))
            yield event

    def _noted(self, events: list[Telemetry]) -> list[Telemetry]:
        for event in events:
            # A fixed mount is told once and holds for good.
            if not (isinstance(event, Gimbal) and event.static):
                self.heard[type(event)] = time.monotonic()
        return events

    def _received_ns(self, arrival: Arrival) -> int:
        clock: Any = self._node.get_clock()
        return arrival.received_ns if arrival.received_ns and not clock.ros_time_is_active else clock.now().nanoseconds

    def _scan(self) -> None:
        graph = self._node.get_topic_names_and_types()
        own = {publisher.topic_name for publisher in self._node.publishers}
        published = {topic: types[0] for topic, types in graph if self._node.count_publishers(topic) > (topic in own)}
        if published != self.published:
            self._graph_changed = time.monotonic()
            # While the camera restarts, a lesser one must not quietly take its place.
            if self.received and self._frames.topic in self.published:
                self._camera_in_use = {self._frames.topic: self.published[self._frames.topic]}
            self.published = published
            self._choose(self._camera_in_use | published)
        wanted = {
            topic: Wanted(type_name, TELEMETRY_DEPTH, history=True)
            for topic, type_name in self.topics.telemetry.items()
            if self._is_installed(type_name)
        }
        # Last, so that a player that sees this subscription knows that the others are there too.
        if (camera := self.topics.camera) and camera in published and not self.camera_error:
            is_raw = published[camera] == "sensor_msgs/msg/Image" and not self._is_stream
            if self._is_installed(published[camera]):
                wanted[camera] = Wanted(published[camera], RAW_DEPTH if is_raw else PACKET_DEPTH)
        self._subscriptions.follow(wanted)

    def _choose(self, types: dict[str, str]) -> None:
        try:
            topics = choose_topics(types, self._settings, self._node.get_namespace(), self._depth_samples)
        except FlightError as error:
            self.camera_error = str(error)
            return
        self.camera_error = ""
        if topics.camera and topics.camera != self._frames.topic:
            self._frames, self._sequence = FrameReader(topics.camera), 0
        if topics != self.topics:
            for note in set(topics.notes) - set(self.topics.notes):
                log.info("%s", note)
            self.topics = topics
            self.telemetry.retarget(topics)

    def _is_installed(self, type_name: str) -> bool:
        package = type_name.partition("/")[0]
        if package not in self.missing_packages:
            try:
                message_class(type_name)
            except (ImportError, AttributeError):
                self.missing_packages = self.missing_packages | {package}
        return package not in self.missing_packages


def _carried_by(frame: Frame) -> list[Telemetry]:
    """What a photo says for itself."""
    carried: list[Telemetry] = [frame.calibration] if frame.calibration else []
    if frame.pose:
        carried.append(frame.pose.fix)
        if frame.pose.enu_from_camera is not None:
            carried.append(Attitude(frame.stamp_ns, frame.pose.enu_from_camera))
    return carried
