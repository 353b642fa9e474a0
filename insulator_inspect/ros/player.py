"""Publish any flight, simulated or recorded, as the topics of a camera and of MAVROS."""

from __future__ import annotations

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node

from insulator_inspect.core.errors import FlightError
from insulator_inspect.core.frame import Event, Frame, Skipped
from insulator_inspect.core.settings.node import PlayerSettings
from insulator_inspect.flights import Flight, open_flight
from insulator_inspect.flights.ahead import ahead
from insulator_inspect.ros.entry import Stop
from insulator_inspect.ros.inputs import TELEMETRY_DEPTH
from insulator_inspect.ros.messages import message_writer
from insulator_inspect.ros.names import INSPECTOR
from insulator_inspect.ros.parameters import Parameters
from insulator_inspect.ros.subscriptions import Subscriptions, Wanted, latched, message_class

log = logging.getLogger(__name__)

LONGEST_PAUSE_S = 1.0
"""Photos may be minutes apart."""
SUBSCRIBER_WAIT_S = 3.0
PROGRESS_PERIOD_S = 15.0
MOST_RESTARTS = 2
"""A frame that has brought the inspector down this often is left out."""


class Player:
    def __init__(self, node: Node, stop: Stop) -> None:
        parameters = Parameters(node, PlayerSettings)
        for problem in parameters.unknown:
            log.warning("%s", problem)
        self._settings = parameters.settings
        self._node = node
        self._stop = stop
        self._flight, self._events = self._open()
        self._writer = message_writer(self._settings.compressed)
        # Relative names follow the namespace. The camera comes last: who sees it has seen the others.
        self._publishers = {
            topic: node.create_publisher(message_class(type_name), topic.lstrip("/"), self._qos(topic))
            for topic, type_name in sorted(self._writer.topics.items(), key=lambda item: item[0] == self._writer.camera)
        }
        self._camera = self._publishers[self._writer.camera]
        self._answers = Subscriptions(node)
        self._answer_topic = node.resolve_topic_name(f"{INSPECTOR}/detections")
        self._inspectors: set[bytes] = set()
        self._restarts: Counter[str] = Counter()
        self._last_stamp_ns = 0
        self._due = 0.0

    def run(self) -> None:
        if self._settings.lockstep:
            self._wait(self._meets_inspector, "an inspector to subscribe")
        else:
            until = time.monotonic() + SUBSCRIBER_WAIT_S
            self._wait(lambda: self._camera.get_subscription_count() or time.monotonic() > until, "a subscriber")
        while not self._play_through():
            log.warning("The inspector restarted and may have lost its last frames; playing from the start again")
            self._flight, self._events = self._open()
        for publisher in self._publishers.values():
            publisher.wait_for_all_acked(Duration(seconds=1))
        for problem in self._flight.problems:
            log.warning("%s", problem)

    def _open(self) -> tuple[Flight, Iterator[Event]]:
        if self._settings.flight != "sim":
            flight = open_flight(Path(self._settings.flight).expanduser(), self._settings)
            return flight, iter(flight)
        from insulator_inspect.sim.flight import SimulatedFlight

        simulated = SimulatedFlight(self._settings.seed)
        return simulated, ahead(simulated)

    def _qos(self, topic: str) -> Any:
        if topic == self._writer.camera:
            return 2
        return latched(10) if topic.endswith(("tf_static", "camera_info")) else TELEMETRY_DEPTH

    def _play_through(self) -> bool:
        """False if the inspector restarted on the way."""
        frames = skipped = since_frame = 0
        tell_at = time.monotonic() + PROGRESS_PERIOD_S
        for event in self._events:
            if self._stop.requested:
                break
            if isinstance(event, Frame) and self._restarts[event.source] >= MOST_RESTARTS:
                event = Skipped(event.source, "the inspector fails on it")
            messages = dict(self._writer.messages(event))
            if isinstance(event, Frame):
                frames, since_frame = frames + 1, 0
                if time.monotonic() > tell_at:  # A launch gives no terminal for a bar.
                    tell_at = time.monotonic() + PROGRESS_PERIOD_S
                    log.info("Playing frame %d of %s", frames, self._flight.frame_count or "an unknown number")
                self._keep_pace(event.stamp_ns)
                self._publish(messages)
                if self._settings.lockstep and not self._is_answered(messages[self._writer.camera].header):
                    self._restarts[event.source] += 1
                    return False
                continue
            if isinstance(event, Skipped):
                skipped += 1
                log.warning("Skipped %s: %s", event.source, event.reason)
            self._publish(messages)
            since_frame += 1
            if since_frame > TELEMETRY_DEPTH // 4:
                time.sleep(0.001)  # No frame paces this stretch, and the inspector's queue must not overflow.
        if not frames and not self._stop.requested:
            raise FlightError(f"no picture of {self._settings.flight} could be played")
        log.info("Played %d frames and skipped %d", frames, skipped)
        return True

    def _publish(self, messages: dict[str, Any]) -> None:
        for topic, message in messages.items():
            self._publishers[topic].publish(message)

    def _keep_pace(self, stamp_ns: int) -> None:
        gap_s, self._last_stamp_ns = (stamp_ns - self._last_stamp_ns) / 1e9, stamp_ns
        if self._settings.rate:
            now = time.monotonic()
            pause_s = gap_s if 0 < gap_s < LONGEST_PAUSE_S else LONGEST_PAUSE_S
            self._due = max(now, self._due + pause_s / self._settings.rate)
            while not self._stop.requested and (left_s := self._due - time.monotonic()) > 0:
                time.sleep(min(left_s, 0.1))

    def _is_answered(self, header: Any) -> bool:
        def outcome() -> str | None:
            if any(answer.message.header == header for answer in self._answers.take(0.1)):
                return "answered"
            return "restarted" if self._meets_inspector() else None

        return self._wait(outcome, "the inspector to answer; is it paused?") != "restarted"

    def _meets_inspector(self) -> bool:
        """Whether an inspector has newly subscribed to the camera, as it does again after a restart."""
        listeners = self._node.get_subscriptions_info_by_topic(self._camera.topic_name)
        new = {bytes(each.endpoint_gid) for each in listeners if each.node_name == INSPECTOR} - self._inspectors
        if not new or not self._node.count_publishers(self._answer_topic):
            return False
        self._inspectors |= new
        self._answers.follow({self._answer_topic: Wanted("vision_msgs/msg/Detection2DArray", 10)})
        time.sleep(0.3)  # For the inspector to learn of our subscription to its answers.
        return True

    def _wait(self, outcome: Callable[[], Any], what: str) -> Any:
        """The first outcome that is true, or None on a request to stop."""
        remind = time.monotonic() + 10
        while not self._stop.requested:
            if result := outcome():
                return result
            time.sleep(0.002)
            if time.monotonic() > remind:
                remind += 30
                log.warning("Still waiting for %s", what)
        return None
